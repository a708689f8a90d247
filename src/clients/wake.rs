//! Waking the library's threads from the program's. Each client has a thread, and any of them
//! does the housekeeping that all share.

use super::client::{CLIENTS, Client};
use crate::demand::ClientSet;
use crate::pipeline::catch_up;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The index of the client whose thread was last started.
static HOUSEKEEPER: AtomicUsize = AtomicUsize::new(0);

/// Call once the client's thread is known to be running.
pub fn set_housekeeper(client: &Client) {
    client.id.indices().for_each(|index| HOUSEKEEPER.store(index, Relaxed));
}

pub fn housekeeper() {
    CLIENTS[HOUSEKEEPER.load(Relaxed)].pipeline.thread.wake();
}

/// Has full buffers handed over at the end of a successful wait of the program's, for the clients
/// that lend small ones. Call it with no lock held.
#[inline]
pub fn after_wait() {
    #[cold]
    fn wait_for(clients: ClientSet) {
        Client::each(clients).for_each(|client| _ = client.pipeline.catch_up());
    }
    let clients = catch_up::with_small_buffers();
    if !clients.is_empty() {
        wait_for(clients);
    }
}
