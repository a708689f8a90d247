//! The cross compilers. Rust and clang build for Microsoft's ABI, with none of Microsoft's files:
//! the import libraries are MinGW's, and the start-up code is in `startup`.

use crate::built::{Once, once};
use crate::fetch::{cached, conda, content_hash};
use crate::files::{publish_as, symlink, write_script};
use crate::process::{self, stdout_of};
use anyhow::{Context, Result};
use std::{
    env,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

pub const TARGET: &str = "x86_64-pc-windows-msvc";

const STARTUP: [(&str, &str); 4] = [
    ("startup.h", include_str!("startup/startup.h")),
    ("common.c", include_str!("startup/common.c")),
    ("dll.c", include_str!("startup/dll.c")),
    ("program.c", include_str!("startup/program.c")),
];

/// What compiled code imports without asking, by DLL.
const IMPLICIT_IMPORTS: [(&str, &str); 2] = [
    ("ntdll.dll", "__chkstk"),
    (
        "vcruntime140.dll",
        "__CxxFrameHandler3 _CxxThrowException __std_terminate __C_specific_handler \
         memchr memcmp memcpy memmove memset",
    ),
];

/// A subcommand of Cargo, set to build for Windows.
pub fn cargo(subcommand: &str) -> Result<Command> {
    let (kit, mut command) = (kit()?, process::cargo());
    command.args([subcommand, "--target", TARGET]);
    let flags = format!("--sysroot {} -Lnative={}", sysroot()?.display(), kit.display());
    // What is shipped must not name the builder's home. Cargo splits these flags at spaces.
    let home = env::home_dir().filter(|home| !home.to_string_lossy().contains(' '));
    let remap = home.map(|home| format!(" --remap-path-prefix={}=~", home.display()));
    let setting = |name| format!("CARGO_TARGET_{}_{name}", TARGET.to_uppercase().replace('-', "_"));
    command.env(setting("LINKER"), rust_lld()?);
    command.env(setting("RUSTDOCFLAGS"), &flags);
    command.env(setting("RUSTFLAGS"), flags + &remap.unwrap_or_default());
    if matches!(subcommand, "test" | "run") {
        command.env(setting("RUNNER"), super::wine::launcher()?);
    }
    // For the crate `cc`.
    for (variable, tool) in [("CC", "clang-cl"), ("CXX", "clang-cl"), ("AR", "llvm-lib")] {
        command.env(format!("{variable}_{TARGET}"), kit.join(tool));
    }
    for variable in ["CFLAGS", "CXXFLAGS"] {
        command.env(format!("{variable}_{TARGET}"), "/GS- /clang:-ffreestanding");
    }
    Ok(command)
}

/// A tool of MinGW, such as `gcc`. It has the headers of C, C++ and Windows, but its own C++ ABI.
pub fn mingw(tool: &str) -> Result<PathBuf> {
    Ok(compilers()?.join(format!("bin/x86_64-w64-mingw32-{tool}")))
}

/// Clang for Microsoft's ABI. It has only the freestanding headers, such as `<stdint.h>`.
pub fn clang() -> Result<Command> {
    let mut command = Command::new(compilers()?.join("bin/clang-20"));
    command.arg(format!("--target={TARGET}")).args(["-ffreestanding", "-fno-stack-protector"]);
    Ok(command)
}

/// The arguments with which [`clang`] links a program or a DLL.
pub fn msvc_link_flags() -> Result<Vec<OsString>> {
    let kit = kit()?;
    let flags = ["-fuse-ld=lld-link", "-nostartfiles", "-lmsvcrt", "-lkernel32"].map(Into::into);
    let folders = ["-B".into(), kit.clone().into(), "-L".into(), kit.into()];
    Ok(flags.into_iter().chain(folders).collect())
}

/// The names that a DLL exports.
pub fn exports(dll: &Path) -> Result<Vec<String>> {
    let listing = stdout_of(Command::new(mingw("objdump")?).arg("-p").arg(dll))?;
    let table = listing.split("[Ordinal/Name Pointer] Table").nth(1).unwrap_or_default();
    let rows = table.lines().skip(1).take_while(|row| !row.is_empty());
    let rows = rows.filter(|row| row.trim_start().starts_with('['));
    Ok(rows.filter_map(|row| Some(row.split_whitespace().last()?.to_owned())).collect())
}

/// Makes the import library of a DLL, which names it by its file's name.
pub fn import_library(dll: &Path) -> Result<PathBuf> {
    let name = dll.file_name().context("a DLL is a file")?.to_string_lossy();
    let exports = exports(dll)?.join(" ");
    let library = crate::output_dir("windows-imports")?
        .join(format!("{name}-{}.lib", content_hash(&exports)));
    if !library.exists() {
        publish_as(&library, |draft| write_import_library(&name, &exports, draft))?;
    }
    Ok(library)
}

fn write_import_library(dll: &str, exports: &str, library: &Path) -> Result<()> {
    let definition = library.with_added_extension("def");
    fs::write(&definition, format!("LIBRARY {dll}\nEXPORTS\n{}\n", exports.replace(' ', "\n")))?;
    stdout_of(librarian(library)?.arg(format!("/def:{}", definition.display())))?;
    Ok(fs::remove_file(definition)?)
}

fn librarian(library: &Path) -> Result<Command> {
    let mut command = Command::new(rust_lld()?);
    command.args(["-flavor", "link", "/lib", "/machine:x64"]);
    command.arg(format!("/out:{}", library.display()));
    Ok(command)
}

fn compilers() -> Result<PathBuf> {
    conda::prefix("windows-compilers", &["gxx_impl_win-64==15.2.0", "clang-20==20.1.8"])
}

/// The Rust linker of this machine's toolchain.
fn rust_lld() -> Result<PathBuf> {
    static LINKER: Once = Once::new();
    once(&LINKER, || {
        Ok(Path::new(&rustc(&["--print=target-libdir"])?).with_file_name("bin/rust-lld"))
    })
}

/// A system root with Rust's standard library for Windows: the toolchain's own, if it has that.
fn sysroot() -> Result<PathBuf> {
    let own = PathBuf::from(rustc(&["--print=sysroot"])?);
    if own.join("lib/rustlib").join(TARGET).exists() {
        return Ok(own);
    }
    let version = rustc(&["--version"])?;
    let version = version.split(' ').nth(1).context("rustc gave no version")?;
    let spec = format!("rust-std-{TARGET}=={version}");
    let prefix = conda::windows_prefix(&format!("windows-rust-std-{version}"), &[&spec]);
    Ok(prefix.with_context(|| format!("try `rustup target add {TARGET}`"))?.join("Library"))
}

fn rustc(arguments: &[&str]) -> Result<String> {
    Ok(stdout_of(Command::new("rustc").args(arguments))?.trim_end().to_owned())
}

/// A folder with stand-ins for Visual Studio's libraries and tools, under their names.
fn kit() -> Result<PathBuf> {
    let (compilers, lld) = (compilers()?, rust_lld()?);
    let name = format!("windows-kit-{}", content_hash((STARTUP, IMPLICIT_IMPORTS, &lld)));
    cached(&name, "the start-up code for Windows", |folder| {
        symlink(&compilers.join("bin/clang-20"), &folder.join("clang-cl"))?;
        for (tool, flags) in [("lld-link", "-flavor link"), ("llvm-lib", "-flavor link /lib")] {
            write_script(&folder.join(tool), &format!("exec '{}' {flags} \"$@\"", lld.display()))?;
        }
        let libraries = compilers.join("x86_64-w64-mingw32/sysroot/usr/lib");
        for name in ["advapi32", "dbghelp", "kernel32", "ntdll", "ucrt", "userenv", "ws2_32"] {
            symlink(&libraries.join(format!("lib{name}.a")), &folder.join(format!("{name}.lib")))?;
        }
        for name in ["oldnames.lib", "legacy_stdio_definitions.lib"] {
            fs::write(folder.join(name), "!<arch>\n")?;
        }
        write_c_runtime(folder)
    })
}

/// Writes `msvcrt.lib`. Each entry point is an object of its own, so that only one is linked.
fn write_c_runtime(folder: &Path) -> Result<()> {
    let mut librarian = librarian(&folder.join("msvcrt.lib"))?;
    for (name, text) in STARTUP {
        let source = folder.join(name);
        fs::write(&source, text)?;
        if name.ends_with(".c") {
            let object = source.with_extension("obj");
            let flags = ["-c", "-O2", "-Wall", "-Wextra", "-Werror", "-o"];
            stdout_of(clang()?.args(flags).arg(&object).arg(source))?;
            librarian.arg(object);
        }
    }
    for (dll, names) in IMPLICIT_IMPORTS {
        let library = folder.join(format!("{dll}.lib"));
        write_import_library(dll, names, &library)?;
        librarian.arg(library);
    }
    stdout_of(&mut librarian).map(drop)
}
