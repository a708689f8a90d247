//! Turns C++ symbols into text with GCC's demangler, since clients match its exact spelling.

use std::ffi::{CStr, c_char};

/// The symbol's text, unless that is longer than `limit`.
#[cfg(has_own_demangler)]
pub fn demangle(symbol: &CStr, limit: usize) -> Option<Vec<u8>> {
    unsafe extern "C" {
        fn pti_demangle(name: *const c_char, text: *mut u8, room: usize) -> usize;
    }
    let mut text = Vec::with_capacity(limit);
    // SAFETY: it writes as many bytes as it says, and no more than it has room for.
    unsafe {
        let length = pti_demangle(symbol.as_ptr(), text.as_mut_ptr(), limit);
        text.set_len(length);
    }
    (!text.is_empty()).then_some(text)
}

#[cfg(not(has_own_demangler))]
pub use with_loaded_runtime as demangle;

/// The same from the process's C++ runtime, which cannot be stopped at the limit. Level Zero's
/// loader has brought one in before there is a kernel to name.
#[cfg(any(test, not(has_own_demangler)))]
pub fn with_loaded_runtime(symbol: &CStr, limit: usize) -> Option<Vec<u8>> {
    let function = super::elf::find(|object| object.export(c"__cxa_demangle"))?;
    // SAFETY: it gives null, or a C string from `malloc`.
    unsafe {
        let whole = crate::call_guarded(function, [symbol.as_ptr() as usize])? as *mut c_char;
        let text = (!whole.is_null()).then(|| CStr::from_ptr(whole).to_bytes().to_vec());
        libc::free(whole.cast());
        text.filter(|text| text.len() <= limit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_demanglers_give_the_same_text() {
        // SAFETY: it is the system's C++ runtime.
        let _runtime = unsafe { libloading::Library::new("libstdc++.so.6") }.unwrap();
        for demangle in [demangle, with_loaded_runtime] {
            assert_eq!(demangle(c"_Z3fooPfi", 16).unwrap(), b"foo(float*, int)");
            assert_eq!(demangle(c"_Z3fooPfi", 15), None);
            assert_eq!(demangle(c"_Z9", 16), None);
        }
    }
}
