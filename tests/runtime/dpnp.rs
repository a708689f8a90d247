//! An application that we did not write, on SYCL 2026.2.

use crate::samples::lines_of;
use anyhow::Result;
use emulated_gpu_control::settings;
use std::{path::PathBuf, time::Duration};
use workbench::runtimes::{Adapter, Runtime, dpnp_python};
use workbench::{Driver, Emulated, Program, Pti, Setup};

const SCRIPT: &str = "
import ctypes, sys
profiler = ctypes.CDLL(sys.argv[1])
import dpnp, numpy
numbers = numpy.random.default_rng(1).integers(0, 1000, 4096, dtype='i4')
profiler.start()
x = dpnp.asarray(numbers)
y = x * x + 1
total, ordered = int(dpnp.sum(y)), dpnp.asnumpy(dpnp.sort(y))
x.sycl_queue.wait()
profiler.stop()
";

const CHECK_RESULTS: &str = "
assert total == (numbers * numbers + 1).sum()
assert (ordered == numpy.sort(numbers * numbers + 1)).all()
";

/// Prints how many kernels the emulated GPU ran: operations whose kind is 0.
const COUNT_KERNELS: &str = "
operation, kinds = (ctypes.c_uint32 * 16)(), []
take = ctypes.CDLL(None).emulatedGpuTakeOperation
take.restype = ctypes.c_bool
while take(operation):
    kinds.append(operation[0])
print('Ran:', kinds.count(0))
";

fn profiler() -> Result<PathBuf> {
    let profiler = Program::new("profiler.so").source("tests/runtime/programs/profiler.c");
    profiler.flag("-shared").flag("-fPIC").link_pti().build()
}

#[track_caller]
fn assert_joined_to_calls(kernels: &[&str]) {
    for work in ["multiply", "add", "reduction", "sort"] {
        assert!(kernels.iter().any(|kernel| kernel.contains(work)), "no {work}: {kernels:#?}");
    }
    for kernel in kernels {
        let is_joined = kernel.contains(", Queue: ") && kernel.contains(", Call: urEnqueueKernel");
        assert!(is_joined, "{kernel}");
    }
}

fn kernels<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    lines.filter(|line| line.starts_with("Kernel: ")).collect()
}

#[test]
fn elementwise_work_a_sum_and_a_sort_give_the_same_records() -> Result<()> {
    let (profiler, script) = (profiler()?, [SCRIPT, CHECK_RESULTS].concat());
    for adapter in [Adapter::V1, Adapter::V2] {
        let run = |pti| {
            let mut python =
                Runtime::Sycl2026.command(Setup::new(pti, Driver::Software), dpnp_python()?)?;
            anyhow::Ok(lines_of(
                python.envs(adapter.variables()).args(["-c", &script]).arg(&profiler),
            ))
        };
        let ours = run(Pti::Ours)?;
        assert_joined_to_calls(&kernels(ours.iter().map(String::as_str)));
        assert_eq!(ours, run(Pti::Intel)?, "with {adapter:?}");
    }
    Ok(())
}

#[test]
fn calls_that_another_subscriber_draws_to_the_debug_stream_are_recorded() -> Result<()> {
    let tool = Program::new("debug_subscriber.so").source("tests/runtime/programs/subscriber.c");
    let tool = tool.flag("-DSTREAM=\"ur.call.debug\"").flag("-shared").flag("-fPIC");
    let tool = tool.flag(workbench::packages::xpti()?.join("libxptifw.so")).build()?;
    let setup = Setup::new(Pti::Ours, Driver::Software);
    let mut python = Runtime::Sycl2026.command(setup, dpnp_python()?)?;
    let lines =
        lines_of(python.env("XPTI_SUBSCRIBERS", tool).args(["-c", SCRIPT]).arg(profiler()?));
    assert_joined_to_calls(&kernels(lines.iter().map(String::as_str)));
    Ok(())
}

/// Without them all would still be recorded, but more slowly.
#[test]
fn the_runtimes_entries_for_xpti_are_found() -> Result<()> {
    let setup = Setup::new(Pti::Ours, Driver::Software);
    let mut python = Runtime::Sycl2026.command(setup, dpnp_python()?)?;
    python.env("PTILOG_LEVEL", "info").args(["-c", SCRIPT]).arg(profiler()?);
    let outcome = harness::run(&mut python, Duration::from_secs(300));
    assert!(outcome.stderr.contains("entries for XPTI are at Some"), "{outcome}");
    Ok(())
}

#[test]
fn on_intels_driver_each_kernel_has_a_record_of_its_length() -> Result<()> {
    const KERNEL_NS: u64 = 20_000;
    let (profiler, script) = (profiler()?, [SCRIPT, COUNT_KERNELS].concat());
    for product in Emulated::ALL {
        for adapter in [Adapter::V1, Adapter::V2] {
            let setup = Setup::new(Pti::Ours, Driver::Emulated(product));
            let mut python = Runtime::Sycl2026.command(setup, dpnp_python()?)?;
            python.envs(adapter.variables()).args(["-c", &script]).arg(&profiler);
            python.env(settings::GROUND_TRUTH, "1").env(settings::KERNEL_NS, KERNEL_NS.to_string());
            let outcome = harness::run(&mut python, Duration::from_secs(600));
            let context = format!("on {product:?} with {adapter:?}: {outcome}");
            assert!(outcome.end == harness::End::Success && outcome.stderr.is_empty(), "{context}");
            let kernels = kernels(outcome.stdout.lines());
            assert_joined_to_calls(&kernels);
            assert!(outcome.stdout.ends_with(&format!("Ran: {}\n", kernels.len())), "{context}");
            for kernel in kernels {
                let (_, length) = kernel.rsplit_once("Duration: ").expect("it has one");
                let length: u64 = length.trim_end_matches(" ns").parse()?;
                assert!(length.abs_diff(KERNEL_NS) < 1000, "{kernel}, {context}");
            }
        }
    }
    Ok(())
}
