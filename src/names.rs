//! Strings for records. Each is stored once and never freed, because clients keep the pointers.

use crate::abi::api_tables::LEVEL_ZERO_APIS;
use crate::interner::Interner;
use crate::os::{self, per_thread};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::ffi::{CStr, CString};

pub type Name = &'static CStr;

/// A name whose text would be longer stays mangled. This much takes about a millisecond.
const LONGEST_DEMANGLED: usize = 64 << 10;

pub fn intern(text: &CStr) -> Name {
    static NAMES: Interner<CString> = Interner::new();
    NAMES.get(text, |name| **name == *text, || text.into())
}

/// A kernel's name as its author wrote it. SYCL names a kernel by the type information of a class.
pub fn of_kernel(symbol: &CStr) -> Name {
    // Without this test `f` would be read as the type `float`.
    let is_mangled = symbol.to_bytes().starts_with(b"_Z");
    let demangled = is_mangled.then(|| os::demangle(symbol, LONGEST_DEMANGLED)).flatten();
    let name = demangled.as_deref().unwrap_or(symbol.to_bytes());
    let name = name.strip_prefix(b"typeinfo name for ").unwrap_or(name);
    intern(&CString::new(name).unwrap_or_default())
}

pub fn of_call(api: u32) -> Name {
    LEVEL_ZERO_APIS.get(api as usize).and_then(Option::as_ref).map_or(c"", |api| api.name)
}

/// Such as `zeCommandListAppendMemoryCopy(D2D - P2P)`. The direction is a `pti_view_memcpy_type`.
pub fn of_transfer(api: u32, direction: u32, between_peers: bool) -> Name {
    per_thread!(static KNOWN: RefCell<FxHashMap<(u32, u32, bool), Name>>);
    let spell = || {
        let call = of_call(api).to_string_lossy();
        let [from, to] =
            [direction / 4, direction % 4].map(|kind| ['M', 'H', 'D', 'S'][kind as usize]);
        let peers = if between_peers { " - P2P" } else { "" };
        intern(&CString::new(format!("{call}({from}2{to}{peers})")).unwrap_or_default())
    };
    KNOWN.with(|known| {
        *known.borrow_mut().entry((api, direction, between_peers)).or_insert_with(spell)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kernel_names_are_demangled_only_if_mangled() {
        assert_eq!(of_kernel(c"_ZTSN2ns4GemmIfEE"), c"ns::Gemm<float>");
        assert_eq!(of_kernel(c"_Z3fooPfi"), c"foo(float*, int)");
        assert_eq!(of_kernel(c"f"), c"f");
        assert_eq!(of_kernel(c"_Z\xff"), c"_Z\xff");
    }

    /// `P<X, X>`, where `X` is the same with one level less, down to `P<int, int>`.
    fn doubled(levels: u32) -> CString {
        let digit = |level| char::from_digit(level, 36).unwrap().to_ascii_uppercase();
        let ends: String = (0..levels).map(|level| format!("S{}_E", digit(level))).collect();
        CString::new(format!("_ZTS1P{}IiiE{ends}", "IS_".repeat(levels as usize))).unwrap()
    }

    #[test]
    fn a_name_whose_text_is_too_long_stays_mangled() {
        assert_eq!(of_kernel(&doubled(1)), c"P<P<int, int>, P<int, int> >");
        assert_eq!(of_kernel(&doubled(11)).count_bytes(), 17 * 2048 - 6);
        // The second would have half a terabyte.
        for levels in [12, 35] {
            assert_eq!(of_kernel(&doubled(levels)), &*doubled(levels));
        }
    }

    #[test]
    fn equal_names_share_their_memory() {
        assert_eq!(intern(&CString::from(c"twice")).as_ptr(), intern(c"twice").as_ptr());
    }
}
