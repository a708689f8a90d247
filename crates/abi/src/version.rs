//! The types of `pti_version.h`.

/// The first part of the headers' version.
pub const PTI_VERSION_MAJOR: u32 = 1;
/// The second part.
pub const PTI_VERSION_MINOR: u32 = 2;
/// The third part.
pub const PTI_VERSION_PATCH: u32 = 0;

/// A version of the PTI ABI.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pti_version {
    pub _major: u32,
    pub _minor: u32,
    pub _patch: u32,
}
