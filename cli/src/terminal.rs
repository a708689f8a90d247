//! Messages, and the room that there is for text.

use console::Term;
use std::io::{self, Write};

/// The room for text: `COLUMNS`, or else the terminal's width, or else 100.
pub fn width(terminal: &Term) -> usize {
    let chosen = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
    let actual = || Some(usize::from(terminal.size_checked()?.1));
    chosen.filter(|&columns| columns > 0).or_else(actual).unwrap_or(100)
}

/// Prints a message to stderr. A closed stderr must not cost the exit status.
pub fn say(message: impl std::fmt::Display) {
    let _ = io::stderr().write_all(format!("pti-trace: {message}\n").as_bytes());
}
