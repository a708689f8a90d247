//! Turns each fact about a header into a compile-time check, in C11 and in C++17.
//! `tests/windows` includes this module too, with its own compiler.

use super::facts::{self, HEADERS, items, text};
use super::{generated_program, run_program};
use anyhow::Result;
use serde_json::{Value, json};
use std::collections::BTreeSet;

const PRELUDE: &str = r#"
#include <stdalign.h>
#include <stddef.h>
#ifdef __cplusplus
#define SAME(a, b) __is_same(a, b)
#define C_LINKAGE extern "C"
#define HOLDS(...) static_assert(__VA_ARGS__, #__VA_ARGS__)
#else
#define SAME(a, b) __builtin_types_compatible_p(a, b)
#define C_LINKAGE extern
#define HOLDS(...) _Static_assert(__VA_ARGS__, #__VA_ARGS__)
#endif
#define SPELLING_OF(x) #x
#define SPELLING(x) SPELLING_OF(x)
"#;

#[test]
fn every_header_matches_intels_in_c_and_cxx() -> Result<()> {
    let shipped = facts::shipped_headers();
    for required in ["pti.h", "pti_export.h", "pti_version.h", "pti_view.h", "ptix.h"] {
        assert!(shipped.contains(required), "{required} is missing");
    }
    for header in shipped.iter().filter(|name| *name != "pti_export.h" && !name.starts_with("ptix"))
    {
        let facts = &HEADERS[header];
        assert!(facts.is_object(), "{header} is not one of Intel's headers");
        for language in ["c", "cpp"] {
            check(&format!("{header}.{language}"), header, facts)?;
        }
        let expected = items(facts, "functions").iter().map(|f| text(f, "name").to_owned());
        assert_eq!(facts::declared_functions(header), expected.collect::<BTreeSet<_>>());
        // Clients lean on what a header brings in.
        let source = facts::shipped_text(header);
        for include in items(facts, "includes").iter().filter_map(Value::as_str) {
            let spellings = [format!("#include <{include}>"), format!("#include \"{include}\"")];
            assert!(spellings.iter().any(|s| source.contains(s)), "{header} lacks {include}");
        }
    }
    Ok(())
}

#[test]
fn every_header_compiles_alone_and_twice() -> Result<()> {
    for header in facts::shipped_headers() {
        let source =
            format!("#include <pti/{header}>\n").repeat(2) + "int main(void) { return 0; }\n";
        for language in ["c", "cpp"] {
            generated_program(&format!("alone-{header}.{language}"), &source)?.build()?;
        }
    }
    Ok(())
}

#[test]
fn the_static_assertion_macro_asserts() -> Result<()> {
    for language in ["c", "cpp"] {
        for holds in [0, 1] {
            let source = format!(
                "#include <pti/pti.h>\nPTI_STATIC_ASSERT({holds}, \"why\");\nint main(void) {{ return 0; }}\n"
            );
            let built = generated_program(&format!("assert-{holds}.{language}"), &source)?.build();
            assert_eq!(built.is_ok(), holds == 1, "{built:?}");
        }
    }
    Ok(())
}

#[test]
fn ptix_keeps_its_own_abi() -> Result<()> {
    let facts = serde_json::from_str(include_str!("facts/ptix.json"))?;
    ["ptix.c", "ptix.cpp"].into_iter().try_for_each(|file| check(file, "ptix.h", &facts))
}

#[test]
fn ptix_metrics_keeps_its_own_abi() -> Result<()> {
    let facts = serde_json::from_str(include_str!("facts/ptix_metrics.json"))?;
    check("ptix_metrics.cpp", "ptix_metrics.h", &facts)
}

#[test]
fn a_wrong_fact_of_any_kind_is_noticed() {
    let changes = [
        ("/structs/1/size", json!(176)),
        ("/structs/1/tag", json!("_pti_view_record_kernel")),
        ("/structs/1/fields/1/offset", json!(4)),
        ("/structs/1/fields/5/type", json!("int64_t")),
        ("/enums/0/tag", json!("pti_other")),
        ("/enums/0/values/PTI_VIEW_DRIVER_API", json!(99)),
        ("/enums/0/values", json!({"PTI_VIEW_INVALID": 0})),
        ("/typedefs/0/type", json!("void (*)(void)")),
        ("/functions/1/params/0/type", json!("uint32_t")),
        ("/macros/PTI_MAX_PCI_ADDRESS_SIZE", json!(17)),
    ];
    for (place, wrong) in changes {
        let mut facts = HEADERS["pti_view.h"].clone();
        *facts.pointer_mut(place).unwrap() = wrong;
        assert!(check("wrong.cpp", "pti_view.h", &facts).is_err(), "{place} is not checked");
    }
}

