//! The command that signals the program's event after an operation that signalled ours.

use crate::driver::{EventHandle, ListHandle};
use crate::gpu::device::ListInfo;
use crate::gpu::events::ProgramEvent;

/// Appends it, and says whether it waits for our event. It may do so only if that is given; a
/// barrier that waits for nothing in particular waits for everything before it.
#[inline]
pub fn relay(
    info: &ListInfo,
    list: ListHandle,
    event: &ProgramEvent,
    own: Option<EventHandle>,
) -> bool {
    let driver = info.driver();
    // To an ordinary event, a plain signal gives no times, and takes more commands than a barrier.
    let is_counter = event.kind.counter.is_some();
    if info.is_in_order() && is_counter && driver.append_signal(list, event.handle).is_ok() {
        return false;
    }
    let own = own.filter(|_| !info.is_in_order() && !is_counter);
    if driver.append_barrier(list, Some(event.handle), own.as_slice()).is_err() {
        // The program would hang without its signal, so try the other way to give it.
        if !info.is_in_order() && driver.append_barrier(list, None, &[]).is_err() && own.is_some() {
            let _ = driver.append_wait(list, own.as_slice());
        }
        let _ = driver.append_signal(list, event.handle);
    }
    own.is_some()
}
