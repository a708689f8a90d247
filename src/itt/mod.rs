//! oneCCL: a record for each task that it reports through ITT.

pub mod collector;
mod late;

pub use late::connect as connect_loaded_oneccl;

use crate::filter::Views;
use crate::names::Name;
use crate::os::{self, per_thread};
use crate::pipeline::event::{Communication, HostEvent};
use crate::pipeline::publish;
use crate::{correlation, environment, loss};
use std::cell::RefCell;
use std::ffi::CStr;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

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

/// Follows a switch of the communication view.
pub fn follow_view() {
    PERIOD.fetch_add(1, Relaxed);
    collector::switch_domains();
    let on = Views::COMMUNICATION.is_on();
    count_disconnected_oneccl(on);
    if on && environment::has_other_collector() {
        log::warn!("INTEL_LIBITTNOTIFY64 names another tool, so there will be no oneCCL records");
    }
}

/// Counts a profile once if a oneCCL is out of our reach at its start or at its end.
fn count_disconnected_oneccl(at_start: bool) {
    static IS_COUNTED: AtomicBool = AtomicBool::new(false);
    if at_start {
        late::connect();
    } else if IS_COUNTED.load(Relaxed) {
        return;
    }
    let is_disconnected = late::is_any_disconnected();
    IS_COUNTED.store(is_disconnected, Relaxed);
    loss::count(loss::ONECCL_NOT_CONNECTED, is_disconnected.into());
}

fn begin_task(name: Option<&'static Name>) {
    let task = Communication { name, thread: correlation::thread_id(), ..Communication::default() };
    with_open_tasks(|tasks| tasks.push(Communication { start: os::now(), ..task }));
}

/// Notes a value of the innermost task. One with no key spoils the task, unless it is the default, 0.
fn describe_task(key: Option<&CStr>, value: u64) {
    with_open_tasks(|tasks| match (tasks.last_mut(), key.map(CStr::to_bytes)) {
        (Some(task), Some(b"send_size")) => task.sent = value,
        (Some(task), Some(b"recv_size")) => task.received = value,
        (Some(task), Some(b"comm_id")) => task.communicator = value,
        (Some(task), None) if value != 0 => task.name = None,
        _ => {}
    });
}

/// Takes the innermost task, unless it lacks its name or a key. Each thread of oneCCL keeps the
/// handles of those for good, also the null ones that it got while it had no collector.
fn take_whole_task() -> Option<Communication> {
    let task = with_open_tasks(Vec::pop)?;
    if task.name.is_none() {
        loss::count(loss::ONECCL_RAN_FIRST, 1);
    }
    task.name.and(Some(task))
}

fn end_task() {
    if let Some(task) = take_whole_task() {
        publish::host(HostEvent::Communication(Communication { end: os::now(), ..task }));
        publish::keep_pace();
    }
}
