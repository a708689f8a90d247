//! Holds `docs/compatibility.md`, the named differences and the tests in step.

use harness::Difference;
use std::fs;

#[test]
fn each_difference_has_a_row_that_names_the_test_which_shows_it() {
    let page = fs::read_to_string(workbench::root().join("docs/compatibility.md")).unwrap();
    let mut documented = Vec::new();
    for row in page.lines().filter(|line| line.starts_with("| `")) {
        let cells: Vec<_> =
            row.trim_matches('|').split('|').map(|cell| cell.trim_matches([' ', '`'])).collect();
        let [name, _, _, test] = cells[..] else { panic!("a row has four cells: {row}") };
        let (module, function) = test.rsplit_once("::").expect("a test has a path");
        let file = |suite| format!("tests/{suite}/{}.rs", module.replace("::", "/"));
        let read = |suite| fs::read_to_string(workbench::root().join(file(suite)));
        let source = [".", "view", "runtime"].into_iter().find_map(|suite| read(suite).ok());
        let source = source.expect(module);
        let body = source.split("#[test]").find(|body| body.contains(&format!("fn {function}()")));
        let shows_it = body.is_some_and(|body| body.contains(&format!("Difference::{name}")));
        assert!(shows_it, "{test} does not show {name}");
        documented.push(name.to_owned());
    }
    let named: Vec<_> = Difference::ALL.iter().map(|name| format!("{name:?}")).collect();
    assert_eq!(documented, named);
}
