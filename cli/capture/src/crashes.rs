//! The names of the ways in which a process crashes, on whichever system it ran.

/// Names the crash that [`End::signal`](crate::End::signal) stands for. Any other signal only tells
/// a process to end.
pub fn crash_name(signal: u32) -> Option<String> {
    let name = match signal {
        4 => "SIGILL",
        5 => "SIGTRAP",
        6 => "SIGABRT",
        7 => "SIGBUS",
        8 => "SIGFPE",
        11 => "SIGSEGV",
        31 => "SIGSYS",
        ..=64 => return None,
        code => return exception_name(code).or(Some(format!("exception {code:#010X}"))),
    };
    Some(name.into())
}

/// Names the code of an exception on Windows, which is also the exit status of a process that it ends.
pub fn exception_name(code: u32) -> Option<String> {
    const CONTROL_C_EXIT: u32 = 0xC000_013A;
    let name = match code {
        0x8000_0003 => "breakpoint",
        0xC000_0005 => "access violation",
        0xC000_0006 => "in-page error",
        0xC000_001D => "illegal instruction",
        0xC000_0094 => "division by zero",
        0xC000_00FD => "stack overflow",
        0xC000_0135 => "missing DLL",
        0xC000_0139 => "missing function in a DLL",
        0xC000_0374 => "heap corruption",
        0xC000_0409 => "abort or failed check",
        0xE06D_7363 => "C++ exception",
        0xC000_0000..=0xC0FF_FFFF if code != CONTROL_C_EXIT => "exception",
        _ => return None,
    };
    Some(format!("{name} {code:#010X}"))
}
