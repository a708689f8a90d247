//! Functions that the program gets from the driver by name.

use harness::prelude::*;
use std::ffi::{CStr, c_void};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

/// One of the loader's functions with which the library copies a graph.
const MAKES_COPIES: &str = "zeGraphInstantiateExt";

/// Calls the function of that name with up to nine integers or pointers, and expects success.
fn by_name(gpu: Gpu, name: &'static CStr) -> impl Fn(&[usize]) {
    type Call = extern "C" fn(usize, usize, usize, usize, usize, usize, usize, usize, usize) -> u32;
    let address: *mut c_void =
        ze_get!(zeDriverGetExtensionFunctionAddress(gpu.driver(), name.as_ptr()));
    // SAFETY: the caller removes the arguments, so a function may be given more than it takes.
    let function: Call = unsafe { std::mem::transmute(address) };
    move |given| {
        let [a, b, c, d, e, f, g, h, i] = std::array::from_fn(|n| *given.get(n).unwrap_or(&0));
        assert_eq!(function(a, b, c, d, e, f, g, h, i), ZE_RESULT_SUCCESS, "{name:?}");
    }
}

/// The handle that `call` writes to the address that it is given.
fn made(call: impl FnOnce(usize)) -> usize {
    let mut handle = 0;
    call((&raw mut handle).expose_provenance());
    handle
}

/// Looks the functions up at once. The result builds a graph of two kernels and replays it thrice.
fn exp_graph(gpu: Gpu) -> impl Fn() {
    let [create, begin, end, instantiate, append, destroy_executable, destroy] = [
        c"zeGraphCreateExp",
        c"zeCommandListBeginCaptureIntoGraphExp",
        c"zeCommandListEndGraphCaptureExp",
        c"zeCommandListInstantiateGraphExp",
        c"zeCommandListAppendGraphExp",
        c"zeExecutableGraphDestroyExp",
        c"zeGraphDestroyExp",
    ]
    .map(|name| by_name(gpu, name));
    let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
    move || {
        let handle = list.raw() as usize;
        let graph = made(|out| create(&[gpu.context.handle(), out]));
        begin(&[handle, graph]);
        (0..2).for_each(|_| list.launch(kernel));
        assert_eq!(made(|out| end(&[handle, out])), graph);
        let executable = made(|out| instantiate(&[graph, out]));
        for _ in 0..3 {
            append(&[handle, executable]);
            list.wait();
        }
        destroy_executable(&[executable]);
        destroy(&[graph]);
    }
}

#[test]
fn a_graph_made_with_the_exp_calls_gives_its_kernels() {
    for layer in ["0", "1"] {
        case().env("ZE_ENABLE_TRACING_LAYER", layer).ours(|p| {
            harness::require_function(MAKES_COPIES);
            p.begin();
            exp_graph(Gpu::open())();
            p.verify(6);
        });
    }
}

#[test]
fn functions_looked_up_while_no_view_is_on_serve_every_later_profile() {
    ours(|p| {
        harness::require_function(MAKES_COPIES);
        p.start(&[]);
        let work = exp_graph(Gpu::open());
        for _ in 0..2 {
            work();
            p.begin();
            work();
            p.disable_all(view::OPERATIONS);
            p.verify(6);
        }
    });
}

#[test]
fn a_function_that_was_looked_up_first_and_is_kept_in_a_variable_is_seen() {
    static REPLAY: AtomicUsize = AtomicUsize::new(0);
    crate::devices::on(crate::devices::each_device(), |p| {
        let (gpu, name) = (Gpu::open(), c"zeCommandListAppendGraphExp");
        let address: *mut c_void =
            ze_get!(zeDriverGetExtensionFunctionAddress(gpu.driver(), name.as_ptr()));
        REPLAY.store(address.expose_provenance(), SeqCst);
        p.begin();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        let graph = list.capture(|| (0..2).for_each(|_| list.launch(kernel))).instantiate();
        // SAFETY: the function takes six integers or pointers.
        let replay: extern "C" fn(usize, usize, usize, usize, usize, usize) -> u32 =
            unsafe { std::mem::transmute(REPLAY.load(SeqCst)) };
        assert_eq!(replay(list.raw().addr(), graph.raw().addr(), 0, 0, 0, 0), ZE_RESULT_SUCCESS);
        list.wait();
        p.verify(2);
    });
}

