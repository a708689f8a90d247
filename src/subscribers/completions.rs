//! Finished operations, noted under the collector's locks and announced once those are released.

use super::domain::Domain;
use super::notice::{Notice, Subject};
use super::registry;
use crate::abi::pti_callback_phase::PTI_CB_PHASE_API_EXIT;
use crate::driver::{ContextHandle, DeviceHandle, MemoryKind};
use crate::os::per_thread;
use crate::pipeline::event::{Call, Operation, QueueInfo, Work};
use crossbeam_queue::SegQueue;
use std::cell::RefCell;

struct Finished {
    place: (ContextHandle, Option<DeviceHandle>),
    id: u64,
    work: Work,
}

per_thread!(static NOTED: RefCell<Vec<Finished>>);
/// What our own thread found. Subscribers expect to be called on the program's threads.
static LEFT_FOR_OTHERS: SegQueue<Vec<Finished>> = SegQueue::new();

pub fn note(operation: &Operation, queue_info: &QueueInfo) {
    let device = match operation.work {
        Work::Copy { source, destination, .. } => {
            let from_device =
                source.kind == MemoryKind::Device && destination.kind != MemoryKind::Device;
            if from_device || source.kind == MemoryKind::Shared {
                source.device
            } else {
                destination.device
            }
        }
        Work::Fill { destination, .. } => destination.device,
        Work::Kernel { .. } | Work::Barrier { .. } => Some(queue_info.device),
    };
    let place = (queue_info.context, device.map(|device| device.handle));
    NOTED.with(|noted| {
        noted.borrow_mut().push(Finished { place, id: operation.id, work: operation.work })
    });
}

pub fn leave_for_others() {
    let noted = NOTED.with(RefCell::take);
    if !noted.is_empty() {
        LEFT_FOR_OTHERS.push(noted);
    }
}

/// One callback for each context and device. `api` is the call that collected, or 0.
pub fn announce(api: u32) {
    let mut finished: Vec<_> = std::iter::from_fn(|| LEFT_FOR_OTHERS.pop()).flatten().collect();
    NOTED.with(|noted| finished.append(&mut noted.borrow_mut()));
    finished.sort_by_key(|finished| finished.place);
    for group in finished.chunk_by(|one, other| one.place == other.place) {
        let (context, device) = group[0].place;
        let mut notice = Notice::default();
        notice.subject = Subject { context: Some(context), device, ..Subject::default() };
        group.iter().for_each(|finished| notice.add_operation(finished.id, &finished.work));
        for subscriber in
            registry::subscribers().iter().rev().filter(|it| it.phases(Domain::COMPLETED).exit)
        {
            notice.tell(
                subscriber,
                Domain::COMPLETED,
                PTI_CB_PHASE_API_EXIT,
                &Call { api, ..Call::default() },
                &mut 0,
            );
        }
    }
}
