//! The program's command lists.

use crate::demand::Views;
use crate::driver::{ContextHandle, ListHandle, ListProperties};
use crate::gpu::device::{Devices, ListInfo};
use crate::gpu::immediate::Lane;
use crate::gpu::lookup::{Cache, HandleMap};
use crate::gpu::replay::{Recording, RecordingKind};
use crate::gpu::timing::CollectDepth;
use crate::loss;
use crate::settings::SETTINGS;
use std::sync::Arc;

#[derive(Clone)]
pub enum List {
    Immediate(Arc<Lane>),
    Regular(Arc<Recording>),
}

impl List {
    fn new(handle: ListHandle, info: ListInfo) -> Self {
        match info.properties.index {
            Some(_) => Self::Immediate(Lane::of_list(info, handle)),
            None => Self::Regular(Recording::new(info, RecordingKind::Program)),
        }
    }

    #[inline]
    pub fn info(&self) -> &ListInfo {
        match self {
            Self::Immediate(lane) => &lane.info,
            Self::Regular(recording) => &recording.info,
        }
    }

    pub fn into_recording(self) -> Option<Arc<Recording>> {
        if let Self::Regular(recording) = self { Some(recording) } else { None }
    }

    pub fn into_lane(self) -> Option<Arc<Lane>> {
        if let Self::Immediate(lane) = self { Some(lane) } else { None }
    }
}

/// A list that the driver is resetting or destroying.
pub struct Closing(ListHandle, List);

pub struct Lists {
    devices: &'static Devices,
    lists: HandleMap<ListHandle, List>,
}

impl Lists {
    pub(super) fn new(devices: &'static Devices) -> Self {
        Self { devices, lists: HandleMap::default() }
    }

    pub fn created(&self, handle: ListHandle, properties: ListProperties) {
        if let Some(info) = self.devices.list_info(properties) {
            self.lists.insert(handle, List::new(handle, info));
        }
    }

    pub fn cloned(&self, original: ListHandle, clone: ListHandle) {
        if let Some(recording) = self.recording(original) {
            self.lists.insert(clone, List::Regular(recording.duplicate()));
        }
    }

    pub fn before_close(&self, handle: ListHandle) {
        self.recording(handle).inspect(|recording| recording.close(handle));
    }

    /// Readies a list for its reset. An immediate list stays what it is. A regular one is known to
    /// be empty afterwards.
    pub fn before_reset(&self, handle: ListHandle) -> Option<Closing> {
        if let Some(lane) = self.known(handle).and_then(List::into_lane) {
            lane.collect(CollectDepth::All);
            return None;
        }
        self.forget(handle)
    }

    pub fn was_reset(&self, handle: ListHandle, closing: Option<&Closing>) {
        let info = closing.map(|Closing(_, list)| list.info().clone());
        self.lists.get_or_learn(handle, || {
            Some(List::new(handle, info.or_else(|| self.devices.introspect(handle))?))
        });
    }

    pub fn forget(&self, handle: ListHandle) -> Option<Closing> {
        // Before the removal, so that a flush on another thread cannot miss what has finished.
        let list = self.known(handle)?;
        match &list {
            List::Immediate(lane) => lane.finish(),
            List::Regular(recording) => recording.catch_up(),
        }
        self.lists.remove(handle);
        Some(Closing(handle, list))
    }

    /// A list that the driver has kept still signals our events.
    pub fn finish_closing(&self, Closing(handle, list): Closing, accepted: bool) {
        match list {
            kept if !accepted => self.lists.insert(handle, kept),
            List::Immediate(lane) => lane.abandon(),
            List::Regular(recording) => _ = recording.release(true),
        }
    }

    pub(in crate::gpu) fn forget_context(&self, context: ContextHandle) {
        for list in self.lists.remove_where(|list| list.info().properties.context == context) {
            match list {
                List::Immediate(lane) => lane.close(),
                List::Regular(recording) => {
                    recording.give_up_loans();
                    recording.catch_up();
                    // Should the driver refuse, the list could still run.
                    recording.release(false);
                }
            }
        }
    }

    /// Adds or removes a list of ours, which counts as the program's while commands are copied to
    /// it.
    pub(in crate::gpu) fn set_own(&self, handle: ListHandle, recording: Option<Arc<Recording>>) {
        match recording {
            Some(recording) => self.lists.insert(handle, List::Regular(recording)),
            None => drop(self.lists.remove(handle)),
        }
    }

    pub(in crate::gpu) fn known(&self, handle: ListHandle) -> Option<List> {
        self.lists.get(handle)
    }

    pub(in crate::gpu) fn recording(&self, handle: ListHandle) -> Option<Arc<Recording>> {
        self.known(handle)?.into_recording()
    }

    /// Describes a list. Unlike [`Self::get`], this does not begin to follow a list that is
    /// unknown.
    pub(in crate::gpu) fn info(&self, handle: ListHandle) -> Option<ListInfo> {
        self.known(handle).map(|it| it.info().clone()).or_else(|| self.devices.introspect(handle))
    }

    /// Gives a list that the program is appending to, and follows it from now on.
    pub(in crate::gpu) fn get(&self, handle: ListHandle) -> Option<List> {
        self.lists.get_or_learn(handle, || self.learn(handle))
    }

    #[inline(always)]
    pub(in crate::gpu) fn get_cached<'a>(
        &self,
        handle: ListHandle,
        cache: &'a mut Cache<ListHandle, List>,
    ) -> Option<&'a List> {
        cache.get_with(&self.lists, handle, || self.get(handle))
    }

    #[inline(always)]
    pub(in crate::gpu) fn cached_lane<'a>(
        &self,
        handle: ListHandle,
        cache: &'a mut Cache<ListHandle, List>,
    ) -> Option<&'a Lane> {
        if let List::Immediate(lane) = cache.get(&self.lists, handle)? { Some(lane) } else { None }
    }

    #[cold]
    fn learn(&self, handle: ListHandle) -> Option<List> {
        let list = List::new(handle, self.devices.introspect(handle)?);
        if let List::Regular(recording) = &list {
            match recording.info.device.extensions.has_commands(handle) {
                Some(false) => {}
                Some(true) => Self::missed(recording, handle, Views::DEVICE),
                None => recording.add_gap(Views::DEVICE, loss::LIST_SEEN_IN_PART),
            }
        }
        Some(list)
    }

    /// Notes an operation that was appended while tracing was off.
    pub(in crate::gpu) fn missed(recording: &Recording, handle: ListHandle, views: Views) {
        recording.missed(views, || Self::may_copy(&recording.info, handle));
    }

    /// Whether a list can be copied. A copy would miss the changes that the program makes to a
    /// mutable list.
    pub(in crate::gpu) fn may_copy(info: &ListInfo, handle: ListHandle) -> bool {
        let extensions = &info.device.extensions;
        SETTINGS.copy_old_work
            && extensions.has_commands(handle).is_some()
            && !extensions.is_mutable(handle)
    }

    pub(super) fn lanes(&self) -> impl Iterator<Item = Arc<Lane>> {
        self.lists.values().into_iter().filter_map(List::into_lane)
    }

    pub(in crate::gpu) fn clear(&self) {
        self.lists.clear();
    }
}
