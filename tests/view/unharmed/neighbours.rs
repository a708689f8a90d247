//! Other tracers in the same process.

use super::checked_work;
use harness::prelude::*;
use std::ffi::c_void;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

static LAUNCHES_SEEN: AtomicUsize = AtomicUsize::new(0);

/// Starts a tracer that counts launches.
fn start_other_tracer() {
    extern "C" fn count(
        _: *mut ze_command_list_append_launch_kernel_params_t,
        _: ze_result_t,
        _: *mut c_void,
        _: *mut *mut c_void,
    ) {
        LAUNCHES_SEEN.fetch_add(1, SeqCst);
    }
    let desc = zel_tracer_desc_t {
        stype: ZEL_STRUCTURE_TYPE_TRACER_DESC,
        pUserData: std::ptr::dangling_mut(),
        ..Default::default()
    };
    ze_ok!(zelEnableTracingLayer());
    let tracer = ze_get!(zelTracerCreate(&desc));
    let mut callbacks = zel_core_callbacks_t::default();
    callbacks.CommandList.pfnAppendLaunchKernelCb = Some(count);
    ze_ok!(zelTracerSetEpilogues(tracer, &mut callbacks));
    ze_ok!(zelTracerSetEnabled(tracer, 1));
}

#[test]
fn another_tracer_misses_nothing_and_neither_do_we() {
    for other_is_first in [false, true] {
        ours(|p| {
            let gpu = Gpu::open();
            if other_is_first {
                start_other_tracer();
            }
            p.begin();
            if !other_is_first {
                start_other_tracer();
            }
            checked_work(gpu);
            p.verify(4);
            // Repeated disables must not switch off the layer that the other still uses.
            (0..3).for_each(|_| p.disable_all(view::OPERATIONS));
            checked_work(gpu);
            assert_eq!(LAUNCHES_SEEN.load(SeqCst), 4);
        });
    }
}

/// A Python wheel holds the library under three names, as three files.
#[test]
fn a_second_copy_of_the_library() {
    let copy_library = |command: &mut std::process::Command| {
        let copy = workbench::output_dir("second-copy").unwrap().join("libpti_view.so");
        std::fs::copy(workbench::built::library_dir().unwrap().join("libpti_view.so"), &copy)
            .unwrap();
        command.env("SECOND_COPY", copy);
    };
    case().prepare(copy_library).ours(|p| {
        let gpu = Gpu::open();
        p.begin();
        let second = Pti::open(std::env::var_os("SECOND_COPY").unwrap());
        second.set_clock(Some(host::raw_clock));
        second.start(view::OPERATIONS);
        for _ in 0..3 {
            checked_work(gpu);
            p.device().wait_idle();
            // Both deliver through the same callbacks, and neither buffer fills up.
            let truth = harness::truth::operations(p.device().take_ground_truth());
            for pti in [**p, second] {
                harness::truth::check(&pti.take(), &truth, Timing::Enclosing);
            }
        }
        second.disable_all(view::OPERATIONS);
        checked_work(gpu);
        p.verify(4);
    });
}
