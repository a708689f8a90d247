//! An application that we did not write, on SYCL 2026.2.

use crate::samples::lines_of;
use anyhow::Result;
use workbench::runtimes::{Adapter, Runtime, dpnp_python};
use workbench::{Driver, Program, Pti, Setup};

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
assert total == (numbers * numbers + 1).sum()
assert (ordered == numpy.sort(numbers * numbers + 1)).all()
";

#[test]
fn elementwise_work_a_sum_and_a_sort_give_the_same_records() -> Result<()> {
    let profiler = Program::new("profiler.so").source("tests/runtime/programs/profiler.c");
    let profiler = profiler.flag("-shared").flag("-fPIC").link_pti().build()?;
    for adapter in [Adapter::V1, Adapter::V2] {
        let run = |pti| {
            let mut python =
                Runtime::Dpnp.command(Setup::new(pti, Driver::Software), dpnp_python()?)?;
            anyhow::Ok(lines_of(
                python.envs(adapter.variables()).args(["-c", SCRIPT]).arg(&profiler),
            ))
        };
        let ours = run(Pti::Ours)?;
        let kernels: Vec<_> = ours.iter().filter(|line| line.starts_with("Kernel: ")).collect();
        for work in ["multiply", "add", "reduction", "sort"] {
            assert!(kernels.iter().any(|kernel| kernel.contains(work)), "no {work}: {kernels:#?}");
        }
        for kernel in kernels {
            let is_joined =
                kernel.contains(", Queue: ") && kernel.contains(", Call: urEnqueueKernel");
            assert!(is_joined, "{kernel}");
        }
        assert_eq!(ours, run(Pti::Intel)?, "with {adapter:?}");
    }
    Ok(())
}