#[test]
fn each_call_has_one_record_under_its_standard_name() {
    ours(|p| {
        p.start(&[]);
        let gpu = Gpu::open();
        let (work, list) = (exp_graph(gpu), gpu.immediate_list());
        let is_immediate = by_name(gpu, c"zeCommandListIsImmediate");
        let records = p.trace(&[view::DRIVER_API], || {
            assert_eq!(made(|out| is_immediate(&[list.raw() as usize, out])), 1);
            work();
        });
        let name = |id| p.api_name(group::LEVEL_ZERO, id).unwrap();
        let mut names: Vec<_> = records.calls().iter().map(|call| name(call.api)).collect();
        names.retain(|name| !name.contains("Launch") && !name.contains("Synchronize"));
        let replay = "zeCommandListAppendGraphExt";
        let expected = [
            "zeCommandListIsImmediate",
            "zeGraphCreateExt",
            "zeCommandListBeginCaptureIntoGraphExt",
            "zeCommandListEndGraphCaptureExt",
            "zeGraphInstantiateExt",
            replay,
            replay,
            replay,
            "zeExecutableGraphDestroyExt",
            "zeGraphDestroyExt",
        ];
        assert_eq!(names, expected);
    });
}

/// Only Intel's driver has these.
#[cfg(feature = "all-suites")]
#[test]
fn the_drivers_own_copy_and_fill_give_records() {
    crate::devices::on(crate::devices::each_emulated_gpu(), |p| {
        p.begin();
        let gpu = Gpu::open();
        let (list, done) = (gpu.immediate_list(), gpu.event(EventKind::Plain));
        let (near, far, pattern) = (gpu.device_memory(4096), gpu.host_memory(4096), &7u8);
        let [handle, from, to] = [list.raw().addr(), near.raw().addr(), far.raw().addr()];
        let pattern = std::ptr::from_ref(pattern).expose_provenance();
        by_name(gpu, c"zexCommandListAppendMemoryFillWithParameters")(&[
            handle, from, pattern, 1, 4096,
        ]);
        by_name(gpu, c"zexCommandListAppendMemoryCopyWithParameters")(&[
            handle,
            to,
            from,
            4096,
            0,
            0,
            0,
            done.handle(),
        ]);
        done.wait();
        assert_eq!(far.read(), [7; 4096]);
        p.verify(2);
    });
}

#[cfg(feature = "all-suites")]
#[test]
fn the_drivers_own_launch_is_counted_for_each_execution() {
    crate::devices::on(crate::devices::each_emulated_gpu(), |p| {
        p.begin();
        let gpu = Gpu::open();
        let (list, queue, kernel) = (gpu.mutable_list(), gpu.queue(), gpu.kernel("Square"));
        let (handle, unnamed, group_count) = (list.raw().addr(), [0usize; 3], [1u32; 3]);
        let get_variable = by_name(gpu, c"zexCommandListGetVariable");
        let variable =
            made(|out| get_variable(&[handle, unnamed.as_ptr().expose_provenance(), out]));
        by_name(gpu, c"zexCommandListAppendVariableLaunchKernel")(&[
            handle,
            kernel.raw().addr(),
            variable,
        ]);
        by_name(gpu, c"zexVariableSetValue")(&[
            variable,
            0,
            12,
            group_count.as_ptr().expose_provenance(),
        ]);
        list.close();
        (0..2).for_each(|_| queue.run(list));
        p.verify_or_lost(2, loss::UNSUPPORTED_OPERATION);
    });
}
