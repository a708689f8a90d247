//! Calls that the shared harness has no words for.

use harness::prelude::*;
use std::ffi::{CStr, c_char, c_void};
use std::ptr::{null, null_mut};

pub const ONE_GROUP: ze_group_count_t =
    ze_group_count_t { groupCountX: 1, groupCountY: 1, groupCountZ: 1 };

pub fn by_name(gpu: Gpu, name: &CStr) -> Result<*mut c_void, ze_result_t> {
    let mut address = null_mut();
    match ze!(zeDriverGetExtensionFunctionAddress(gpu.driver(), name.as_ptr(), &mut address)) {
        ZE_RESULT_SUCCESS => Ok(address),
        error => Err(error),
    }
}

/// Calls a function that the driver hands out by name.
#[macro_export]
macro_rules! ze_named {
    ($gpu:expr, $function:ident($($argument:expr),*)) => {{
        let name = std::ffi::CString::new(stringify!($function)).unwrap();
        let address = $crate::calls::by_name($gpu, &name).unwrap();
        // SAFETY: the test passes the function's own arguments.
        #[allow(clippy::macro_metavars_in_unsafe)]
        unsafe {
            let function: unsafe extern "C" fn($($crate::ze_named!(@infer $argument)),*) -> ze_result_t =
                std::mem::transmute(address);
            function($($argument),*)
        }
    }};
    (@infer $argument:expr) => { _ };
}

pub fn update<T>(list: List, change: &T) -> ze_result_t {
    let stype = ZE_STRUCTURE_TYPE_MUTABLE_COMMANDS_EXP_DESC;
    let next = std::ptr::from_ref(change).cast();
    let desc = ze_mutable_commands_exp_desc_t { stype, pNext: next, flags: 0 };
    ze!(zeCommandListUpdateMutableCommandsExp(list.raw(), &desc))
}

/// Captures five launches, whose group counts number them. The second and the fourth are on a fork.
pub fn forked_graph(gpu: Gpu, main: List, kernel: Kernel, kind: EventKind) -> Graph {
    let (side, fork, join) = (gpu.immediate_list(), gpu.event(kind), gpu.event(kind));
    let steps =
        [main.signalling(fork), side.after(fork), main, side.signalling(join), main.after(join)];
    main.capture(|| {
        for (number, list) in (1..).zip(steps) {
            list.launch_by(Launch::Plain, kernel, [number, 1, 1]);
        }
    })
}

/// What a visit did, as text that is the same in every process.
#[derive(Default)]
pub struct Visited {
    pub lines: Vec<String>,
    /// The kernels that the concrete visitor saw.
    pub kernels: Vec<ze_kernel_handle_t>,
    /// The hook gives this event to each command that has none.
    pub new_signal: Option<Event>,
}

fn name_of<T>(handle: *mut T) -> String {
    handle_names().remove(&(handle as usize)).unwrap_or("none".into())
}

unsafe extern "C" fn before(
    name: *const c_char,
    visited: *mut c_void,
    count: *mut u32,
    _: *mut *mut ze_event_handle_t,
    signal: *mut ze_event_handle_t,
) {
    // SAFETY: the driver passes valid pointers, and the user data of `visit`.
    let (name, visited, count, signal) =
        unsafe { (CStr::from_ptr(name), &mut *visited.cast::<Visited>(), *count, &mut *signal) };
    visited.lines.push(format!("{name:?} after {count} signals {}", name_of(*signal)));
    if let Some(event) = visited.new_signal.filter(|_| signal.is_null()) {
        *signal = event.raw();
    }
}

extern "C" fn on_launch(
    list: ze_command_list_handle_t,
    kernel: ze_kernel_handle_t,
    groups: &ze_group_count_t,
    signal: ze_event_handle_t,
    count: u32,
    _: *mut ze_event_handle_t,
    visited: &mut Visited,
) -> ze_result_t {
    let (number, list, signal) = (groups.groupCountX, name_of(list), name_of(signal));
    visited.lines.push(format!("launch {number} on {list} after {count} signals {signal}"));
    visited.kernels.push(kernel);
    ZE_RESULT_SUCCESS
}

impl Visited {
    /// `walk` calls a visit function. With `concrete`, a visitor of that name takes the launches.
    pub fn visit(
        &mut self,
        target: Option<List>,
        concrete: Option<&CStr>,
        walk: impl FnOnce(*const ze_visit_ext_desc_t) -> ze_result_t,
    ) -> ze_result_t {
        let visitor = concrete.map(|name| ze_concrete_visitor_ext_desc_t {
            stype: ZEX_STRUCTURE_TYPE_CONCRETE_VISITOR_EXT_DESC,
            pNext: null(),
            fname: name.as_ptr(),
            callback: on_launch as *mut c_void,
        });
        walk(&ze_visit_ext_desc_t {
            stype: ZEX_STRUCTURE_TYPE_VISIT_EXT_DESC,
            pNext: visitor.as_ref().map_or(null(), |visitor| std::ptr::from_ref(visitor).cast()),
            userData: std::ptr::from_mut(self).cast(),
            reappendTargetCmdList: target.map_or(null_mut(), List::raw),
            beforeDefaultOpClb: Some(before),
            defaultOp: target
                .map_or(ZE_VISIT_EXT_DEFAULT_OP_IGNORE, |_| ZE_VISIT_EXT_DEFAULT_OP_REAPPEND),
            afterDefaultOpClb: None,
        })
    }
}

pub const LAUNCH: Option<&CStr> = Some(c"zeCommandListAppendLaunchKernel");
