//! Which driver calls are recorded after each sequence of filter calls.

use harness::prelude::*;

#[derive(Clone, Copy, Debug)]
enum Step {
    Api(u32, u32),
    Class(u32, u32),
    RuntimeClass(u32),
    EnableAgain,
}

const LAUNCH: u32 = 55;
const DEVICE_PROPERTIES: u32 = 9;

const STEPS: [Step; 12] = [
    Step::Api(1, LAUNCH),
    Step::Api(0, LAUNCH),
    Step::Api(7, DEVICE_PROPERTIES),
    Step::Api(1, 5000),
    Step::Class(1, class::GPU_OPERATIONS),
    Step::Class(0, class::GPU_OPERATIONS),
    Step::Class(1, class::HOST_SYNCHRONIZATION),
    Step::Class(1, 99),
    Step::Class(0, class::ALL),
    Step::Class(1, class::ALL),
    Step::RuntimeClass(class::GPU_OPERATIONS),
    Step::EnableAgain,
];

#[test]
fn every_pair_of_filter_calls() {
    compare(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        p.push_external_id(2, 20);
        for steps in STEPS.iter().flat_map(|&first| STEPS.map(|second| [first, second])) {
            p.observe(&[view::KERNEL, view::DRIVER_API, view::EXTERNAL], || {
                let results = steps.map(|step| match step {
                    Step::Api(on, id) => p.filter_driver_api(on, group::LEVEL_ZERO, id),
                    Step::Class(on, class) => p.filter_driver_class(on, class, group::ALL),
                    Step::RuntimeClass(class) => p.filter_runtime_class(1, class, group::ALL),
                    Step::EnableAgain => p.enable(view::DRIVER_API),
                });
                p.note("after", (steps, results));
                gpu.device.properties();
                list.launch(kernel);
                list.barrier();
                list.wait();
            });
        }
    });
}

#[test]
fn the_members_of_each_class() {
    for class in [class::GPU_OPERATIONS, class::HOST_SYNCHRONIZATION] {
        compare(|p| {
            let gpu = Gpu::open();
            p.observe(&[view::DRIVER_API], || {
                p.filter_driver_class(1, class, group::LEVEL_ZERO);
                let (list, queue, event) = (gpu.immediate_list(), gpu.queue(), gpu.gate());
                let (kernel, fence) = (gpu.kernel("Square"), queue.fence());
                let (to, from) = (gpu.host_memory(64), gpu.host_memory(64));
                list.launch_by(Launch::WithParameters, kernel, [1; 3]);
                list.launch_by(Launch::WithArguments([1; 3]), kernel, [1; 3]);
                list.launch_by(Launch::Cooperative, kernel, [1; 3]);
                list.copy(to, from);
                list.copy_with_parameters(to, from);
                list.copy_region(to, from, [4, 4, 1], 4);
                list.fill(to, &[1]);
                list.fill_with_parameters(to, &[1]);
                list.memory_barrier(to);
                list.execute(gpu.closed_list(|list| list.barrier()));
                list.signal_event(event);
                event.wait();
                list.wait();
                queue.execute_with_fence(&[gpu.closed_list(|list| list.launch(kernel))], fence);
                fence.wait();
                queue.wait();
                gpu.device.wait();
            });
        });
    }
}
