//! Stands in for this folder where the library is no ITT collector. The communication view can be
//! enabled there, and has no records.

use crate::demand::ClientSet;

pub fn connect_loaded_oneccl() {}

pub fn follow_ranges() {
    crate::clients::ranges::start_following();
}

pub fn follow_view() {}

pub fn count_disconnected_oneccl(_client: ClientSet, _at_start: bool) {}
