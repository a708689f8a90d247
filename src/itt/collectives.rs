//! oneCCL's tasks, each of which becomes the record of a collective.

use crate::clients::publish;
use crate::demand::Views;
use crate::labels::Label;
use crate::os::{self, per_thread};
use crate::pipeline::event::{Call, Communication, HostEvent};
use crate::{correlation, loss};
use std::cell::RefCell;
use std::ffi::CStr;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// Counts the switches of the view. What began before one never pairs with what ends after it.
static PERIOD: AtomicU32 = AtomicU32::new(0);

// A period, and the thread's tasks that are open in it, innermost last.
per_thread!(static TASKS: RefCell<(u32, Vec<Communication>)>);

fn with_open_tasks<R>(use_tasks: impl FnOnce(&mut Vec<Communication>) -> R) -> R {
    TASKS.with(|tasks| {
        let ((period, tasks), now) = (&mut *tasks.borrow_mut(), PERIOD.load(Relaxed));
        if std::mem::replace(period, now) != now {
            tasks.clear();
        }
        use_tasks(tasks)
    })
}

pub fn forget_open() {
    PERIOD.fetch_add(1, Relaxed);
}

pub fn begin(name: Option<&'static Label>) {
    let task = Communication { name, thread: correlation::thread_id(), ..Communication::default() };
    with_open_tasks(|tasks| tasks.push(Communication { start: os::now(), ..task }));
}

/// Notes a value of the innermost task. One with no key spoils the task, unless it is the default, 0.
pub fn describe(key: Option<&CStr>, value: u64) {
    with_open_tasks(|tasks| match (tasks.last_mut(), key.map(CStr::to_bytes)) {
        (Some(task), Some(b"send_size")) => task.sent = value,
        (Some(task), Some(b"recv_size")) => task.received = value,
        (Some(task), Some(b"comm_id")) => task.communicator = value,
        (Some(task), None) if value != 0 => task.name = None,
        _ => {}
    });
}

/// Ends the innermost task and gives it, unless it lacks its name or a key. Each thread of oneCCL keeps the
/// handles of those for good, also the null ones that it got while it had no collector.
pub fn end() -> Option<Communication> {
    let task = with_open_tasks(Vec::pop)?;
    if task.name.is_none() {
        publish::loss(Views::COMMUNICATION.clients(), loss::ONECCL_RAN_FIRST, 1);
    }
    task.name.map(|_| Communication { end: os::now(), ..task })
}

pub fn report(task: &Communication) {
    let span = Call { start: task.start, ..Call::default() };
    publish::with_caller(Views::COMMUNICATION.clients(), HostEvent::Communication(*task), &span);
    publish::keep_pace();
}
