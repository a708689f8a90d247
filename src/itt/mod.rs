//! oneCCL: a record for each task that it reports through ITT.

pub mod collector;

use crate::filter::Views;
use crate::names::Name;
use crate::os::{self, per_thread};
use crate::pipeline::event::{Communication, HostEvent};
use crate::pipeline::publish;
use crate::{correlation, environment};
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

/// The communication view has been switched on or off.
pub fn follow_view() {
    PERIOD.fetch_add(1, Relaxed);
    collector::switch_domains();
    if Views::COMMUNICATION.is_on() && environment::has_other_collector() {
        log::warn!("INTEL_LIBITTNOTIFY64 names another tool, so there will be no oneCCL records");
    }
}

fn begin_task(name: Option<&'static Name>) {
    let task = Communication { name, thread: correlation::thread_id(), ..Communication::default() };
    with_open_tasks(|tasks| tasks.push(Communication { start: os::now(), ..task }));
}

fn describe_task(key: &CStr, value: u64) {
    with_open_tasks(|tasks| match (tasks.last_mut(), key.to_bytes()) {
        (Some(task), b"send_size") => task.sent = value,
        (Some(task), b"recv_size") => task.received = value,
        (Some(task), b"comm_id") => task.communicator = value,
        _ => {}
    });
}

fn end_task() {
    if let Some(task) = with_open_tasks(Vec::pop) {
        publish::host(HostEvent::Communication(Communication { end: os::now(), ..task }));
        publish::keep_pace();
    }
}
