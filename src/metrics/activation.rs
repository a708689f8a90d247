//! Sharing a device's counters. The driver has one set of active groups for each device, and each
//! activation replaces it, so all collections go through here.

use super::MetricsError;
use super::device::MetricDevice;
use crate::driver::DriverError;
use crate::driver::metrics::{Group, PrivateContext};
use crate::error::Result;
use std::sync::Arc;

/// Keeps groups active. Whatever is made in its context must be dropped before it.
pub struct Activation {
    pub device: &'static MetricDevice,
    groups: Vec<Arc<Group>>,
    pub context: Arc<PrivateContext>,
}

fn activate<'a>(
    context: &PrivateContext,
    groups: impl Iterator<Item = &'a Arc<Group>>,
) -> Result<(), DriverError> {
    context.activate(&groups.map(|group| group.handle).collect::<Vec<_>>())
}

impl Activation {
    pub fn new(device: &'static MetricDevice, groups: Vec<Arc<Group>>) -> Result<Self> {
        let mut active = device.activations.0.lock();
        if groups.iter().any(|group| active.has_domain_of(group)) {
            return Err(MetricsError::Busy.into());
        }
        let context = match active.context.upgrade() {
            Some(context) => context,
            None => Arc::new(device.root.create_context()?),
        };
        activate(&context, active.groups.iter().chain(&groups))?;
        active.groups.extend_from_slice(&groups);
        active.context = Arc::downgrade(&context);
        Ok(Self { device, groups, context })
    }
}

impl Drop for Activation {
    fn drop(&mut self) {
        let mut active = self.device.activations.0.lock();
        active.groups.retain(|group| !self.groups.iter().any(|own| Arc::ptr_eq(own, group)));
        if let Err(error) = activate(&self.context, active.groups.iter()) {
            log::warn!("metric groups stay active: {error}");
        }
    }
}
