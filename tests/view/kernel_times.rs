//! A record has its kernel's own times, for every kind of list and event, or is counted as lost.

use crate::devices::*;
use crate::transparent::each_event;
use harness::prelude::*;

/// The ways in which commands reach the device.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Way {
    InOrder,
    Unordered,
    Queue,
    UnorderedQueue,
    ThroughImmediate,
    Graph,
}

impl Way {
    const ALL: [Self; 6] = [
        Self::InOrder,
        Self::Unordered,
        Self::Queue,
        Self::UnorderedQueue,
        Self::ThroughImmediate,
        Self::Graph,
    ];

    pub fn can_signal(self, kind: EventKind) -> bool {
        !(kind.is_counter_based() && matches!(self, Self::Unordered | Self::UnorderedQueue))
    }

    /// Submits what `append` appends, through new lists.
    pub fn submit(self, gpu: Gpu, append: impl Fn(List)) {
        match self {
            Self::InOrder => append(gpu.immediate_list()),
            Self::Unordered => append(gpu.unordered_immediate_list()),
            Self::Queue => gpu.queue().execute(&[gpu.closed_list(append)]),
            Self::UnorderedQueue => gpu.queue().execute(&[gpu.regular_list(0).build(append)]),
            Self::ThroughImmediate => gpu.immediate_list().execute(gpu.closed_list(append)),
            Self::Graph => {
                let list = gpu.immediate_list();
                let source = list.capture(|| append(list));
                list.replay(source.instantiate());
                source.destroy();
            }
        }
    }

    /// The same with the device held. It then finishes with no wait that the library could see.
    fn run(self, p: &Probe, gpu: Gpu, append: impl Fn(List)) {
        p.device().pause();
        self.submit(gpu, append);
        p.device().resume();
        assert!(p.device().wait_idle());
    }
}

/// Runs `body` for each way and each event that it can signal, made before tracing and after.
fn for_each_pair(body: impl Fn(&Probe, &dyn Fn(&dyn Fn(List)), Kernel, EventKind, Event)) {
    on_each_device(|p| {
        let gpu = Gpu::open();
        let (kernel, early) = (gpu.kernel("Square"), Way::ALL.map(|_| each_event(gpu)));
        p.begin();
        for (way, early) in Way::ALL.into_iter().zip(early) {
            for (index, (kind, event)) in [early, each_event(gpu)].concat().into_iter().enumerate()
            {
                if way.can_signal(kind) {
                    p.note("way, event", (way, index, kind));
                    body(p, &|append| way.run(p, gpu, append), kernel, kind, event);
                }
            }
        }
    });
}

#[test]
fn the_event_is_reset_or_destroyed_by_the_host() {
    for is_destroyed in [false, true] {
        for_each_pair(|p, run, kernel, kind, event| {
            run(&|list| list.signalling(event).launch(kernel));
            if is_destroyed {
                event.destroy();
            } else if !kind.is_counter_based() {
                event.reset();
            }
            p.verify(1);
        });
    }
}

/// As SYCL does with the events of an `enable_profiling` queue that the program drops.
#[test]
fn a_counter_based_event_is_signalled_again_at_once() {
    for_each_pair(|p, run, kernel, kind, event| {
        if kind.is_counter_based() {
            for _ in 0..2 {
                run(&|list| (0..5).for_each(|_| list.signalling(event).launch(kernel)));
                p.verify(5);
            }
        }
    });
}

#[test]
fn a_pool_event_is_reset_by_the_device() {
    for_each_pair(|p, run, kernel, kind, event| {
        if kind.is_counter_based() {
            return;
        }
        run(&|list| {
            for _ in 0..3 {
                list.signalling(event).launch(kernel);
                list.barrier();
                list.reset_event(event);
                list.barrier();
            }
        });
        assert_eq!(event.status(), ZE_RESULT_NOT_READY);
        p.verify(3);
    });
}

