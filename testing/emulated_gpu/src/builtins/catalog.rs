//! The driver's kernels for this product, as they lie in the driver's own file.

use super::zebin::{self, Zebin};
use crate::config::CONFIG;
use emulated_gpu_control::settings;
use std::collections::BTreeMap;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::sync::LazyLock;
use std::{env, fs::File, io, ptr, slice};

pub struct Builtin {
    pub name: String,
    /// Where each argument lies in the payload, by index.
    pub arguments: BTreeMap<usize, Range<usize>>,
    /// A walker enters the code at its start, or this many bytes later.
    prologue: usize,
    /// The code that the driver uploads unchanged, which follows the last relocation.
    body: Vec<u8>,
    body_offset: usize,
}

/// The driver's kernel that has its entry at the start of `code`.
pub fn recognise(code: &[u8]) -> Option<&'static Builtin> {
    static CATALOG: LazyLock<Vec<Builtin>> = LazyLock::new(|| {
        read().unwrap_or_else(|error| fatal!("cannot read the driver's kernels: {error}"))
    });
    CATALOG.iter().find(|builtin| {
        let bodies = [0, builtin.prologue].map(|entry| code.get(builtin.body_offset - entry..));
        bodies.iter().flatten().any(|body| body.starts_with(&builtin.body))
    })
}

fn read() -> io::Result<Vec<Builtin>> {
    let file = File::open(env::var_os(settings::DRIVER_PATH).unwrap_or_default())?;
    let (size, file) = (file.metadata()?.len() as usize, file.as_raw_fd());
    // SAFETY: nobody changes the file of a loaded library, and nothing keeps a part of the mapping.
    unsafe {
        let start = libc::mmap(ptr::null_mut(), size, libc::PROT_READ, libc::MAP_PRIVATE, file, 0);
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        let binaries = zebin::find_all(slice::from_raw_parts(start.cast(), size));
        let ours = binaries.filter(|binary| binary.is_for(CONFIG.product.ip_version));
        let builtins: Vec<_> = ours.flat_map(|binary| builtins_in(&binary)).collect();
        libc::munmap(start, size);
        if builtins.is_empty() { Err(io::Error::other("it has none")) } else { Ok(builtins) }
    }
}

fn builtins_in(binary: &Zebin) -> Vec<Builtin> {
    let builtin = |kernel: zebin::Kernel| {
        let body_offset = kernel.relocated_bytes.max(kernel.prologue);
        Builtin {
            name: kernel.name.to_owned(),
            arguments: kernel.arguments,
            prologue: kernel.prologue,
            body: kernel.code[body_offset..].to_vec(),
            body_offset,
        }
    };
    binary.kernels().map(builtin).collect()
}
