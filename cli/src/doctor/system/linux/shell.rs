//! Commands for the user's shell.

use std::path::Path;

/// What begins a line that is for a shell.
pub const PROMPTS: &[&str] = &["$ "];

/// The variable that holds the user's home folder.
pub const HOME: &str = "HOME";

/// How a line of the report names the home folder.
pub fn home_in(_line: &str) -> &'static str {
    "$HOME"
}

/// The form in which two spellings of one path or variable are equal. It keeps the length.
pub fn comparable(name: &str) -> String {
    name.into()
}

pub fn set(variable: &str, value: &str) -> String {
    format!("$ export {variable}={value}")
}

pub fn unset(variable: &str) -> String {
    format!("$ unset {variable}")
}

/// A path as it is written between double quotes.
pub(super) fn quoted(path: &Path) -> String {
    let special = |c: char| if "\\\"$`".contains(c) { format!("\\{c}") } else { c.to_string() };
    path.to_string_lossy().chars().map(special).collect()
}
