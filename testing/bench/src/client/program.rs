//! The Level Zero calls of each kind of work.

use super::meter::with_gpu_held;
use super::sycl::SyclQueue;
use crate::workloads::{GRAPH_KERNELS, Launches, PLAIN, Work};
use harness::prelude::*;
use std::thread;

/// Work whose objects are made, so that running it creates as little as it can.
pub struct Program {
    gpu: Gpu,
    work: Work,
    streams: Vec<Stream>,
    sycl: Option<SyclQueue>,
    regular: Option<(Queue, List)>,
    graph: Option<ExecutableGraph>,
}

/// What one thread launches, and where.
struct Stream {
    kernel: Kernel,
    lists: Vec<List>,
    events: Vec<Event>,
    ids: Option<ExternalIds>,
}

/// The two exports, looked up once.
#[derive(Clone, Copy)]
pub struct ExternalIds {
    push: extern "C" fn(u32, u64) -> u32,
    pop: extern "C" fn(u32, &mut u64) -> u32,
}

impl ExternalIds {
    /// `PTI_VIEW_EXTERNAL_KIND_CUSTOM_0`.
    const KIND: u32 = 2;

    pub fn of(pti: Pti) -> Self {
        // SAFETY: the signatures are the header's.
        unsafe {
            Self {
                push: pti.export("ptiViewPushExternalCorrelationId"),
                pop: pti.export("ptiViewPopExternalCorrelationId"),
            }
        }
    }

    #[inline]
    fn around(ids: Option<Self>, id: u64, call: impl FnOnce()) {
        let Some(Self { push, pop }) = ids else { return call() };
        assert_eq!(push(Self::KIND, id), code::SUCCESS);
        call();
        assert_eq!(pop(Self::KIND, &mut 0), code::SUCCESS);
    }
}

impl Program {
    pub fn prepare(gpu: Gpu, work: Work, ids: Option<ExternalIds>) -> Self {
        let shape = match work {
            Work::Launches(launches) => launches,
            _ => PLAIN,
        };
        let streams: Vec<_> = (0..shape.threads).map(|_| Stream::new(gpu, shape, ids)).collect();
        let regular = matches!(work, Work::RegularList)
            .then(|| (gpu.queue(), gpu.regular_list(ZE_COMMAND_LIST_FLAG_IN_ORDER)));
        let graph = matches!(work, Work::Replays).then(|| {
            let (list, kernel) = (streams[0].lists[0], streams[0].kernel);
            list.capture(|| (0..GRAPH_KERNELS).for_each(|_| list.launch(kernel))).instantiate()
        });
        Self { gpu, work, streams, sycl: None, regular, graph }
    }

    /// Gives [`Work::Sycl`] its queue.
    pub(super) fn with_sycl(self, sycl: Option<SyclQueue>) -> Self {
        Self { sycl, ..self }
    }

    /// Does `operations`, which must be whole batches.
    pub fn run(&self, operations: u64) {
        let (gpu, batch, first) = (self.gpu, self.work.batch(), &self.streams[0]);
        let batches = operations / batch;
        match self.work {
            Work::Launches(launches) => thread::scope(|scope| {
                for other in &self.streams[1..] {
                    scope.spawn(move || other.launch_batches(launches, batches));
                }
                first.launch_batches(launches, batches);
            }),
            Work::CheapCalls => {
                (0..operations).for_each(|_| ze_ok!(zeDriverGetApiVersion(gpu.driver(), &mut 0)))
            }
            Work::Queries => (0..operations / 4).for_each(|_| four_queries(gpu, first.kernel)),
            Work::Sycl(_) => {
                let queue = self.sycl.as_ref().expect("`with_sycl` gave a queue");
                for _ in 0..batches {
                    let submit = |id| ExternalIds::around(first.ids, id, || queue.submit());
                    with_gpu_held(|| (1..=batch).for_each(submit));
                    queue.wait();
                }
            }
            Work::RegularList => {
                let (queue, list) = self.regular.expect("`prepare` made them");
                for _ in 0..batches {
                    list.build(|list| (0..batch).for_each(|_| list.launch(first.kernel)));
                    with_gpu_held(|| queue.execute(&[list]));
                    queue.wait();
                    list.reset();
                }
            }
            Work::Dpnp => panic!("dpnp runs in Python"),
            Work::Replays => {
                let (list, graph) = (first.lists[0], self.graph.expect("`prepare` made it"));
                for _ in 0..batches {
                    with_gpu_held(|| (0..batch).for_each(|_| list.replay(graph)));
                    list.wait();
                }
            }
        }
    }
}

impl Stream {
    fn new(gpu: Gpu, shape: Launches, ids: Option<ExternalIds>) -> Self {
        let count = shape.in_flight as u32;
        let events = match shape.event {
            None => Vec::new(),
            Some(kind @ (EventKind::Counter | EventKind::CounterTimestamp)) => {
                (0..count).map(|_| gpu.event(kind)).collect()
            }
            Some(kind) => {
                let pool = gpu.event_pool(kind, count);
                (0..count).map(|index| pool.event(index)).collect()
            }
        };
        let lists = (0..shape.lists).map(|_| gpu.immediate_list()).collect();
        Self { kernel: gpu.kernel_with_parameters("Empty", shape.arguments), lists, events, ids }
    }

    fn launch_batches(&self, launches: Launches, batches: u64) {
        let resets = launches.event.is_some_and(|kind| !kind.is_counter_based());
        for _ in 0..batches {
            with_gpu_held(|| self.launch_batch(launches));
            if launches.waits_one_by_one {
                self.events.iter().for_each(|event| event.wait());
            } else {
                self.lists.iter().for_each(|list| list.wait());
            }
            if resets {
                self.events.iter().for_each(|event| event.reset());
            }
        }
    }

    fn launch_batch(&self, launches: Launches) {
        for (number, list) in (0..launches.in_flight).zip(self.lists.iter().cycle()) {
            let value = number as u32;
            for index in 0..launches.arguments {
                let (size, value) = (size_of_val(&value), (&raw const value).cast());
                ze_ok!(zeKernelSetArgumentValue(self.kernel.raw(), index, size, value));
            }
            let list = list.signalling(self.events.get(number as usize).copied());
            ExternalIds::around(self.ids, number + 1, || list.launch(self.kernel));
        }
    }
}

fn four_queries(gpu: Gpu, kernel: Kernel) {
    let kernel = kernel.raw();
    gpu.device.properties();
    ze_ok!(zeDriverGetApiVersion(gpu.driver(), &mut 0));
    ze_ok!(zeKernelSetIndirectAccess(kernel, 0));
    ze_ok!(zeKernelSuggestGroupSize(kernel, 64, 1, 1, &mut 0, &mut 0, &mut 0));
}
