//! `cargo xtask headers`: writes `include/pti` from `crates/abi` and `src/capi`, one cbindgen run
//! each, and the API reference from those headers.

use crate::{api_ids, reference};
use anyhow::{Context, Result, anyhow, ensure};
use cbindgen::{Builder, Config};
use std::{collections::BTreeMap, fs, path::PathBuf};
use workbench::root;

struct Header {
    name: &'static str,
    summary: &'static str,
    /// Files under `crates/abi/src`.
    types: &'static [&'static str],
    /// Files under `src/capi`.
    exports: &'static [&'static str],
    system_includes: &'static [&'static str],
    includes: &'static [&'static str],
    /// What Rust cannot express.
    macros: &'static str,
}

const BLANK: Header = Header {
    name: "",
    summary: "",
    types: &[],
    exports: &[],
    system_includes: &[],
    includes: &[],
    macros: "",
};

const HEADERS: &[Header] = &[
    Header {
        name: "pti.h",
        summary: "Result codes and handles that all of PTI shares.",
        types: &["pti.rs"],
        exports: &["pti.rs"],
        includes: &["pti_export.h", "pti_version.h"],
        macros: "
#if defined(__cplusplus) || (defined(_MSC_VER) && !defined(__STDC_VERSION__))
#define PTI_STATIC_ASSERT(cond, msg) static_assert(cond, msg)
#else
#define PTI_STATIC_ASSERT(cond, msg) _Static_assert(cond, msg)
#endif",
        ..BLANK
    },
    Header {
        name: "pti_export.h",
        summary: "Marks the library's functions as visible.",
        macros: "
#ifndef PTI_EXPORT
#ifdef _WIN32
#define PTI_EXPORT __declspec(dllimport)
#else
#define PTI_EXPORT __attribute__((visibility(\"default\")))
#endif
#endif",
        ..BLANK
    },
    Header {
        name: "pti_version.h",
        summary: "The version of the PTI ABI that the library implements.",
        types: &["version.rs"],
        exports: &["version.rs"],
        system_includes: &["stdint.h"],
        includes: &["pti_export.h"],
        macros: "
#ifndef PTI_VERSION
#define PTI_VERSION 1.2.0
#endif
#define PTI_VERSION_STRING \"1.2.0\"
#define PTI_COMMIT_HASH_STRING \"\"",
    },
    Header {
        name: "pti_view.h",
        summary: "The View API: records of GPU operations and API calls, delivered in buffers.",
        types: &["view.rs"],
        exports: &["view.rs"],
        system_includes: &["stddef.h", "stdint.h"],
        includes: &[
            "pti.h",
            "pti_driver_levelzero_api_ids.h",
            "pti_export.h",
            "pti_runtime_sycl_api_ids.h",
        ],
        ..BLANK
    },
    Header {
        name: "pti_driver_levelzero_api_ids.h",
        summary: "The ids of Level Zero functions, in records and filters.",
        types: &["generated/level_zero_ids.rs"],
        ..BLANK
    },
    Header {
        name: "pti_runtime_sycl_api_ids.h",
        summary: "The ids of SYCL runtime functions, in records and filters.",
        types: &["generated/sycl_ids.rs"],
        ..BLANK
    },
    Header {
        name: "pti_callback.h",
        summary: "The Callback API: functions of yours that run inside Level Zero calls.",
        types: &["callback.rs"],
        exports: &["callback.rs"],
        system_includes: &["stdint.h"],
        includes: &["pti.h", "pti_view.h"],
        ..BLANK
    },
    Header {
        name: "ptix.h",
        summary: "What pti-rs adds to PTI. Intel's library has none of it.",
        types: &["ptix.rs", "ptix_client.rs", "ptix_callers.rs", "ptix_views.rs"],
        exports: &["ptix.rs", "ptix_client.rs", "ptix_crash.rs", "ptix_callers.rs"],
        system_includes: &["stdint.h"],
        includes: &["pti_view.h"],
        ..BLANK
    },
    Header {
        name: "pti_metrics.h",
        summary: "Hardware counters of a whole device, sampled over time.",
        types: &["metrics.rs"],
        exports: &["metrics.rs"],
        system_includes: &["stdbool.h", "stdint.h", "stdlib.h"],
        includes: &["pti.h"],
        ..BLANK
    },
    Header {
        name: "pti_metrics_scope.h",
        summary: "Hardware counters of each kernel.",
        types: &["metrics_scope.rs"],
        exports: &["metrics_scope.rs"],
        system_includes: &["stddef.h", "stdint.h"],
        includes: &["pti.h", "pti_metrics.h"],
        ..BLANK
    },
    Header {
        name: "pti_pc_sampling.h",
        summary: "The instructions at which kernels stall, and why.",
        types: &["pc_sampling.rs"],
        exports: &["pc_sampling.rs"],
        system_includes: &["stddef.h", "stdint.h"],
        includes: &["pti.h"],
        ..BLANK
    },
    Header {
        name: "ptix_metrics.h",
        summary: "What pti-rs adds to PTI's counter APIs. Intel's library has none of it.",
        types: &["ptix_metrics.rs"],
        exports: &["ptix_metrics.rs", "ptix_kernels.rs", "ptix_engines.rs"],
        includes: &["pti_metrics.h", "pti_metrics_scope.h", "pti_pc_sampling.h", "ptix.h"],
        ..BLANK
    },
];