#[test]
fn a_counter_based_event_moves_between_kinds_of_list() {
    on_each_device(|p| {
        let gpu = Gpu::open();
        let kernel = gpu.kernel("Square");
        p.begin();
        for (kind, event) in each_event(gpu).into_iter().filter(|(kind, _)| kind.is_counter_based())
        {
            for way in [Way::Queue, Way::InOrder, Way::Graph, Way::InOrder, Way::ThroughImmediate] {
                p.note("way, event", (way, kind));
                way.run(p, gpu, |list| list.signalling(event).launch(kernel));
                if kind.has_timestamps() && way != Way::Graph {
                    event.ticks();
                }
            }
            p.verify(5);
        }
    });
}

/// Intel's driver then ties the event to the counter of the new list, and reports it unfinished.
#[test]
fn a_pool_event_is_appended_to_a_regular_list_before_it_is_reset() {
    on_each_device(|p| {
        let gpu = Gpu::open();
        let (queue, kernel) = (gpu.queue(), gpu.kernel("Square"));
        p.begin();
        for (kind, event) in each_event(gpu).into_iter().filter(|it| !it.0.is_counter_based()) {
            for way in Way::ALL {
                p.note("way, event", (way, kind));
                way.run(p, gpu, |list| list.signalling(event).launch(kernel));
                let next = gpu.closed_list(|list| list.signalling(event).launch(kernel));
                event.reset();
                queue.run(next);
                event.reset();
                p.verify(2);
            }
        }
    });
}

/// On Lunar Lake the signal scope puts a cache flush inside the event's times.
#[test]
fn a_timestamp_pool_event_with_host_scope() {
    on_each_device(|p| {
        let gpu = Gpu::open();
        let (kernel, early) = (gpu.kernel("Square"), gpu.event_pool(EventKind::Timestamp, 6));
        let events = |pool: EventPool| {
            (0..6).map(|index| pool.event_with_scope(index, ZE_EVENT_SCOPE_FLAG_HOST)).collect()
        };
        let early: Vec<_> = events(early);
        p.begin();
        for events in [early, events(gpu.event_pool(EventKind::Timestamp, 6))] {
            for (way, event) in Way::ALL.into_iter().zip(events) {
                p.note("way", way);
                way.run(p, gpu, |list| list.signalling(event).launch(kernel));
                p.verify(1);
            }
        }
    });
}

#[test]
fn a_launch_gains_at_most_a_signal_and_its_wait() {
    on(each_profile(), |p| {
        let gpu = Gpu::open();
        let kernel = gpu.kernel("Square");
        p.begin();
        for way in [Way::InOrder, Way::Unordered] {
            for (kind, event) in
                each_event(gpu).into_iter().filter(|(kind, _)| way.can_signal(*kind))
            {
                way.run(p, gpu, |list| list.signalling(event).launch(kernel));
                let commands = p.device().take_ground_truth();
                let stays = kind.has_timestamps() && !kind.is_counter_based();
                assert!(
                    commands.len() <= if stays { 1 } else { 3 },
                    "{way:?}, {kind:?}: {commands:#?}"
                );
                assert!(!stays || commands[0].signal_event == event.handle());
            }
        }
    });
}

#[test]
fn a_kernel_longer_than_the_counters_wrap() {
    // At this rate 32 bits last 4.3 seconds.
    for clock_bits in ["32", "36"] {
        let case =
            case().env(settings::CLOCK_HZ, "1000000000").env(settings::CLOCK_BITS, clock_bits);
        case.env(settings::KERNEL_CLOCK_BITS, "32").ours(|p| {
            let gpu = Gpu::open();
            let list = gpu.immediate_list();
            p.begin();
            p.device().set_kernel_ns(5_000_000_000);
            list.launch(gpu.kernel("Long"));
            list.wait();
            p.verify(1);
        });
    }
}

/// As on Xe2 under Linux 6.11.
#[test]
fn the_clock_is_read_with_fewer_bits_than_events_have() {
    for profile in ["bmg", "traps_lnl"] {
        software(profile).env(settings::READ_CLOCK_BITS, "36").ours(|p| {
            let gpu = Gpu::open();
            let kernel = gpu.kernel("Square");
            p.begin();
            for way in Way::ALL {
                way.run(p, gpu, |list| list.launch(kernel));
                std::thread::sleep(std::time::Duration::from_millis(10));
                p.verify(1);
            }
        });
    }
}
