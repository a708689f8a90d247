//! Conversions from C arguments to the types that the functions in `api` declare.

use crate::failure::{Outcome, require};
use crate::model::{Object, Ref};
use level_zero_sys::*;
use std::ffi::{CStr, c_char, c_void};

pub trait Argument<Raw>: Sized {
    /// # Safety
    /// `raw` must be what the specification demands for its parameter, for as long as the result is used.
    unsafe fn convert(raw: Raw) -> Outcome<Self>;
}

impl<T> Argument<T> for T {
    unsafe fn convert(raw: T) -> Outcome<Self> {
        Ok(raw)
    }
}

macro_rules! conversions {
    ($([$($generics:tt)*] $from:ty => $to:ty: |$raw:ident| $body:expr;)*) => {$(
        impl<$($generics)*> Argument<$from> for $to {
            unsafe fn convert($raw: $from) -> Outcome<Self> {
                // SAFETY: the caller's duty.
                unsafe { $body }
            }
        }
    )*};
}

conversions! {
    [T] *const T => &T: |raw| raw.as_ref().ok_or(ZE_RESULT_ERROR_INVALID_NULL_POINTER);
    [T] *mut T => &mut T: |raw| raw.as_mut().ok_or(ZE_RESULT_ERROR_INVALID_NULL_POINTER);
    [T] *const T => Option<&T>: |raw| Ok(raw.as_ref());
    [T] *mut T => Option<&mut T>: |raw| Ok(raw.as_mut());
    [T] *const T => Array<T>: |raw| Ok(Array::new(raw));
    [T] *mut T => Array<T>: |raw| Ok(Array::new(raw));
    [] *const c_void => Array<u8>: |raw| Ok(Array::new(raw.cast()));
    [] *const c_char => &CStr: |raw| <&c_char>::convert(raw).map(|_| CStr::from_ptr(raw));
    [T: Object] *mut T::Raw => Option<Ref<T>>: |raw| Ok(Ref::from_handle(raw));
    [T: Object] *mut T::Raw => Ref<T>:
        |raw| Ref::from_handle(raw).ok_or(ZE_RESULT_ERROR_INVALID_NULL_HANDLE);
}

/// An array of the caller's whose length is another argument.
#[derive(Clone, Copy)]
pub struct Array<T>(*mut T);

impl<T: Copy> Array<T> {
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    pub fn read(&self, length: usize) -> Outcome<&[T]> {
        if length == 0 {
            return Ok(&[]);
        }
        require(!self.is_null(), ZE_RESULT_ERROR_INVALID_NULL_POINTER)?;
        // SAFETY: promised to `new`.
        Ok(unsafe { std::slice::from_raw_parts(self.0, length) })
    }

    pub fn write(&mut self, length: usize) -> Outcome<&mut [T]> {
        require(!self.is_null(), ZE_RESULT_ERROR_INVALID_NULL_POINTER)?;
        // SAFETY: promised to `new`.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.0, length) })
    }

    /// The two-step query of Level Zero: sets `count`, and gives the elements to fill.
    pub fn enumerate(&mut self, count: &mut u32, available: usize) -> &mut [T] {
        let room = if self.is_null() { 0 } else { available.min(*count as usize) };
        *count = if room == 0 { available } else { room } as u32;
        self.write(room).unwrap_or_default()
    }

    /// The two-step query for bytes.
    pub fn copy_out(&mut self, size: &mut usize, contents: &[T]) {
        let mut count = u32::try_from(*size).unwrap_or(u32::MAX);
        let room = self.enumerate(&mut count, contents.len());
        room.copy_from_slice(&contents[..room.len()]);
        *size = count as usize;
    }
}

impl<T> Array<T> {
    /// # Safety
    /// `first` must be null, or valid for every length that is then asked for.
    pub unsafe fn new(first: *const T) -> Self {
        Self(first.cast_mut())
    }
}

impl Array<c_char> {
    pub fn copy_text(self, size: &mut usize, text: &CStr) {
        Array::<u8>(self.0.cast()).copy_out(size, text.to_bytes_with_nul());
    }
}

impl<Raw> Array<*mut Raw> {
    pub fn objects<T: Object<Raw = Raw>, All: FromIterator<Ref<T>>>(
        &self,
        count: u32,
    ) -> Outcome<All> {
        // SAFETY: promised to `new`.
        let object = |&handle| unsafe { Ref::convert(handle) };
        self.read(count as usize)?.iter().map(object).collect()
    }
}

/// The structures on a `pNext` chain, each with its type.
///
/// # Safety
/// `next` must be null or the start of such a chain.
pub unsafe fn chain(next: *const c_void) -> impl Iterator<Item = (u32, *mut c_void)> {
    // SAFETY: every structure on a chain begins like `ze_base_desc_t`.
    let base = |link: *const c_void| unsafe { link.cast::<ze_base_desc_t>().as_ref() };
    let link = move |link: *const c_void| Some((link, base(link)?));
    std::iter::successors(link(next), move |(_, base)| link(base.pNext))
        .map(|(link, base)| (base.stype, link.cast_mut()))
}

/// A pointer to the first structure of a type that the caller has chained to its own.
macro_rules! chained {
    ($structure:expr, $stype:expr => $($access:tt)*) => {{
        let (next, wanted) = ($structure.pNext, $stype);
        // SAFETY: the caller's structures are as the specification says, and tagged with their types.
        unsafe {
            $crate::entry::arguments::chain(next)
                .find(|(stype, _)| *stype == wanted)
                .map(|(_, link)| -> $($access)* { &mut *link.cast() })
        }
    }};
}
pub(crate) use chained;

/// Overwrites a structure of the caller's, but for `stype` and `pNext`. Fields not named become zero.
macro_rules! fill {
    ($target:expr, $($field:ident: $value:expr),* $(,)?) => {{
        let target = &mut *$target;
        let head = (target.stype, target.pNext);
        *target = Default::default();
        (target.stype, target.pNext) = head;
        $(target.$field = $value;)*
    }};
}
pub(crate) use fill;

/// As much of `text` as a fixed array holds besides its NUL.
pub fn terminated<const N: usize>(text: &str) -> [c_char; N] {
    characters(&text.as_bytes()[..text.len().min(N - 1)])
}

/// `text` in a fixed array of C characters.
pub fn characters<const N: usize>(text: &[u8]) -> [c_char; N] {
    std::array::from_fn(|index| text.get(index).map_or(0, |&byte| byte as c_char))
}