fn check(file: &str, header: &str, facts: &Value) -> Result<()> {
    let mut lines = vec![format!("#include <pti/{header}>{PRELUDE}")];
    lines.extend(items(facts, "structs").iter().flat_map(struct_checks));
    lines.extend(items(facts, "enums").iter().flat_map(enum_checks));
    lines.extend(items(facts, "typedefs").iter().map(|t| same(text(t, "name"), text(t, "type"))));
    lines.extend(items(facts, "functions").iter().flat_map(function_checks));
    lines.push("int main(void) {".into());
    lines.extend(facts["macros"].as_object().unwrap().iter().map(macro_check));
    lines.push("return 0; }\n".into());
    run_program(&generated_program(file, &lines.join("\n"))?.build()?)
}

fn same(ours: &str, theirs: &str) -> String {
    format!("HOLDS(SAME({ours}, {theirs}));")
}

fn size_and_tag_checks(facts: &Value, keyword: &str) -> Vec<String> {
    let name = text(facts, "name");
    let mut checks = vec![format!("HOLDS(sizeof({name}) == {});", facts["size"])];
    checks.extend(facts["tag"].as_str().map(|tag| same(name, &format!("{keyword} {tag}"))));
    checks
}

fn struct_checks(facts: &Value) -> Vec<String> {
    let name = text(facts, "name");
    let mut checks = size_and_tag_checks(facts, text(facts, "kind"));
    checks.push(format!("HOLDS(alignof({name}) == {});", facts["align"]));
    for field in items(facts, "fields") {
        let member = text(field, "name");
        let value = format!("(({name} *)0)->{member}");
        checks.push(format!("HOLDS(offsetof({name}, {member}) == {});", field["offset"]));
        checks.push(format!("HOLDS(sizeof({value}) == {});", field["size"]));
        checks.push(same(&format!("__typeof__({value})"), text(field, "type")));
    }
    checks
}

fn enum_checks(facts: &Value) -> Vec<String> {
    let name = text(facts, "name");
    let values: Vec<(String, String)> = match facts["values_in"].as_str() {
        Some(file) => {
            let rows = facts::table(&format!("crates/abi/{file}"));
            rows.iter().map(|row| (row[1].clone(), row[0].clone())).collect()
        }
        None => {
            let values = facts["values"].as_object().unwrap();
            values.iter().map(|(name, value)| (name.clone(), value.to_string())).collect()
        }
    };
    let mut checks = size_and_tag_checks(facts, "enum");
    checks.extend(values.iter().map(|(name, value)| format!("HOLDS({name} == {value});")));
    // -Wswitch objects to any enumerator of ours that is not listed.
    let cases: String = values.iter().map(|(name, _)| format!("case {name}: ")).collect();
    checks.push(format!(
        "void all_of_{name}({name} value) {{ switch (value) {{ {cases} break; }} }}"
    ));
    checks
}

fn function_checks(facts: &Value) -> [String; 2] {
    let (name, returns) = (text(facts, "name"), text(facts, "returns"));
    let types: Vec<_> = items(facts, "params").iter().map(|p| text(p, "type")).collect();
    let parameters = if types.is_empty() { "void".into() } else { types.join(", ") };
    [
        same(&format!("__typeof__(&{name})"), &format!("{returns} (*)({parameters})")),
        // Conflicts with a declaration that has C++ linkage.
        format!("C_LINKAGE PTI_EXPORT {returns} {name}({parameters});"),
    ]
}

fn macro_check((name, value): (&String, &Value)) -> String {
    match value {
        Value::Number(_) => format!("HOLDS({name} == {value}u);"),
        _ if name.ends_with("_STRING") => {
            format!("if (__builtin_strcmp({name}, {value})) return 1;")
        }
        _ => format!("if (__builtin_strcmp(SPELLING({name}), {value})) return 1;"),
    }
}
