//! Turns C++ symbols into text. Compilers for the GPU mangle them by the Itanium ABI on Windows too,
//! where the system has no demangler for that. The spelling follows GCC's, since clients match it.

use cpp_demangle::{DemangleOptions, ParseOptions, Symbol};
use std::ffi::CStr;
use std::fmt;

/// A bound on the demangler's recursion, and so on the stack that it takes.
const DEEPEST: u32 = 400;

/// The types whose literals GCC writes with a suffix, where the demangler writes a cast.
const SUFFIXES: [(&str, &str); 5] = [
    ("(unsigned int)", "u"),
    ("(long)", "l"),
    ("(unsigned long)", "ul"),
    ("(long long)", "ll"),
    ("(unsigned long long)", "ull"),
];

/// Text that refuses to grow past a limit. A mangled name refers back to its own parts, so the text
/// of a few hundred bytes can be gigabytes long.
struct Bounded {
    text: String,
    limit: usize,
}

impl fmt::Write for Bounded {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        (self.text.len() + piece.len() <= self.limit).then(|| self.text += piece).ok_or(fmt::Error)
    }
}

/// The symbol's text, unless that is longer than `limit`.
pub fn demangle(symbol: &CStr, limit: usize) -> Option<Vec<u8>> {
    let options = ParseOptions::default().recursion_limit(DEEPEST);
    let symbol = Symbol::new_with_options(symbol.to_bytes(), &options).ok()?;
    let mut output = Bounded { text: String::new(), limit };
    symbol
        .structured_demangle(&mut output, &DemangleOptions::new().recursion_limit(DEEPEST))
        .ok()?;
    Some(
        SUFFIXES
            .iter()
            .fold(output.text, |text, (cast, suffix)| with_suffix(&text, cast, suffix))
            .into(),
    )
}

/// Turns each `(unsigned long)4` into `4ul`, or the like.
fn with_suffix(text: &str, cast: &str, suffix: &str) -> String {
    let mut pieces = text.split(cast);
    let mut result = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let digits = piece.strip_prefix('-').unwrap_or(piece);
        let rest = digits.trim_start_matches(|letter: char| letter.is_ascii_digit());
        match rest.len() < digits.len() {
            true => result.extend([&piece[..piece.len() - rest.len()], suffix, rest]),
            false => result.extend([cast, piece]),
        }
    }
    result
}
