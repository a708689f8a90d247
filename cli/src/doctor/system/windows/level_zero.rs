//! How the loader finds and opens its drivers and its tracing layer. It does not search `PATH`.

use super::{adapters, advice::INSTALL_DRIVER, search::system_folder, shell};
use crate::doctor::finding::Finding;
use crate::libraries;
use anyhow::{Result, ensure};
use libloading::os::windows::{LOAD_LIBRARY_SEARCH_SYSTEM32, Library};
use pti_os::{names::TRACING_LAYER, wide};
use std::path::{Path, PathBuf};
use std::{env, mem, ptr};
use windows_sys::Win32::Storage::FileSystem::{
    GetFileVersionInfoSizeW, GetFileVersionInfoW, VS_FIXEDFILEINFO, VerQueryValueW,
};

const LAYER_FOLDER: &str = "ZEL_LIBRARY_PATH";

/// The drivers that the loader tries by default.
pub fn installed_drivers() -> Result<Vec<PathBuf>> {
    let drivers = Vec::from_iter(adapters::all().into_iter().filter_map(|it| it.level_zero));
    ensure!(!drivers.is_empty(), "no display adapter has a Level Zero driver");
    Ok(drivers)
}

/// Opens a driver or a layer as the loader does. What it needs is sought in System32 alone.
pub fn open(library: &Path) -> Result<()> {
    // SAFETY: the loader opens the same file, and this process may crash.
    let opened = unsafe { Library::load_with_flags(library, LOAD_LIBRARY_SEARCH_SYSTEM32) };
    opened.map(mem::forget).map_err(|error| libraries::failure(library, &error))
}

/// The version that a loader's file shows, for when the loader cannot be asked.
pub fn version_of(loader: &Path) -> Option<String> {
    let (file, root) = (wide(loader), wide("\\"));
    let (mut found, mut length) = (ptr::null_mut(), 0);
    // SAFETY: the buffer has the stated size, and the root of its contents is of this type.
    let fixed = unsafe {
        let size = GetFileVersionInfoSizeW(file.as_ptr(), ptr::null_mut());
        let mut block = vec![0_u32; size.div_ceil(4) as usize];
        let is_read = size > 0
            && GetFileVersionInfoW(file.as_ptr(), 0, size, block.as_mut_ptr().cast()) != 0
            && VerQueryValueW(block.as_ptr().cast(), root.as_ptr(), &mut found, &mut length) != 0
            && length as usize >= size_of::<VS_FIXEDFILEINFO>();
        is_read.then(|| found.cast::<VS_FIXEDFILEINFO>().read_unaligned())?
    };
    let (high, low) = (fixed.dwFileVersionMS, fixed.dwFileVersionLS);
    Some(format!("{}.{}.{}", high >> 16, high & 0xffff, low >> 16))
}

pub fn tracing_layer(loader: &Path) -> Finding {
    let chosen = env::var_os(LAYER_FOLDER).filter(|folder| !folder.is_empty());
    let folder = pti_os::loader_folder().unwrap_or_else(system_folder);
    let layer = folder.join(TRACING_LAYER);
    let Err(error) = open(&layer) else {
        return Finding::pass("tracing layer", format!("{} can be loaded", layer.display()));
    };
    let beside = loader.parent().filter(|it| *it != folder && it.join(TRACING_LAYER).is_file());
    let remedy = match beside {
        Some(beside) => format!(
            "The loader does not look in its own folder, unless it is told to:\n{}",
            shell::set(LAYER_FOLDER, &beside.to_string_lossy())
        ),
        None if chosen.is_some() => format!("Correct or unset {LAYER_FOLDER}."),
        None => INSTALL_DRIVER.into(),
    };
    Finding::fail("tracing layer", error, remedy)
}
