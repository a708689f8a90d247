//! The modules that are in the process, and those that come later.

use crate::panics::{guarded, lock};
use pti_os::{Image, Module};
use std::sync::Mutex;
use std::{mem, slice};
use windows_sys::Win32::Foundation::{HMODULE, NTSTATUS, UNICODE_STRING};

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
type Visit = fn(&str, &Image);

/// The addresses of the modules that were seen before their imports were bound.
static UNBOUND: Mutex<Vec<(usize, Visit)>> = Mutex::new(Vec::new());

/// Has `visit` called for each module, now or as it is loaded, and says whether that has worked. The
/// caller must hold the loader's lock, as a DLL's constructor does.
///
/// Microsoft's manual says that the notification comes "before dynamic linking takes place". Current
/// Windows is believed to send it after a module's imports are bound, and before the module starts.
/// If it does come earlier, the visit is left to [`visit_newly_bound`].
pub fn follow(visit: Visit) -> bool {
    unsafe extern "system" fn notified(reason: u32, notification: &Notification, visit: usize) {
        if reason == LDR_DLL_NOTIFICATION_REASON_LOADED {
            let Notification { name, module, .. } = *notification;
            // SAFETY: the module is loaded, its name is that long, and the context is the function.
            guarded(|| unsafe {
                let name = slice::from_raw_parts(name.Buffer, usize::from(name.Length) / 2);
                let (name, visit) =
                    (String::from_utf16_lossy(name), mem::transmute::<usize, Visit>(visit));
                visit_if_bound(module as usize, &name, Image::at(module), visit);
            });
        }
    }
    Module::all().for_each(|module| visit_loaded(&module, visit));
    // SAFETY: the agent is never unloaded.
    unsafe { LdrRegisterDllNotification(0, notified, visit as usize, &mut 0) >= 0 }
}

/// Makes the visits that were put off. `GetProcAddress` calls this, as the way into a new DLL.
pub fn visit_newly_bound() {
    let unbound = mem::take(&mut *lock(&UNBOUND));
    for (address, visit) in unbound {
        Module::at(address).inspect(|module| visit_loaded(module, visit));
    }
}

fn visit_loaded(module: &Module, visit: Visit) {
    visit_if_bound(module.address(), &name_of(module.address() as _), module.image(), visit);
}

fn visit_if_bound(address: usize, name: &str, image: Option<Image>, visit: Visit) {
    match image {
        Some(image) if image.is_bound() => visit(name, &image),
        Some(_) => lock(&UNBOUND).push((address, visit)),
        None => {}
    }
}

/// The file name of a loaded DLL. It is empty for the program.
pub fn name_of(module: HMODULE) -> String {
    let path = pti_os::library_at(module as usize).unwrap_or_default();
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

/// Whether a file name is that of a DLL and starts with one of these, in any case.
pub fn is_dll_named(name: &[u8], prefixes: &[&str]) -> bool {
    let is = |part: Option<&[u8]>, text: &str| {
        part.is_some_and(|it| it.eq_ignore_ascii_case(text.as_bytes()))
    };
    is(name.last_chunk::<4>().map(|end| &end[..]), ".dll")
        && prefixes.iter().any(|prefix| is(name.get(..prefix.len()), prefix))
}
