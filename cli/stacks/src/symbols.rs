//! Names the addresses of one program or library, from its file.

use addr2line::gimli::{Dwarf, EndianSlice, LittleEndian, SectionId};
use object::read::elf::ElfFile64;
use object::{CompressionFormat, Object, ObjectSection, ObjectSymbol, SymbolKind};
use std::error::Error;
use std::ffi::CString;
use std::fs::{self, File};
use std::path::Path;

/// A longer name is left mangled.
const LONGEST_NAME: usize = 64 << 10;

/// The function that an address lies in, and the line in that function. What is unknown is empty.
#[derive(Clone, Default)]
pub struct Source {
    pub function: Vec<u8>,
    pub file: Vec<u8>,
    pub line: u32,
}

/// Looks each address up in the file, which must still have the build id that it ran with.
pub fn look_up(
    path: &Path,
    build_id: &[u8],
    addresses: &[u64],
) -> Result<Vec<Source>, Box<dyn Error>> {
    if !fs::metadata(path)?.is_file() {
        return Err("it is not a file".into());
    }
    // SAFETY: a library is replaced by a new file, since writing to it would crash its users.
    let bytes = unsafe { memmap2::Mmap::map(&File::open(path)?) }?;
    let file = ElfFile64::<object::LittleEndian>::parse(&*bytes)?;
    if !build_id.is_empty() && file.build_id()? != Some(build_id) {
        return Err("it has changed since the program loaded it".into());
    }
    let all = file.symbols().chain(file.dynamic_symbols());
    let mut functions: Vec<_> = all.filter(|it| it.kind() == SymbolKind::Text).collect();
    functions.retain(|function| function.is_definition() && function.size() > 0);
    functions.sort_by_key(|function| (function.address(), function.is_global()));
    let section = |id: SectionId| {
        let data = file.section_by_name(id.name()).and_then(|it| it.compressed_data().ok());
        let data = data.filter(|data| data.format == CompressionFormat::None);
        Ok::<_, ()>(EndianSlice::new(data.map_or(&[], |data| data.data), LittleEndian))
    };
    let lines = Dwarf::load(section).ok().and_then(|it| addr2line::Context::from_dwarf(it).ok());

    let name_at = |address: u64| {
        let function = functions[..functions.partition_point(|it| it.address() <= address)].last();
        let function = function.filter(|it| address - it.address() < it.size())?;
        Some(demangle(function.name_bytes().ok()?))
    };
    // The last frame is the function itself, and those before it were inlined into it.
    let line_at = |address| {
        let mut frames = lines.as_ref()?.find_frames(address).skip_all_loads().ok()?;
        let location = std::iter::from_fn(|| frames.next().ok()?).last()?.location?;
        Some((location.file?.into(), location.line.unwrap_or(0)))
    };
    let source = |&address: &u64| {
        let (file, line) = line_at(address).unwrap_or_default();
        Source { function: name_at(address).unwrap_or_default(), file, line }
    };
    Ok(addresses.iter().map(source).collect())
}

/// The text of a symbol of C, C++ or Rust, without its version.
fn demangle(symbol: &[u8]) -> Vec<u8> {
    let symbol = symbol.split(|&byte| byte == b'@').next().unwrap_or_default();
    let rust =
        || Some(format!("{:#}", rustc_demangle::try_demangle(str::from_utf8(symbol).ok()?).ok()?));
    let cxx = || {
        symbol.starts_with(b"_Z").then_some(())?;
        pti_os::demangle(&CString::new(symbol).ok()?, LONGEST_NAME)
    };
    rust().map(String::into_bytes).or_else(cxx).unwrap_or_else(|| symbol.into())
}
