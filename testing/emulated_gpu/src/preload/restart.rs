//! Runs the program on the C library that Intel's driver was built for, which lies beside the driver.
//!
//! A C library works only with its own dynamic linker. So a program that the machine's linker has
//! loaded is started again through that one. Its children inherit `LD_PRELOAD`, and do the same.

use emulated_gpu_control::settings;
use libc::{c_char, c_int};
use std::ffi::{CStr, CString, OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::{io, ptr};

const LINKER: &str = "ld-linux-x86-64.so.2";
const OWN_FILE: &CStr = c"/proc/self/exe";

/// An array of C strings that ends with null.
type Strings = *const *const c_char;

#[used]
#[unsafe(link_section = ".init_array")]
static CONSTRUCTOR: unsafe extern "C" fn(c_int, Strings, Strings) = restart;

/// It runs before the C library's constructor, so `getenv` does not work yet.
unsafe extern "C" fn restart(_count: c_int, arguments: Strings, environment: Strings) {
    // SAFETY: the dynamic linker passes the program's arguments and environment.
    let (arguments, variables) = unsafe { (strings(arguments), strings(environment)) };
    let variable = |name: &str| {
        let value = |entry: &&'static CStr| {
            entry.to_bytes().strip_prefix(name.as_bytes())?.strip_prefix(b"=")
        };
        variables.iter().find_map(value).map(OsStr::from_bytes)
    };
    let Some(program) = executed_file().filter(|file| !file.ends_with(LINKER)) else { return };
    let Some(folder) = variable(settings::DRIVER_PATH).and_then(|path| Path::new(path).parent())
    else {
        return;
    };

    // The folder cannot be in the variable, where the machine's linker would search it too.
    let search = variable("LD_LIBRARY_PATH").into_iter().chain([folder.as_os_str()]);
    let search = search.collect::<Vec<_>>().join(OsStr::new(":"));
    let text = |text: OsString| CString::new(text.into_vec()).expect("a path has no null byte");
    let [linker, search, program] = [folder.join(LINKER).into(), search, program.into()].map(text);
    let (name, rest) = arguments.split_first().unwrap_or((&c"", &[]));
    let start = [&linker, c"--library-path", &search, c"--argv0", name, &program];
    let line: Vec<_> = start.iter().chain(rest).map(|s| s.as_ptr()).chain([ptr::null()]).collect();
    // SAFETY: both arrays end with null.
    unsafe { libc::execve(linker.as_ptr(), line.as_ptr(), environment) };
    fatal!("cannot start {linker:?}: {}", io::Error::last_os_error())
}

/// # Safety
/// The array and its strings must never be freed.
unsafe fn strings(array: Strings) -> Vec<&'static CStr> {
    // SAFETY: the walk stops at the null that ends the array.
    (0..).map_while(|i| unsafe { (*array.add(i)).as_ref().map(|s| CStr::from_ptr(s)) }).collect()
}

/// The file that the kernel was asked to execute.
fn executed_file() -> Option<PathBuf> {
    let mut path = [0_u8; libc::PATH_MAX as usize];
    // SAFETY: the buffer has this length.
    let length = unsafe {
        libc::readlinkat(libc::AT_FDCWD, OWN_FILE.as_ptr(), path.as_mut_ptr().cast(), path.len())
    };
    Some(OsStr::from_bytes(&path[..usize::try_from(length).ok()?]).into())
}

/// Lets a program that asks for its own file find that, and not the dynamic linker.
#[unsafe(no_mangle)]
unsafe extern "C" fn readlink(path: *const c_char, to: *mut c_char, room: usize) -> isize {
    // SAFETY: the arguments are those of `readlink`. The linker puts the program in `AT_EXECFN`.
    unsafe {
        let length = libc::readlinkat(libc::AT_FDCWD, path, to, room);
        if length < 0 || CStr::from_ptr(path) != OWN_FILE {
            return length;
        }
        let program = libc::getauxval(libc::AT_EXECFN) as *const c_char;
        let length = libc::strlen(program).min(room);
        to.copy_from(program, length);
        length as isize
    }
}
