//! The modules that are in the process, and those that come later.

use super::image::Image;
use crate::panics::guarded;
use std::ffi::c_void;
use std::{mem, ptr};
use windows_sys::Win32::Foundation::{HMODULE, NTSTATUS};
use windows_sys::Win32::System::ProcessStatus::K32EnumProcessModules;
use windows_sys::Win32::System::Threading::GetCurrentProcess;

const LDR_DLL_NOTIFICATION_REASON_LOADED: u32 = 1;

/// The start of `LDR_DLL_LOADED_NOTIFICATION_DATA`.
#[repr(C)]
struct Notification {
    _flags: u32,
    _names: [*const c_void; 2],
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

/// Has `visit` called for each module, now or as it is loaded, and says whether that has worked. The
/// caller must hold the loader's lock, as a DLL's constructor does.
///
/// Since Windows 8, the notification comes after a module's imports are bound, and before it starts.
pub fn follow(visit: fn(Image)) -> bool {
    unsafe extern "system" fn notified(reason: u32, notification: &Notification, visit: usize) {
        if reason == LDR_DLL_NOTIFICATION_REASON_LOADED {
            // SAFETY: the module is loaded, and the context is the function.
            guarded(|| unsafe {
                Image::at(notification.module).map(mem::transmute::<usize, fn(Image)>(visit))
            });
        }
    }
    // SAFETY: the agent is never unloaded, and no other module is while the lock is held.
    unsafe {
        loaded().into_iter().filter_map(|module| Image::at(module)).for_each(visit);
        LdrRegisterDllNotification(0, notified, visit as usize, &mut 0) >= 0
    }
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
