//! What the user typed. Windows' shells leave quotes and wildcards to the program.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{self, ErrorKind};
use std::os::windows::ffi::OsStringExt;
use std::path::{Component, Path, PathBuf};
use windows_sys::Win32::System::Environment::GetCommandLineW;

const QUOTE: u16 = b'"' as u16;
const BACKSLASH: u16 = b'\\' as u16;

/// The one option of `run` that takes a folder, which need not exist.
const FOLDER_OPTION: &str = "--captures";

/// The arguments, in which a quoted folder may end in a backslash.
///
/// A shell's completion writes `"my run\"`. By the usual rules that backslash escapes the quote, and
/// the argument swallows the next ones.
pub fn arguments() -> Vec<OsString> {
    words(own_line()).into_iter().map(|word| word.text).collect()
}

/// So many of the last [`arguments`], as they were written.
pub fn written_arguments(count: usize) -> OsString {
    let words = words(own_line());
    OsString::from_wide(words.get(words.len() - count).map_or(&[], |word| word.onwards))
}

struct Word<'a> {
    text: OsString,
    /// The command line from this word on.
    onwards: &'a [u16],
}

fn own_line() -> &'static [u16] {
    // SAFETY: the command line is terminated, and lasts as long as the process.
    unsafe {
        let line = GetCommandLineW();
        std::slice::from_raw_parts(line, (0..).take_while(|&at| *line.add(at) != 0).count())
    }
}

fn words(line: &[u16]) -> Vec<Word<'_>> {
    let usual = split(line, |_, _| false);
    if usual.get(1).is_some_and(|subcommand| subcommand.text == "run") {
        let is_joined =
            |word: &OsStr| word.to_string_lossy().starts_with(&format!("{FOLDER_OPTION}="));
        return split(line, |previous, word| previous == FOLDER_OPTION || is_joined(word));
    }
    let plain = split(line, |_, _| true);
    let is_folder =
        |text: &OsStr| text.as_encoded_bytes().ends_with(b"\\") && Path::new(text).is_dir();
    let has_quote = usual.iter().any(|word| word.text.as_encoded_bytes().contains(&b'"'));
    if has_quote && plain.iter().any(|word| is_folder(&word.text)) { plain } else { usual }
}

/// Splits by the rules of the C runtime and of Rust. The name of the program has no escapes, nor has a
/// word for which `is_plain` holds. That gets the word before it too.
fn split(mut line: &[u16], is_plain: impl Fn(&OsStr, &OsStr) -> bool) -> Vec<Word<'_>> {
    let mut words = Vec::<Word>::new();
    while !line.is_empty() {
        let plain = first_word(line, false);
        let has_escapes = words.last().is_some_and(|last| !is_plain(&last.text, &plain.0));
        let (text, rest) = if has_escapes { first_word(line, true) } else { plain };
        words.push(Word { text, onwards: line });
        line = &rest[rest.iter().take_while(|&&unit| is_blank(unit)).count()..];
    }
    words
}

/// The first word, and what follows it.
fn first_word(mut line: &[u16], has_escapes: bool) -> (OsString, &[u16]) {
    let (mut word, mut is_quoted) = (Vec::new(), false);
    loop {
        let slashes = line.iter().take_while(|&&unit| unit == BACKSLASH).count();
        let precedes_quote = has_escapes && line.get(slashes) == Some(&QUOTE);
        let (units, length): (&[u16], _) = match *line {
            [BACKSLASH, QUOTE, ..] if has_escapes => (&[QUOTE], 2),
            [BACKSLASH, BACKSLASH, ..] if precedes_quote => (&[BACKSLASH], 2),
            [QUOTE, QUOTE, ..] if has_escapes && is_quoted => (&[QUOTE], 2),
            [QUOTE, ..] => {
                is_quoted = !is_quoted;
                (&[], 1)
            }
            [unit, ..] if is_quoted || !is_blank(unit) => (&line[..1], 1),
            _ => return (OsString::from_wide(&word), line),
        };
        word.extend(units);
        line = &line[length..];
    }
}

fn is_blank(unit: u16) -> bool {
    matches!(u8::try_from(unit), Ok(b' ' | b'\t'))
}

/// Refuses a path that no file can have.
pub fn check_file_name(path: &Path) -> io::Result<()> {
    let names = path.components().filter(|it| matches!(it, Component::Normal(_)));
    let names = String::from_iter(names.map(|name| name.as_os_str().to_string_lossy()));
    let Some(letter) = names.chars().find(|&it| it < ' ' || r#"<>:"|?*"#.contains(it)) else {
        return Ok(());
    };
    Err(io::Error::new(
        ErrorKind::InvalidFilename,
        format!("Windows allows no {letter:?} in a name"),
    ))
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
    fn only_quotes_hold_plain_words_together() {
        let line = Vec::from_iter(r#""a b.exe"  diff ".\run 1\" --range="x y" """#.encode_utf16());
        let words = Vec::from_iter(split(&line, |_, _| true).into_iter().map(|word| word.text));
        assert_eq!(words, ["a b.exe", "diff", r".\run 1\", "--range=x y", ""]);
    }

    #[test]
    fn a_word_is_unquoted_and_the_rest_is_left_as_it_was_written() {
        for (line, index, text, rest) in [
            (r#"a b  "c d"  e"#, 1, "b", r#""c d"  e"#),
            (r#""C:\a b\" run x"#, 0, r"C:\a b\", "run x"),
            (r#"a "b\" c" d"#, 1, r#"b" c"#, "d"),
            (r#"a "b\\" c d"#, 1, r"b\", "c d"),
            (r#"a \\b\\\"c d"#, 1, r#"\\b\"c"#, "d"),
            (r#"a "b"" c" "" d"#, 1, r#"b" c"#, r#""" d"#),
            ("a\t\"\"\tb", 1, "", "b"),
            (r#"a run --captures "b c\" d "e\" f""#, 3, r"b c\", r#"d "e\" f""#),
            (r#"a run --captures="b c\" d"#, 2, r"--captures=b c\", "d"),
        ] {
            let units = Vec::from_iter(line.encode_utf16());
            let words = words(&units);
            assert_eq!(words[index].text, text, "{line}");
            assert_eq!(String::from_utf16_lossy(words[index + 1].onwards), rest, "{line}");
        }
    }
}
