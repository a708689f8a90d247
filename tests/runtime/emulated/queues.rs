//! Kernels and transfers that go straight to a queue.

use super::calls::{KERNEL, Queue};
use super::{KERNEL_NS, assert_flat, begin, cases, on_each_sycl, run, stop};
use crate::sycl::verify;
use workbench::runtimes::{Adapter, Runtime};

const LAUNCHES: usize = 100;

/// The runtime signals a Level Zero event again as soon as its `sycl::event` is dropped.
fn kernels_have_their_own_times(has_profiling: bool) {
    on_each_sycl(|p| {
        let queues = [true, false].map(|is_in_order| Queue::new(is_in_order, has_profiling));
        let kernel = queues[0].kernel();
        begin(p);
        for (queue, keeps_events) in queues.into_iter().flat_map(|q| [(q, false), (q, true)]) {
            let launches = (0..LAUNCHES).map(|_| queue.launch(&kernel, None));
            let events: Vec<_> = launches.filter(|_| keeps_events).collect();
            queue.wait();
            drop(events);
            assert_eq!(verify(p, LAUNCHES).names(), [KERNEL; LAUNCHES]);
        }
    });
}

#[test]
fn kernels_have_their_own_times_on_a_plain_queue() {
    kernels_have_their_own_times(false);
}

#[test]
fn kernels_have_their_own_times_on_a_profiling_queue() {
    kernels_have_their_own_times(true);
}

#[test]
fn the_program_reads_its_kernels_times_during_the_profile_and_after_it() {
    on_each_sycl(|p| {
        let queues = [true, false].map(|is_in_order| Queue::new(is_in_order, true));
        let kernel = queues[0].kernel();
        let launch = || {
            let events = queues.map(|queue| [(); 20].map(|()| queue.launch(&kernel, None)));
            queues.into_iter().for_each(Queue::wait);
            Vec::from_iter(events.into_iter().flatten())
        };
        let check = |when: &str, events: &[super::calls::Event]| {
            let lengths = Vec::from_iter(events.iter().map(|event| event.length_ns()));
            let is_right = |length: &u64| length.abs_diff(KERNEL_NS) < KERNEL_NS / 4;
            assert!(lengths.iter().all(is_right), "{when}: {lengths:?}");
        };
        check("untraced", &launch());
        begin(p);
        let (read, unread) = (launch(), launch());
        check("during the profile", &read);
        stop(p);
        p.flush();
        check("again after the stop", &read);
        check("first after the stop", &unread);
    });
}

#[test]
fn a_wait_returns_only_when_the_bytes_are_there() {
    on_each_sycl(|p| {
        for queue in [false, true].map(|has_profiling| Queue::new(true, has_profiling)) {
            let (kernel, [from, to]) = (queue.kernel(), [(); 2].map(|()| queue.host_memory(4096)));
            begin(p);
            // Long enough that a wait which returns early finds the old bytes.
            p.device().set_kernel_ns(2_000_000);
            for value in 1..=10 {
                queue.launch(&kernel, None);
                queue.fill(from, value);
                let copied = queue.copy(to, from);
                if value % 2 == 0 {
                    copied.wait()
                } else {
                    queue.wait()
                }
                assert!(to.read() == [value; 4096], "turn {value} read {}", to.read()[0]);
            }
            queue.wait();
            verify(p, 30);
            stop(p);
        }
    });
}

#[test]
fn a_layer_of_the_users_works_beside_ours() {
    let cases =
        [Runtime::Sycl, Runtime::Sycl2026].into_iter().flat_map(|it| cases(it, Adapter::V2));
    run(cases.map(|case| case.env("UR_ENABLE_LAYERS", "UR_LAYER_PARAMETER_VALIDATION")), |p| {
        let queue = Queue::in_order();
        let kernel = queue.kernel();
        begin(p);
        queue.launch(&kernel, None).wait();
        assert_ne!(verify(p, 1).operations()[0].sycl_enqueue_begin, 0);
    });
}

#[test]
fn gpu_memory_is_flat_over_many_profiles() {
    on_each_sycl(|p| {
        let queue = Queue::new(true, true);
        let kernel = queue.kernel();
        assert_flat(p, 50, 1500, || {
            begin(p);
            (0..2).for_each(|_| drop(queue.launch(&kernel, None)));
            queue.wait();
            stop(p);
            assert_eq!(p.take().operations().len(), 2);
        });
    });
}
