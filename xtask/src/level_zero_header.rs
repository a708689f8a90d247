//! A `level_zero/ze_api.h` made from `level_zero_sys`, so that C programs need no header package.

use crate::headers::{translate, type_names};
use anyhow::Result;
use cbindgen::{Config, Language};
use std::{env, fs, path::Path};

const TYPES: &str = include_str!("../../level_zero_sys/src/generated/types.rs");

macro_rules! declarations {
    ($($name:ident $parameters:tt $(-> $result:ty)?;)*) => {
        &[$(stringify!(#[no_mangle] pub extern "C" fn $name $parameters $(-> $result)? {})),*]
    };
}
const FUNCTIONS: &[&str] = level_zero_sys::for_each_function!(declarations);

const MACROS: &str = "
#define ZE_MAKE_VERSION(major, minor) (((major) << 16) | ((minor) & 0xffff))
#define ZE_MAJOR_VERSION(version) ((version) >> 16)
#define ZE_MINOR_VERSION(version) ((version) & 0xffff)";

pub fn write(include: &Path) -> Result<()> {
    let folder = include.join("level_zero");
    let header = folder.join("ze_api.h");
    // All of the input is compiled into this program.
    let changed = |path: &Path| fs::metadata(path)?.modified();
    let input_changed = changed(&env::current_exe()?)?;
    if changed(&header).is_ok_and(|written| written > input_changed) {
        return Ok(());
    }
    let mut config = Config {
        language: Language::C,
        cpp_compat: true,
        usize_is_size_t: true,
        pragma_once: true,
        header: Some("/* Generated from level_zero_sys. */".into()),
        after_includes: Some(MACROS.into()),
        ..Config::default()
    };
    let mut rust: Vec<String> = TYPES.lines().map(as_type_alias).collect();
    rust.extend(FUNCTIONS.iter().filter(|text| !is_tools_or_sysman(text)).map(|&f| f.to_owned()));
    let rust = rust.join("\n");
    // Structures that are only chained through `pNext` appear in no signature.
    config.export.include = type_names(&rust).filter(|name| name.starts_with("ze_")).collect();
    let constants =
        rust.lines().filter_map(|line| line.strip_prefix("pub const ")?.split(':').next());
    config.export.exclude =
        constants.filter(|name| !name.starts_with("ZE_")).map(Into::into).collect();
    // `type` is a keyword only in Rust.
    let text = translate(config, &rust)?.replace(" type_;", " type;");
    fs::create_dir_all(&folder)?;
    let draft = folder.join(format!("{}.draft", std::process::id()));
    fs::write(&draft, text)?;
    Ok(fs::rename(draft, header)?)
}

/// bindgen names enums by `pub use self::tag as name;`, which cbindgen does not follow.
fn as_type_alias(line: &str) -> String {
    let names = line
        .strip_prefix("pub use self::")
        .and_then(|rest| rest.strip_suffix(';')?.split_once(" as "));
    names.map_or_else(|| line.to_owned(), |(tag, name)| format!("pub type {name} = {tag};"))
}

fn is_tools_or_sysman(declaration: &str) -> bool {
    declaration.split_whitespace().any(|word| word.starts_with("zes") || word.starts_with("zet"))
}
