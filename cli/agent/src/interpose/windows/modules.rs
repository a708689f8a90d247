//! The modules that are in the process, and those that come later.

use super::image::Image;
use crate::panics::guarded;
use std::{mem, ptr, slice};
use windows_sys::Win32::Foundation::{HMODULE, NTSTATUS, UNICODE_STRING};
use windows_sys::Win32::System::ProcessStatus::K32EnumProcessModules;
use windows_sys::Win32::System::Threading::GetCurrentProcess;

const LDR_DLL_NOTIFICATION_REASON_LOADED: u32 = 1;

/// The start of `LDR_DLL_LOADED_NOTIFICATION_DATA`.
#[repr(C)]
struct Notification<'a> {
    _flags: u32,
    _path: *const UNICODE_STRING,
    name: &'a UNICODE_STRING,
    module: HMODULE,
}

#[link(name = "ntdll", kind = "raw-dylib")]
unsafe extern "system" {
    fn LdrRegisterDllNotification(
        flags: u32,
        callback: unsafe extern "system" fn(u32, &Notification, usize),
        context: usize,
        cookie: &mut usize,
    ) -> NTSTATUS;
}

/// It gets the file name of a module, and the module.
type Visit = fn(&str, Image);

/// Has `visit` called for each module, now or as it is loaded, and says whether that has worked. The
/// caller must hold the loader's lock, as a DLL's constructor does.
///
/// Since Windows 8, the notification comes after a module's imports are bound, and before it starts.
pub fn follow(visit: Visit) -> bool {
    unsafe extern "system" fn notified(reason: u32, notification: &Notification, visit: usize) {
        if reason == LDR_DLL_NOTIFICATION_REASON_LOADED {
            let Notification { name, module, .. } = *notification;
            // SAFETY: the module is loaded, its name is that long, and the context is the function.
            guarded(|| unsafe {
                let name = slice::from_raw_parts(name.Buffer, usize::from(name.Length) / 2);
                let visit = mem::transmute::<usize, Visit>(visit);
                Image::at(module).map(|image| visit(&String::from_utf16_lossy(name), image))
            });
        }
    }
    // SAFETY: the agent is never unloaded, and no other module is while the lock is held.
    unsafe {
        for module in loaded() {
            Image::at(module).into_iter().for_each(|image| visit(&name_of(module), image));
        }
        LdrRegisterDllNotification(0, notified, visit as usize, &mut 0) >= 0
    }
}

/// The file name of a loaded DLL. It is empty for the program.
pub fn name_of(module: HMODULE) -> String {
    let path = pti_os::library_at(module as usize).unwrap_or_default();
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

fn loaded() -> Vec<HMODULE> {
    let mut modules = Vec::new();
    loop {
        let (room, mut needed) = (size_of_val(&modules[..]) as u32, 0);
        // SAFETY: the list has that much room.
        unsafe {
            K32EnumProcessModules(GetCurrentProcess(), modules.as_mut_ptr(), room, &mut needed)
        };
        modules.resize(needed as usize / size_of::<HMODULE>(), ptr::null_mut());
        if needed <= room {
            return modules;
        }
    }
}
