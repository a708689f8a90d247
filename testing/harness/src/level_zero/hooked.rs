//! Whether a tool stands between the program and the driver.

use crate::{ze_get, ze_ok};
use level_zero::Gpu;
use level_zero_sys::*;
use std::ffi::{CStr, c_void};
use std::ptr::{null, null_mut};

fn is_layer_on() -> bool {
    ze_get!(zelGetTracingLayerState())
}

pub trait IsHooked {
    /// Whether calls pass the tracing layer or the PTI library. It destroys a graph, and looks at
    /// the stack of the callback that the driver makes for that. The library watches that call even
    /// at rest, unless `PTIX_WATCH` is off.
    fn is_hooked(&self) -> bool;
}

impl IsHooked for Gpu {
    fn is_hooked(&self) -> bool {
        unsafe extern "C" fn look(found: *mut c_void) {
            let mut frames = [null_mut(); 64];
            // SAFETY: each output has its room, and `found` is the flag below.
            unsafe {
                let depth = libc::backtrace(frames.as_mut_ptr(), frames.len() as _) as usize;
                *found.cast() = frames[..depth].iter().any(|&frame| {
                    let mut info: libc::Dl_info = std::mem::zeroed();
                    libc::dladdr(frame, &mut info) != 0
                        && CStr::from_ptr(info.dli_fname).to_string_lossy().contains("libpti_view")
                });
            }
        }
        let mut found = false;
        let graph: ze_graph_handle_t = ze_get!(zeGraphCreateExt(self.context.raw(), null()));
        ze_ok!(zeGraphSetDestructionCallbackExt(
            graph,
            Some(look),
            (&raw mut found).cast(),
            null()
        ));
        ze_ok!(zeGraphDestroyExt(graph));
        found || is_layer_on()
    }
}
