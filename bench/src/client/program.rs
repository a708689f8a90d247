//! The Level Zero calls of each kind of work.

use super::sycl::SyclQueue;
use crate::workloads::{Launches, Work};
use harness::prelude::*;
use std::thread;

/// Work whose objects are made, so that running it creates as little as it can.
pub struct Program {
    gpu: Gpu,
    work: Work,
    streams: Vec<Stream>,
    sycl: Option<SyclQueue>,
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
            _ => crate::workloads::PLAIN,
        };
        let stream = |_| {
            let count = shape.in_flight as u32;
            let pool = shape.event.map(|kind| gpu.event_pool(kind, count));
            Stream {
                kernel: gpu.kernel("Empty"),
                lists: (0..shape.lists).map(|_| gpu.immediate_list()).collect(),
                events: pool.iter().flat_map(|pool| (0..count).map(|i| pool.event(i))).collect(),
                ids,
            }
        };
        Self { gpu, work, streams: (0..shape.threads).map(stream).collect(), sycl: None }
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
                    (1..=batch)
                        .for_each(|id| ExternalIds::around(first.ids, id, || queue.submit()));
                    queue.wait();
                }
            }
            Work::OfflineImmediate => {
                (0..operations).for_each(|_| first.lists[0].launch(first.kernel))
            }
            Work::OfflineRegular => {
                let list = gpu.regular_list(ZE_COMMAND_LIST_FLAG_IN_ORDER);
                list.build(|list| (0..operations).for_each(|_| list.launch(first.kernel)));
            }
        }
    }
}

impl Stream {
    fn launch_batches(&self, launches: Launches, batches: u64) {
        let resets = launches.event.is_some_and(|kind| !kind.is_counter_based());
        for _ in 0..batches {
            for (number, list) in (0..launches.in_flight).zip(self.lists.iter().cycle()) {
                let list = list.signalling(self.events.get(number as usize).copied());
                ExternalIds::around(self.ids, number + 1, || list.launch(self.kernel));
            }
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
}

fn four_queries(gpu: Gpu, kernel: Kernel) {
    let kernel = kernel.raw();
    gpu.device.properties();
    ze_ok!(zeDriverGetApiVersion(gpu.driver(), &mut 0));
    ze_ok!(zeKernelSetIndirectAccess(kernel, 0));
    ze_ok!(zeKernelSuggestGroupSize(kernel, 64, 1, 1, &mut 0, &mut 0, &mut 0));
}
