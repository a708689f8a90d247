//! The runtime records that 0.x writes for kernels which bypass SYCL.

use crate::{LAST_RELEASE, compare_old};
use harness::prelude::*;

const PYTORCH: &[u32] = &[view::KERNEL, view::FILL, view::EXTERNAL, view::RUNTIME_API];

fn hybrids(records: &Records) -> Vec<&harness::client::Call> {
    records.calls().into_iter().filter(|call| call.group == group::HYBRID).collect()
}

#[test]
fn a_direct_launch_gets_a_runtime_record_with_its_external_ids() {
    for launch in [Launch::Plain, Launch::Cooperative] {
        compare_old(|p| {
            let gpu = Gpu::open();
            let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Triton"));
            p.push_external_id(2, 20);
            let mut records = p.trace(PYTORCH, || {
                p.filter_runtime_class(1, class::GPU_OPERATIONS, group::ALL);
                list.launch_by(launch, kernel, [1; 3]);
                list.wait();
            });
            let [Record::External(id), Record::Call(call), Record::Operation(kernel)] =
                &mut records.0[..]
            else {
                panic!("{records:?}")
            };
            assert_eq!(p.api_name(call.group, call.api), Ok("zeCommandListAppendLaunchKernel"));
            assert_eq!((call.kind, call.group), (view::RUNTIME_API, group::HYBRID));
            assert_eq!([id.correlation, call.correlation], [kernel.correlation; 2]);
            assert!(!p.is_ours() || call.result == 0);
            // Intel's is uninitialised.
            call.result = 0;
            p.note_records(&records);
        });
    }
}

#[test]
fn only_a_kernel_without_an_api_record_gets_one() {
    compare_old(|p| {
        let gpu = Gpu::open();
        let (list, kernel, memory) =
            (gpu.immediate_list(), gpu.kernel("Triton"), gpu.device_memory(8));
        let count = |views: &[u32], driver_class| {
            let records = p.trace(views, || {
                p.filter_driver_class(1, driver_class, group::ALL);
                list.launch(kernel);
                list.fill(memory, &[0]);
                list.wait();
            });
            hybrids(&records).len()
        };
        let with_driver = [PYTORCH, &[view::DRIVER_API]].concat();
        assert_eq!(count(&[view::KERNEL, view::EXTERNAL], class::ALL), 0);
        assert_eq!(count(&[view::FILL, view::RUNTIME_API], class::ALL), 0);
        assert_eq!(count(PYTORCH, class::ALL), 1);
        assert_eq!(count(&with_driver, class::HOST_SYNCHRONIZATION), 1);
        assert_eq!(count(&with_driver, class::ALL), 0);
    });
}

#[test]
fn the_record_belongs_to_the_launch_and_not_to_the_wait() {
    compare_old(|p| {
        let gpu = Gpu::open();
        let (queue, kernel) = (gpu.queue(), gpu.kernel("Triton"));
        let records = p.trace(PYTORCH, || {
            p.push_external_id(2, 1);
            let list = gpu.closed_list(|list| list.launch(kernel));
            p.push_external_id(2, 2);
            queue.run(list);
        });
        let operators: Vec<_> = records.externals().iter().map(|external| external.id).collect();
        assert_eq!((records.operations().len(), hybrids(&records).len()), (1, 1));
        assert_eq!(operators, p.either(Difference::HybridAtAppend, [1], [2]));
    });
}

#[test]
fn a_new_client_that_takes_over_gets_none() {
    case().old(LAST_RELEASE).ours(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Triton"));
        p.start(PYTORCH);
        // Any kernel's record would be of the new size, which this client does not read.
        let gate = gpu.gate();
        assert_eq!(buffers::install(Pti::open(host::LIBRARY)), code::SUCCESS);
        list.after(gate).launch(kernel);
        assert_eq!(p.take().0, []);
        p.start(PYTORCH);
        list.launch(kernel);
        assert_eq!(hybrids(&p.take()).len(), 1);
    });
}
