//! A device's counters over time: the states of its collection.

mod clock;
mod export;
mod json_log;
mod losses;
mod series;
mod trace;

pub use export::calculate_exported;
pub use series::Rows;

use super::MetricsError::{self, BadConfiguration};
use super::activation::Activation;
use super::device::MetricDevice;
use super::sampler;
use super::stream::Reads;
use crate::abi::{ptix_metrics_status, ptix_metrics_trace_entry};
use crate::clients::Client;
use crate::driver::metrics::Group;
use crate::driver::{GroupHandle, Unchecked};
use crate::error::Error::{BadArgument, NotImplemented};
use crate::error::Result;
use clock::to_client_time;
use parking_lot::Mutex;
use series::Series;
use std::sync::Arc;
use trace::Trace;

/// A group to collect. Zero stands for a default.
pub struct GroupConfig {
    pub group: Unchecked<GroupHandle>,
    pub interval: u32,
    pub window: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Transition {
    Start,
    StartPaused,
    Pause,
    Resume,
    Stop,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Unconfigured,
    Stopped,
    Running,
    Paused,
}

pub struct TimedCollection {
    device: &'static MetricDevice,
    setup: Mutex<Setup>,
}

#[derive(Default)]
struct Setup {
    state: State,
    /// All its groups, also those that are only activated: event-based ones, and those that export
    /// memory.
    groups: Vec<Arc<Group>>,
    series: Vec<Arc<Mutex<Series>>>,
    /// One tracer serves all trace-based groups.
    trace: Option<Arc<Mutex<Trace>>>,
    activation: Option<Activation>,
}

impl Setup {
    /// Opens all sources or none.
    fn open(&self) -> Result<()> {
        let activation = self.activation.as_ref().ok_or(MetricsError::NotRunning)?;
        let open_all = || {
            for series in &self.series {
                series.lock().open(activation)?;
                sampler::watch(series)?;
            }
            if let Some(trace) = &self.trace {
                trace.lock().open(activation)?;
                sampler::watch(trace)?;
            }
            Ok(())
        };
        open_all().inspect_err(|_| self.close())
    }

    fn close(&self) {
        self.series.iter().for_each(|series| series.lock().close());
        self.trace.iter().for_each(|trace| trace.lock().close());
    }

    fn start(&mut self, device: &'static MetricDevice, paused: bool) -> Result<()> {
        let event_based = self.groups.iter().any(|group| group.is_event_based());
        if paused && event_based {
            return Err(MetricsError::EventBased.into());
        }
        let inactive = BadConfiguration("the group could not be activated");
        let activation = Activation::new(device, self.groups.clone());
        self.activation =
            Some(activation.map_err(|error| if event_based { inactive.into() } else { error })?);
        if paused { Ok(()) } else { self.open().inspect_err(|_| self.activation = None) }
    }

    /// Stops, even if it then fails to tell of the losses since the last stop.
    fn stop(&mut self) -> Result<()> {
        self.close();
        (self.activation, self.state) = (None, State::Stopped);
        let of_series = self.series.iter().map(|series| series.lock().losses.report());
        let of_trace = self.trace.iter().map(|trace| trace.lock().losses.report());
        of_series.chain(of_trace).collect::<Vec<_>>().into_iter().collect()
    }

    fn require_stopped(&self) -> Result<()> {
        match self.state {
            State::Unconfigured => Err(MetricsError::Unconfigured.into()),
            State::Stopped => Ok(()),
            State::Running | State::Paused => Err(MetricsError::NotStopped.into()),
        }
    }

    fn series(&self, group: Unchecked<GroupHandle>) -> Result<&Mutex<Series>> {
        let found = self.series.iter().find(|series| series.lock().group.handle == group);
        Ok(found.ok_or(BadConfiguration("that is no time-based group of this collection"))?)
    }

    fn trace_of(&self, group: Unchecked<GroupHandle>) -> Option<&Mutex<Trace>> {
        self.trace.as_deref().filter(|trace| trace.lock().has(group))
    }
}

impl TimedCollection {
    pub(super) fn new(device: &'static MetricDevice) -> Self {
        Self { device, setup: Mutex::default() }
    }

    /// Whether its groups are active on the device.
    pub(super) fn is_active(&self) -> bool {
        self.setup.lock().activation.is_some()
    }

    pub(super) fn configure(&self, wanted: &[GroupConfig]) -> Result<()> {
        let mut setup = self.setup.lock();
        if setup.state == State::Running {
            return Err(MetricsError::Running.into());
        }
        let handles: Vec<_> = wanted.iter().map(|one| one.group).collect();
        let groups =
            handles.iter().map(|&handle| self.device.group(handle)).collect::<Result<Vec<_>>>()?;
        if groups.len() > 1 && self.device.plan_passes(&handles)?.iter().any(|&pass| pass > 0) {
            let remedy = "these groups need several runs: see ptixMetricsPlanPasses";
            return Err(BadConfiguration(remedy).into());
        }
        *setup = Setup::default();
        let (mut series, mut traced) = (Vec::new(), Vec::new());
        for (group, wanted) in groups.iter().zip(wanted) {
            if group.is_time_based() {
                let new = Series::new(self.device, group.clone(), wanted.interval);
                series.push(Arc::new(Mutex::new(new)));
            } else if group.is_trace_based() {
                traced.push((group.clone(), wanted.window));
            } else if !group.is_event_based() && !group.exports_memory() {
                return Err(NotImplemented("Collecting a group of several sampling types"));
            }
        }
        let trace =
            (!traced.is_empty()).then(|| Arc::new(Mutex::new(Trace::new(self.device, traced))));
        *setup = Setup { state: State::Stopped, groups, series, trace, activation: None };
        json_log::begin();
        Ok(())
    }

