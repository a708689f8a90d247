//! Keeps the ITT clients in step with what is wanted of them.

use super::{collectives, collector, late};
use crate::clients::{publish, ranges};
use crate::demand::{ClientSet, SharedClientSet, Views};
use crate::{environment, loss};

/// Has every domain report its ranges from now on. Call it before anybody starts to listen.
pub fn follow_ranges() {
    if !ranges::are_followed() {
        ranges::start_following();
        collector::switch_domains();
    }
}

/// Follows the communication view when it gets its first client, or loses its last.
pub fn follow_view() {
    collectives::forget_open();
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