pub fn write() -> Result<()> {
    for (path, text) in stale_files()? {
        eprintln!("Writing {}", path.display());
        fs::write(root().join(path), text)?;
    }
    Ok(())
}

pub fn check() -> Result<()> {
    let stale: Vec<_> = stale_files()?.into_keys().collect();
    ensure!(stale.is_empty(), "out of date, run `cargo xtask headers`: {stale:?}");
    Ok(())
}

/// The generated files that differ from the checkout's, with their right text.
fn stale_files() -> Result<BTreeMap<PathBuf, String>> {
    let mut files = BTreeMap::new();
    for (name, text) in api_ids::generate(&root().join("crates/abi"))? {
        files.insert(PathBuf::from("crates/abi/src/generated").join(name), text);
    }
    for header in HEADERS {
        let mut rust = String::new();
        let types = header.types.iter().map(|file| PathBuf::from("crates/abi/src").join(file));
        let exports = header.exports.iter().map(|file| PathBuf::from("src/capi").join(file));
        for path in types.chain(exports) {
            rust += &match files.get(&path) {
                Some(fresh) => fresh.clone(),
                None => fs::read_to_string(root().join(&path))
                    .with_context(|| format!("reading {}", path.display()))?,
            };
        }
        files.insert(PathBuf::from("include/pti").join(header.name), header.generate(&rust)?);
    }
    let headers = HEADERS.iter().map(|&Header { name, summary, .. }| reference::Header {
        name,
        summary,
        text: &files[&PathBuf::from("include/pti").join(name)],
    });
    files.insert("docs/api.md".into(), reference::generate(&headers.collect::<Vec<_>>())?);
    files.retain(|path, text| fs::read_to_string(root().join(path)).ok().as_ref() != Some(text));
    Ok(files)
}

impl Header {
    fn generate(&self, rust: &str) -> Result<String> {
        let mut config = Config::from_file(root().join("cbindgen.toml")).map_err(|e| anyhow!(e))?;
        let notice = "Generated by `cargo xtask headers`. Do not edit.";
        config.header = Some(format!("/* {}\n * {notice} */", self.summary));
        config.include_guard =
            Some(format!("PTI_RS_{}", self.name.to_uppercase().replace('.', "_")));
        config.sys_includes = self.system_includes.iter().map(|name| name.to_string()).collect();
        config.includes = self.includes.iter().map(|name| format!("pti/{name}")).collect();
        config.after_includes = Some(self.macros.to_owned()).filter(|text| !text.is_empty());
        config.export.include = type_names(rust).filter(|name| !name.starts_with("raw_")).collect();
        for raw in rust.split(|c| !is_word(c)).filter(|word| word.starts_with("raw_pti")) {
            config.export.exclude.push(raw.to_owned());
            config.export.rename.insert(raw.to_owned(), raw["raw_".len()..].to_owned());
        }
        // cbindgen expands no macros, but it does look into modules.
        let rust = rust.replace("\nc_enum! {", "\nmod c_enum {").replace("//!", "//");
        let text = translate(config, &rust).with_context(|| format!("generating {}", self.name))?;
        Ok(add_tags(&text))
    }
}

/// Runs cbindgen on Rust source text.
pub fn translate(config: Config, rust: &str) -> Result<String> {
    let input = workbench::output_dir("cbindgen")?.join(format!("{}.rs", std::process::id()));
    fs::write(&input, rust)?;
    let bindings = Builder::new().with_config(config).with_src(&input).generate()?;
    fs::remove_file(input)?;
    let mut text = Vec::new();
    bindings.write(&mut text);
    Ok(String::from_utf8(text)?)
}

/// The public types that `rust` declares.
pub fn type_names(rust: &str) -> impl Iterator<Item = String> {
    rust.lines().filter_map(|line| {
        let keywords = ["pub struct ", "pub enum ", "pub union ", "pub type "];
        let rest = keywords.iter().find_map(|keyword| line.trim_start().strip_prefix(keyword))?;
        rest.split(|c| !is_word(c)).next().map(str::to_owned)
    })
}

fn is_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// Gives each type the tag that Intel's has: C++ mangles it into the names of clients' functions.
fn add_tags(header: &str) -> String {
    let mut lines: Vec<String> = header.lines().map(str::to_owned).collect();
    let mut name = String::new();
    for line in lines.iter_mut().rev() {
        match line.as_str() {
            "typedef struct {" | "typedef union {"
                if name.ends_with("_t")
                    || name.contains("callback")
                    || name == "pti_gpu_op_details" =>
            {
                *line = line.replace('{', &format!("_{name} {{"));
            }
            "typedef struct {" => *line = format!("typedef struct {name} {{"),
            "typedef enum {" if name != "pti_result" => *line = format!("typedef enum _{name} {{"),
            _ if line.starts_with("} ") => name = line.trim_matches(['}', ' ', ';']).to_owned(),
            _ => {}
        }
    }
    lines.join("\n") + "\n"
}
