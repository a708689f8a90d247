//! Which groups are active on a device.

use crate::driver::metrics::{Group, PrivateContext};
use parking_lot::Mutex;
use std::sync::{Arc, Weak};

/// The active groups of one device.
#[derive(Default)]
pub struct Activations(pub Mutex<Active>);

#[derive(Default)]
pub struct Active {
    pub context: Weak<PrivateContext>,
    pub groups: Vec<Arc<Group>>,
}

impl Activations {
    pub fn has(&self, group: &Group) -> bool {
        self.0.lock().groups.iter().any(|active| active.handle == group.handle)
    }

    /// Whether a group of the same domain is active.
    pub fn has_domain_of(&self, group: &Group) -> bool {
        self.0.lock().has_domain_of(group)
    }
}

impl Active {
    pub fn has_domain_of(&self, group: &Group) -> bool {
        self.groups.iter().any(|active| active.domain == group.domain)
    }
}
