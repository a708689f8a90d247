//! The calls that create a process. Each brings the agent into the child.

use super::hook::Hook;
use crate::{panics::guarded, session};
use pti_trace_request::system::injection;
use std::os::windows::io::BorrowedHandle;
use windows_sys::Win32::System::Threading::{CREATE_SUSPENDED, PROCESS_INFORMATION, ResumeThread};
use windows_sys::core::BOOL;

/// Defines the wrappers. Each function has some words before its flags, and three words and its
/// output after them.
macro_rules! creators {
    ($($index:literal $name:ident $text:literal ($($before:ident)*))*) => {
        pub static HOOKS: [Hook; [$($index),*].len()] = [$(Hook::of_system($text, $name as _)),*];
        $(
            unsafe extern "system" fn $name(
                $($before: usize,)*
                flags: u32,
                environment: usize,
                folder: usize,
                startup: usize,
                child: *mut PROCESS_INFORMATION,
            ) -> BOOL {
                type Function = unsafe extern "system" fn(
                    $($before: usize,)* u32, usize, usize, usize, *mut PROCESS_INFORMATION
                ) -> BOOL;
                // SAFETY: that is its type, and these are the program's arguments. A success has
                // filled the output.
                unsafe {
                    let (create, suspended) = (HOOKS[$index].real::<Function>(), flags | CREATE_SUSPENDED);
                    let result = create($($before,)* suspended, environment, folder, startup, child);
                    if result != 0 {
                        start(&*child, flags);
                    }
                    result
                }
            }
        )*
    };
}

creators! {
    0 CreateProcessA c"CreateProcessA" (program line process thread inherits)
    1 CreateProcessW c"CreateProcessW" (program line process thread inherits)
    2 CreateProcessAsUserA c"CreateProcessAsUserA" (token program line process thread inherits)
    3 CreateProcessAsUserW c"CreateProcessAsUserW" (token program line process thread inherits)
}

/// Gives a suspended child the agent, and resumes it unless the program's flags say otherwise.
///
/// # Safety
/// The handles must be open.
unsafe fn start(child: &PROCESS_INFORMATION, flags: u32) {
    // SAFETY: the caller's duty.
    unsafe {
        let [process, thread] =
            [child.hProcess, child.hThread].map(|it| BorrowedHandle::borrow_raw(it));
        guarded(|| {
            let (agent, request) = pti_os::own_path().zip(session::request())?;
            injection::inject(process, thread, &agent, request);
            Some(())
        });
        if flags & CREATE_SUSPENDED == 0 {
            ResumeThread(child.hThread);
        }
    }
}
