//! Whether a tool stands between the program and the driver.

use crate::{host, ze_get, ze_ok};
use level_zero::Gpu;
use level_zero_sys::*;
use std::ffi::c_void;
use std::ptr::null;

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
            // SAFETY: `found` is the flag below.
            unsafe { *found.cast() = host::is_inside_library() };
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