    /// Changes the state. A refused transition changes nothing.
    pub(super) fn apply(&self, transition: Transition) -> Result<()> {
        use {State::*, Transition::*};
        let mut setup = self.setup.lock();
        setup.state = match (setup.state, transition) {
            (Stopped, Start) => setup.start(self.device, false).map(|()| Running)?,
            (Stopped, StartPaused) => setup.start(self.device, true).map(|()| Paused)?,
            (Paused, Resume) => setup.open().map(|()| Running)?,
            (Running, Pause) => {
                setup.close();
                Paused
            }
            (Running | Paused, Stop) => return setup.stop(),
            (Unconfigured | Stopped, Stop) | (Stopped, Pause) => Err(MetricsError::NotRunning)?,
            (Unconfigured, _) => Err(MetricsError::Unconfigured)?,
            (Stopped, Resume) => Err(MetricsError::NotPaused)?,
            (Running, _) => Err(MetricsError::Running)?,
            (Paused, _) => Err(MetricsError::Paused)?,
        };
        Ok(())
    }

    /// Gives `deliver` the cells of the whole rows that fit into `room`, even if there are none.
    pub fn results(
        &self,
        handle: Unchecked<GroupHandle>,
        room: Option<usize>,
        deliver: impl FnOnce(&mut dyn Iterator<Item = u64>),
    ) -> Result<()> {
        let (group, setup) = (self.device.group(handle)?, self.setup.lock());
        setup.require_stopped()?;
        let series = setup.series(handle).ok().map(Mutex::lock);
        let windows =
            setup.trace_of(handle).map(|trace| trace.lock().windows(handle)).unwrap_or_default();
        let rows = || {
            let of_series = series.iter().flat_map(|series| series.rows_by_tile());
            of_series.chain(windows.iter().map(Vec::as_slice))
        };
        let width = rows().next().map(<[u64]>::len);
        let fitting = room.unwrap_or(u32::MAX as usize) / width.unwrap_or(1);
        deliver(&mut rows().take(fitting).flatten().copied());
        if room.is_some() {
            json_log::write(&group, rows().take(fitting));
        }
        match (width, fitting) {
            (None, _) => Err(MetricsError::NoData.into()),
            (_, 0) => Err(BadArgument("the buffer has no room for one row")),
            _ => Ok(()),
        }
    }

    pub fn take_rows(
        &self,
        client: &Client,
        group: Unchecked<GroupHandle>,
        most: usize,
    ) -> Result<Rows> {
        let mut rows = self.setup.lock().series(group)?.lock().take(most);
        to_client_time(client, rows.places.iter_mut().map(|place| &mut place._view_timestamp));
        Ok(rows)
    }

    /// A group's counts of rows and losses, after reading what the driver has.
    pub fn status(&self, group: Unchecked<GroupHandle>) -> Result<ptix_metrics_status> {
        let setup = self.setup.lock();
        let status = match setup.trace_of(group) {
            Some(trace) => trace.lock().drain(Reads::UntilEmpty).status(),
            None => setup.series(group)?.lock().drain(Reads::UntilEmpty).status(),
        };
        Ok(ptix_metrics_status { _tile_count: self.device.tile_count(), ..status })
    }

    pub fn view_time(&self, group: Unchecked<GroupHandle>, metric_time: u64) -> Result<u64> {
        let setup = self.setup.lock();
        let mut time = match setup.trace_of(group) {
            Some(trace) => trace.lock().clock.require_host_time(metric_time),
            None => setup.series(group)?.lock().clock.require_host_time(metric_time),
        }?;
        drop(setup);
        to_client_time(Client::default(), [&mut time]);
        Ok(time)
    }

    pub fn export(&self, group: Unchecked<GroupHandle>) -> Result<Vec<u8>> {
        let setup = self.setup.lock();
        setup.require_stopped()?;
        export::pack(&setup.series(group)?.lock())
    }

    fn trace(&self) -> Result<Arc<Mutex<Trace>>> {
        if !self.device.groups()?.iter().any(|group| group.is_trace_based()) {
            let feature = "the metric tracer (the device has no trace-based group)";
            return Err(MetricsError::lacking(feature));
        }
        let trace = self.setup.lock().trace.clone();
        Ok(trace.ok_or(BadConfiguration("no trace-based group is configured"))?)
    }

    pub fn waiting_entries(&self) -> Result<usize> {
        Ok(self.trace()?.lock().drain(Reads::UntilEmpty).status()._held as usize)
    }

    pub fn take_entries(&self, most: usize) -> Result<Vec<ptix_metrics_trace_entry>> {
        let mut entries = self.trace()?.lock().take(most);
        to_client_time(
            Client::default(),
            entries.iter_mut().map(|entry| &mut entry._view_timestamp),
        );
        Ok(entries)
    }
}
