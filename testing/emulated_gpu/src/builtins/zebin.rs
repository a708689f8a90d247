//! Reads the ELF files in which Intel's compiler delivers kernels.

use libc::{Elf64_Ehdr, Elf64_Shdr};
use std::collections::BTreeMap;
use std::ffi::CStr;
use std::ops::Range;

/// The start of a 64-bit ELF file.
const MAGIC: &[u8] = b"\x7fELF\x02";
const MACHINE_INTEL_GPU: u16 = 205;
/// The type and the owner of the note whose value is the product's version.
const PRODUCT_NOTE: &[u8] = b"\x06\0\0\0IntelGT\0";
/// An `Elf64_Rel`, which starts with the offset of up to eight bytes to patch.
const RELOCATION_BYTES: usize = 16;

/// The sections, by name.
pub struct Zebin<'a>(BTreeMap<&'a str, &'a [u8]>);

pub struct Kernel<'a> {
    pub name: &'a str,
    pub code: &'a [u8],
    /// The length of the code that loads the work-items' ids, which the hardware can do instead.
    pub prologue: usize,
    /// The length of the code up to the end of the last relocation.
    pub relocated_bytes: usize,
    /// Where each argument lies in the payload, by index.
    pub arguments: BTreeMap<usize, Range<usize>>,
}

/// The binaries that are embedded in a file.
pub fn find_all(mut file: &[u8]) -> impl Iterator<Item = Zebin<'_>> {
    let starts = std::iter::from_fn(move || {
        let start = &file[memchr::memmem::find(file, MAGIC)?..];
        file = &start[MAGIC.len()..];
        Some(start)
    });
    starts.filter_map(Zebin::parse)
}

/// # Safety
/// Any bytes must be a valid `T`.
unsafe fn read<T>(bytes: &[u8], offset: usize) -> Option<T> {
    let bytes = bytes.get(offset..)?.get(..size_of::<T>())?;
    // SAFETY: there are enough bytes.
    Some(unsafe { bytes.as_ptr().cast::<T>().read_unaligned() })
}

impl<'a> Zebin<'a> {
    fn parse(bytes: &'a [u8]) -> Option<Self> {
        // SAFETY: the structure holds only integers.
        let header = unsafe { read::<Elf64_Ehdr>(bytes, 0) }?;
        if header.e_machine != MACHINE_INTEL_GPU {
            return None;
        }
        let section = |index: u16| {
            let offset = header.e_shoff as usize + usize::from(index) * size_of::<Elf64_Shdr>();
            // SAFETY: as above.
            let section = unsafe { read::<Elf64_Shdr>(bytes, offset) }?;
            let contents = bytes.get(section.sh_offset as usize..)?;
            Some((section.sh_name as usize, contents.get(..section.sh_size as usize)?))
        };
        let (_, names) = section(header.e_shstrndx)?;
        let named = |(name, contents)| {
            Some((CStr::from_bytes_until_nul(names.get(name..)?).ok()?.to_str().ok()?, contents))
        };
        (0..header.e_shnum).map(|index| named(section(index)?)).collect::<Option<_>>().map(Self)
    }

    fn section(&self, name: &str) -> &'a [u8] {
        self.0.get(name).copied().unwrap_or_default()
    }

    pub fn is_for(&self, ip_version: [u16; 3]) -> bool {
        let [architecture, release, revision] = ip_version.map(u32::from);
        let version = architecture << 22 | release << 14 | revision;
        let note = [PRODUCT_NOTE, &version.to_le_bytes()].concat();
        memchr::memmem::find(self.section(".note.intelgt.compat"), &note).is_some()
    }

    /// `.ze_info` describes them in YAML that is always laid out in the same way.
    pub fn kernels(&self) -> impl Iterator<Item = Kernel<'a>> {
        let info = str::from_utf8(self.section(".ze_info")).unwrap_or_default();
        let kernels = info.split_once("\nkernels_misc_info:").map_or(info, |(before, _)| before);
        kernels.split("\n  - name:").skip(1).filter_map(|description| {
            let name = description.split_whitespace().next()?;
            let relocations = self.section(&format!(".rel.text.{name}")).chunks(RELOCATION_BYTES);
            let patched = relocations.filter_map(|entry| entry.first_chunk());
            let ends = patched.map(|offset| usize::from_le_bytes(*offset) + size_of::<u64>());
            Some(Kernel {
                name,
                code: self.0.get(format!(".text.{name}").as_str())?,
                prologue: number(description, "offset_to_skip_per_thread_data_load:").unwrap_or(0),
                relocated_bytes: ends.max().unwrap_or(0),
                arguments: description.split("- arg_type:").filter_map(argument).collect(),
            })
        })
    }
}

fn argument(description: &str) -> Option<(usize, Range<usize>)> {
    let offset = number(description, "offset:")?;
    Some((number(description, "arg_index:")?, offset..offset + number(description, "size:")?))
}

/// The value of the first line that has this key.
fn number(yaml: &str, key: &str) -> Option<usize> {
    yaml.lines().find_map(|line| line.trim_start().strip_prefix(key))?.trim().parse().ok()
}
