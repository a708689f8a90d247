//! What the user typed. Windows' shells leave quotes and wildcards to the program.

use std::ffi::OsString;
use std::os::windows::ffi::OsStringExt;
use std::path::{Component, Path, PathBuf};
use std::{env, fs};
use windows_sys::Win32::System::Environment::GetCommandLineW;
use windows_sys::core::PCWSTR;

/// The variable that chooses the folder for temporary files.
pub const TEMPORARY_FOLDER: &str = "TMP";

const QUOTE: u16 = b'"' as u16;

/// The arguments, in which a quoted folder may end in a backslash.
///
/// A shell's completion writes `"my run\"`. By the usual rules that backslash escapes the quote, and
/// the argument swallows the next ones. The arguments of `run` stay as its program would read them.
pub fn arguments() -> Vec<OsString> {
    let usual: Vec<_> = env::args_os().collect();
    let has_quote = usual.iter().any(|word| word.as_encoded_bytes().contains(&b'"'));
    if !has_quote || usual.get(1).is_some_and(|subcommand| subcommand == "run") {
        return usual;
    }
    // SAFETY: the command line is terminated, and lasts as long as the process.
    let plain = split_without_escapes(unsafe { until_nul(GetCommandLineW()) });
    let mut folders = plain.iter().filter(|word| word.as_encoded_bytes().ends_with(b"\\"));
    if folders.any(|folder| Path::new(folder).is_dir()) { plain } else { usual }
}

/// # Safety
/// `text` must be terminated, and never freed.
unsafe fn until_nul(text: PCWSTR) -> &'static [u16] {
    // SAFETY: the caller's duty.
    unsafe { std::slice::from_raw_parts(text, (0..).take_while(|&at| *text.add(at) != 0).count()) }
}

fn split_without_escapes(line: &[u16]) -> Vec<OsString> {
    let mut is_quoted = false;
    let words = line.split(|&unit| {
        is_quoted ^= unit == QUOTE;
        !is_quoted && matches!(u8::try_from(unit), Ok(b' ' | b'\t'))
    });
    let unquote = |word: &[u16]| {
        OsString::from_wide(&Vec::from_iter(word.iter().copied().filter(|&unit| unit != QUOTE)))
    };
    words.filter(|word| !word.is_empty()).map(unquote).collect()
}

/// The files that a typed path stands for. No file's name has a `*` or a `?`. A pattern that
/// matches nothing stays as it is.
pub fn expand_wildcards(path: &Path) -> Vec<PathBuf> {
    let mut found = vec![PathBuf::new()];
    let mut has_wildcard = false;
    for component in path.components() {
        let name = component.as_os_str().to_string_lossy();
        if matches!(component, Component::Normal(_)) && name.contains(['*', '?']) {
            has_wildcard = true;
            found = found.iter().flat_map(|folder| matching(folder, &name)).collect();
        } else {
            found.iter_mut().for_each(|folder| folder.push(component));
        }
    }
    found.retain(|file| has_wildcard && file.exists());
    found.sort();
    if found.is_empty() { vec![path.to_owned()] } else { found }
}

fn matching(folder: &Path, pattern: &str) -> Vec<PathBuf> {
    let letters = |text: &str| Vec::from_iter(text.to_lowercase().chars());
    let entries = fs::read_dir(folder.join(".")).into_iter().flatten().flatten();
    let names = entries.map(|entry| entry.file_name());
    let pattern = letters(pattern);
    let wanted = names.filter(|name| matches(&pattern, &letters(&name.to_string_lossy())));
    wanted.map(|name| folder.join(name)).collect()
}

fn matches(pattern: &[char], name: &[char]) -> bool {
    // For each length, whether the pattern so far matches that much of the name.
    let mut reached = Vec::from_iter((0..=name.len()).map(|length| length == 0));
    for &wanted in pattern {
        let step = |length: usize| match wanted {
            '*' => reached[..=length].contains(&true),
            _ => length > 0 && reached[length - 1] && (wanted == '?' || wanted == name[length - 1]),
        };
        reached = (0..=name.len()).map(step).collect();
    }
    reached[name.len()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_is_any_text_and_a_question_mark_one_letter() {
        let letters = |text: &str| Vec::from_iter(text.chars());
        for (pattern, yes, no) in [
            ("*.pticap", "a.b.pticap", "a.pticap.old"),
            ("rank?", "rankü", "rank10"),
            ("a*b*c", "abc", "acb"),
            ("[1]*", "[1].x", "1.x"),
        ] {
            let found = [yes, no].map(|name| matches(&letters(pattern), &letters(name)));
            assert_eq!(found, [true, false], "{pattern}");
        }
    }

    #[test]
    fn only_quotes_hold_words_together() {
        let line = Vec::from_iter(r#""a b.exe"  diff ".\run 1\" --range="x y" """#.encode_utf16());
        assert_eq!(
            split_without_escapes(&line),
            ["a b.exe", "diff", r".\run 1\", "--range=x y", ""]
        );
    }
}
