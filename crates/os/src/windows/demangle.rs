//! Turns C++ symbols into text. Compilers for the GPU mangle them by the Itanium ABI on Windows too,
//! where the system has no demangler for that. The spelling follows GCC's, since clients match it.

use super::stack::with_stack;
use cpp_demangle::{DemangleOptions, ParseOptions, Symbol};
use std::ffi::CStr;
use std::fmt;

/// A bound on the demangler's recursion, and so on the stack that it takes.
const DEEPEST: u32 = 2048;
/// Several times what that depth takes in a debug build. Only what is used takes memory.
const STACK: usize = 64 << 20;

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
    with_stack(STACK, || text_of(symbol, limit))?
}

fn text_of(symbol: &CStr, limit: usize) -> Option<Vec<u8>> {
    let (symbol, mut spelling) =
        (symbol.to_bytes(), DemangleOptions::new().recursion_limit(DEEPEST));
    if symbol.starts_with(b"_ZTS") {
        // GCC gives no result type for the function around a local class or a lambda.
        spelling = spelling.no_return_type();
    }
    let parsed =
        Symbol::new_with_options(symbol, &ParseOptions::default().recursion_limit(DEEPEST));
    let mut output = Bounded { text: String::new(), limit };
    parsed.ok()?.structured_demangle(&mut output, &spelling).ok()?;
    // The demangler gives the second unnamed type of a scope the number of the first.
    let is_numbered = |part: &[u8]| matches!(part, [b'U', b't', b'0'..=b'9']);
    if output.text.contains("{unnamed type#") && symbol.windows(3).any(is_numbered) {
        return None;
    }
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

#[cfg(test)]
mod tests {
    use super::*;
    use std::ffi::CString;

    fn text(symbol: &str) -> Option<String> {
        demangle(&CString::new(symbol).unwrap(), 1 << 16).map(|it| String::from_utf8(it).unwrap())
    }

    #[test]
    fn literals_and_lambdas_are_spelt_as_by_gcc() {
        for (symbol, wanted) in [
            ("_ZTS1LILm4ELln5ELj7ELs3EE", "typeinfo name for L<4ul, -5l, 7u, (short)3>"),
            ("_ZTSZ1fIiEvlEUlvE_", "typeinfo name for f<int>(long)::{lambda()#1}"),
            ("_ZTS1AIPFfiEE", "typeinfo name for A<float (*)(int)>"),
            ("_Z1fIiEvl", "void f<int>(long)"),
        ] {
            assert_eq!(text(symbol).as_deref(), Some(wanted));
        }
    }

    #[test]
    fn two_unnamed_types_never_share_a_name() {
        assert_eq!(text("_ZTSN1AUt_E").as_deref(), Some("typeinfo name for A::{unnamed type#1}"));
        assert_eq!(text("_ZTSN1AUt0_E"), None);
    }

    #[test]
    fn any_depth_suits_a_thread_with_little_stack() {
        let nested = |levels| format!("_ZTS{}i{}", "N1a1PI".repeat(levels), "EE".repeat(levels));
        let check = move || {
            assert!(text(&nested(200)).is_some());
            (200..800).step_by(50).for_each(|levels| drop(text(&nested(levels))));
            assert_eq!(text(&nested(100_000)), None);
        };
        std::thread::Builder::new().stack_size(64 << 10).spawn(check).unwrap().join().unwrap();
    }
}
