//! Holds the manual against the library. `cargo xtask headers --check` covers the API reference.

use anyhow::{Context, Result};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use workbench::process::stdout_of;
use workbench::{Driver, Program, Pti, Setup, output_dir, packages, root};

fn page(name: &str) -> Result<String> {
    Ok(fs::read_to_string(root().join("docs").join(name))?)
}

fn files_under(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            files.extend(files_under(&path, extension)?);
        } else if path.extension().is_some_and(|found| found == extension) {
            files.push(path);
        }
    }
    Ok(files)
}

/// What lies between each `open` and the next `close`.
fn between<'a>(text: &'a str, open: &'a str, close: &'a str) -> impl Iterator<Item = &'a str> {
    text.split(open).skip(1).filter_map(move |rest| Some(rest.split_once(close)?.0))
}

#[test]
fn the_quick_start_prints_what_its_page_says() -> Result<()> {
    let page = page("quick-start.md")?;
    let source = output_dir("quick-start")?.join("app.c");
    fs::write(&source, between(&page, "```c\n", "```").collect::<String>())?;
    let program = Program::new("quick-start").source(source).link_pti().link_loader().build()?;
    let run = |driver| Setup::new(Pti::Ours, driver).command(&program);

    let without_times = |text: &str| {
        let is_time = |word: &&str| word.parse::<u64>().is_ok_and(|number| number > 0);
        text.split(' ').filter(|word| !is_time(word)).collect::<Vec<_>>().join(" ")
    };
    let printed = stdout_of(&mut run(Driver::SoftwareEmptyKernels)?)?;
    let promised = between(&page, "```text\n", "```").next().context("the page has the output")?;
    assert_eq!(without_times(&printed), without_times(promised));

    assert!(page.contains(&format!("/level-zero-{}/lib\n", packages::DEFAULT_LOADER)));

    let refusal = stdout_of(&mut run(Driver::None)?).unwrap_err().to_string();
    assert!(refusal.contains("found no GPU driver"), "{refusal}");
    Ok(())
}

#[test]
fn the_page_of_variables_has_a_row_for_each_that_the_code_names() -> Result<()> {
    let is_variable = |text: &&str| {
        let Some((prefix, rest)) = text.split_once('_') else { return false };
        prefix.len() > 1
            && prefix.chars().all(|letter| letter.is_ascii_uppercase())
            && rest
                .split('_')
                .all(|word| !word.is_empty() && word.chars().all(char::is_alphanumeric))
    };
    let mut in_code = BTreeSet::new();
    for folder in ["src", "crates/compat/src", "crates/os/src"] {
        for file in files_under(&root().join(folder), "rs")? {
            let source = fs::read_to_string(file)?;
            // A C string is a label for clients, and the others are Cargo's.
            let source = source.replace("c\"", "\"c ").replace("env!(\"", "\"c ");
            let shipped = source.split("#[cfg(test)]").next().unwrap_or_default();
            in_code.extend(shipped.split('"').filter(is_variable).map(str::to_owned));
        }
    }
    let values = ["UR_LAYER_TRACING"];
    in_code.retain(|name| !values.contains(&name.as_str()));
    let page = page("environment.md")?;
    let mut rows: Vec<_> = between(&page, "\n| `", "`").collect();
    rows.sort();
    assert_eq!(rows, Vec::from_iter(&in_code));
    Ok(())
}

#[test]
fn each_reason_for_a_loss_has_a_remedy() -> Result<()> {
    let (header, page) =
        (fs::read_to_string(root().join("include/pti/ptix.h"))?, page("troubleshooting.md")?);
    let reasons: Vec<_> = between(&header, "\n  PTIX_LOSS_", " ").collect();
    let mut lacking = reasons.clone();
    lacking.retain(|reason| !page.contains(&format!("`{reason}`")));
    assert_eq!(lacking, ["ALL", "FORCE_UINT32"], "of {reasons:?}");
    Ok(())
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() -> Result<()> {
    let anchor = |heading: &str| {
        let kept = heading.chars().filter(|c| c.is_alphanumeric() || " -_".contains(*c));
        kept.collect::<String>().trim().to_lowercase().replace(' ', "-")
    };
    let mut broken = Vec::new();
    for page in [files_under(&root().join("docs"), "md")?, vec![root().join("README.md")]].concat()
    {
        let prose: String = fs::read_to_string(&page)?.split("```").step_by(2).collect();
        for link in between(&prose, "](", ")").filter(|link| !link.contains("://")) {
            let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading = |text: String| {
                text.lines().any(|line| line.starts_with('#') && anchor(line) == wanted)
            };
            if !(wanted.is_empty() && target.exists()
                || fs::read_to_string(target).is_ok_and(has_heading))
            {
                broken.push(format!("{link} in {}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
    Ok(())
}
