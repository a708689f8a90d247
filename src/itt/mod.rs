//! oneCCL: a record for each task that it reports through ITT.

pub mod collector;
mod late;

pub use late::connect as connect_loaded_oneccl;

use crate::clients::publish;
use crate::demand::{ClientSet, SharedClientSet, Views};
use crate::names::Name;
use crate::os::{self, per_thread};
use crate::pipeline::event::{Communication, HostEvent};
use crate::{correlation, environment, loss};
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

/// Follows the communication view when it gets its first client, or loses its last.
pub fn follow_view() {
    PERIOD.fetch_add(1, Relaxed);
    collector::switch_domains();
    if Views::COMMUNICATION.is_on() && environment::has_other_collector() {
        log::warn!("INTEL_LIBITTNOTIFY64 names another tool, so there will be no oneCCL records");
    }
}

/// Counts a client's profile once if a oneCCL is out of our reach at its start or at its end.
pub fn count_disconnected_oneccl(client: ClientSet, at_start: bool) {
    static COUNTED: SharedClientSet = SharedClientSet::new();
    if at_start {
        late::connect();
    } else if COUNTED.get().meets(client) {
        return;
    }
    let is_disconnected = late::is_any_disconnected();
    COUNTED.set(client, is_disconnected);
    publish::loss(client, loss::ONECCL_NOT_CONNECTED, is_disconnected.into());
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
        publish::loss(Views::COMMUNICATION.clients(), loss::ONECCL_RAN_FIRST, 1);
    }
    task.name.and(Some(task))
}

fn end_task() {
    if let Some(task) = take_whole_task() {
        publish::host(
            Views::COMMUNICATION.clients(),
            HostEvent::Communication(Communication { end: os::now(), ..task }),
        );
        publish::keep_pace();
    }
}
