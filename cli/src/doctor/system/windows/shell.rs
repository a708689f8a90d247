//! Commands for the user's shell. Each is given for the command prompt and for PowerShell.

use std::path::Path;

/// What begins a line that is for a shell.
pub const PROMPTS: &[&str] = &["cmd> ", "PS> "];

/// The variable that holds the user's home folder.
pub const HOME: &str = "USERPROFILE";

/// How a line of the report names the home folder.
pub fn home_in(line: &str) -> &'static str {
    if line.starts_with("PS> ") { "$HOME" } else { "%USERPROFILE%" }
}

/// The form in which two spellings of one path or variable are equal. It keeps the length.
pub fn comparable(name: &str) -> String {
    name.to_ascii_uppercase().replace('\\', "/")
}

pub fn set(variable: &str, value: &str) -> String {
    format!("cmd> set \"{variable}={value}\"\nPS> $env:{variable} = \"{value}\"")
}

pub fn unset(variable: &str) -> String {
    format!("cmd> set \"{variable}=\"\nPS> $env:{variable} = $null")
}

pub(super) fn put_first_on_path(folder: &Path) -> String {
    let folder = folder.to_string_lossy();
    let escaped = folder.replace('`', "``").replace('$', "`$");
    format!("cmd> set \"PATH={folder};%PATH%\"\nPS> $env:PATH = \"{escaped};$env:PATH\"")
}
