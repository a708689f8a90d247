//! A runtime record for a launch that no other record describes, for the clients whose layout has
//! one. Through it PyTorch finds the operator of a kernel that bypassed SYCL.

use super::thread;
use crate::clients::publish;
use crate::demand::ClientSet;
use crate::pipeline::event::{Call, HostEvent};

/// Publishes a launch that has just succeeded, to the clients that have no driver record of it.
#[cold]
pub fn report_launch(clients: ClientSet, call: &Call) {
    for client in clients.indices().map(ClientSet::only) {
        if let Some(correlation) = thread::with(|it| it.unrecorded_id(client, call.correlation)) {
            let event = || HostEvent::Launch { thread: call.thread, correlation, time: call.start };
            publish::with_external_ids(client, event, &Call { correlation, ..*call });
        }
    }
}
