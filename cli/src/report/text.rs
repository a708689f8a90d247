//! Turns the bytes that a program chose into text, and prints messages that hold such text.

use std::borrow::Cow;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

/// Makes text of bytes. Bytes that are not UTF-8 become `\xff` and so on, which keeps different
/// names apart.
pub fn decode(bytes: &[u8]) -> String {
    bytes
        .utf8_chunks()
        .map(|part| format!("{}{}", part.valid(), part.invalid().escape_ascii()))
        .collect()
}

/// Whether a terminal would obey it: a control character, or one that reorders or breaks a line.
pub fn is_obeyed(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Spells out what a terminal would obey.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_obeyed) {
        return text.into();
    }
    text.chars()
        .map(|c| if is_obeyed(c) { c.escape_default().to_string() } else { c.into() })
        .collect()
}

pub fn of_path(path: &Path) -> String {
    printable(&decode(path.as_os_str().as_encoded_bytes())).into_owned()
}

/// The last part of a path in a capture, which may come from either system.
pub fn file_name(path: &str) -> &str {
    let has_drive = path.get(1..2) == Some(":");
    let is_separator = |&(at, c): &(usize, char)| {
        c == '/' || (c == '\\' && (has_drive || !is_escape(&path[at..])))
    };
    path.char_indices().rfind(is_separator).map_or(path, |(at, _)| &path[at + 1..])
}

/// Whether the text begins with what [`decode`] makes of a byte.
fn is_escape(text: &str) -> bool {
    matches!(
        text.as_bytes(),
        [b'\\', b'x', b'8' | b'9' | b'a'..=b'f', b'0'..=b'9' | b'a'..=b'f', ..]
    )
}

/// Prints the first ten warnings. A killed job of a thousand ranks would fill the terminal.
pub fn warn(mut warnings: impl Iterator<Item = String>) {
    for warning in warnings.by_ref().take(10) {
        tell(&format!("warning: {warning}"));
    }
    match warnings.count() {
        0 => {}
        more => tell(&format!("warning: and {more} more")),
    }
}

pub fn tell(message: &str) {
    crate::terminal::say(printable(message));
}

/// Writes all of a text. A reader that has seen enough, such as `head`, is no error.
pub fn print(mut to: impl Write, text: &str) -> io::Result<()> {
    match to.write_all(text.as_bytes()).and_then(|()| to.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        printed => printed,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_files_name_is_found_in_the_paths_of_both_systems() {
        for (path, name) in [
            ("/home/al/solve.py", "solve.py"),
            (r"C:\Users\Jörg\solve.py", "solve.py"),
            (r"C:/work\xpu.py", "xpu.py"),
            (r"C:\work\xdata.py", "xdata.py"),
            (r".\app.exe", "app.exe"),
            (r"/home/al/caf\xe9.py", r"caf\xe9.py"),
        ] {
            assert_eq!(file_name(path), name);
        }
    }
}
