//! PC sampling: the states of the process's one session.

mod aggregator;
mod code_map;
mod profile;

pub use profile::Profile;

use super::client_handle::new_handle;
use super::devices::{EnableGuard, MetricDevices, require_gpu_view};
use super::stream::STALL_REPORTS;
use super::{MetricsError, sampler};
use crate::driver::metrics::Metric;
use crate::driver::{DeviceHandle, Unchecked};
use crate::error::Error::BadArgument;
use crate::error::Result;
use crate::subscribers::{KernelObserver, Launch};
use aggregator::StallAggregator;
use parking_lot::Mutex;
use std::sync::Arc;

const DEFAULT_PERIOD: u32 = 100_000;
/// The room for each report. A sample has 64 bytes, and a buffer is to be at most half full.
const BYTES_PER_REPORT: usize = 128;

#[derive(Clone, Copy, PartialEq)]
enum State {
    Enabled,
    Configured,
    Started,
    Stopped,
}

type Shared = Arc<Mutex<StallAggregator>>;

pub struct StallSession {
    handle: usize,
    state: State,
    /// One for each capable device from the outset, so that it learns the kernels early.
    aggregators: Vec<Shared>,
    chosen: Vec<Shared>,
    period: u32,
    reports: u32,
    results: Option<Vec<Profile>>,
    _enabled: EnableGuard,
}

pub struct Stalls {
    devices: &'static MetricDevices,
    session: Mutex<Option<StallSession>>,
}

impl Stalls {
    pub(super) fn new(devices: &'static MetricDevices) -> Self {
        Self { devices, session: Mutex::new(None) }
    }

    pub(super) fn enable(&self) -> Result<usize> {
        let mut session = self.session.lock();
        if session.is_some() {
            return Err(MetricsError::StallsEnabled.into());
        }
        let enabled = self.devices.keep_enabled()?;
        let capable = self.devices.list.iter().filter_map(StallAggregator::new);
        let aggregators: Vec<_> = capable.map(|it| Arc::new(Mutex::new(it))).collect();
        if aggregators.is_empty() {
            return Err(MetricsError::StallsUnsupported.into());
        }
        require_gpu_view()?;
        let new = StallSession {
            handle: new_handle(),
            state: State::Enabled,
            chosen: aggregators[..1].to_vec(),
            aggregators,
            period: DEFAULT_PERIOD,
            reports: STALL_REPORTS,
            results: None,
            _enabled: enabled,
        };
        Ok(session.insert(new).handle)
    }

    pub fn with(
        &self,
        handle: usize,
        work: impl FnOnce(&mut StallSession) -> Result<()>,
    ) -> Result<()> {
        let mut session = self.session.lock();
        let session = session.as_mut().filter(|session| session.handle == handle);
        work(session.ok_or(BadArgument("that is no enabled session"))?)
    }

    pub(super) fn disable(&self, handle: usize) -> Result<()> {
        let session = self.session.lock().take_if(|session| session.handle == handle);
        session.map(|session| session.close()).ok_or(BadArgument("that is no enabled session"))
    }

    pub(super) fn need_hooks(&self) -> bool {
        self.session.lock().is_some()
    }
}

impl KernelObserver for Stalls {
    fn before_launch(&self, launch: &Launch) -> usize {
        if let Some(session) = &*self.session.lock() {
            session.aggregators.iter().for_each(|it| it.lock().note_kernel(launch));
        }
        0
    }

    fn after_launch(&self, _: &Launch, _: usize, _: bool) {}
}

impl StallSession {
    pub fn configure(
        &mut self,
        devices: Option<&[Unchecked<DeviceHandle>]>,
        period: u32,
    ) -> Result<()> {
        if self.state != State::Enabled {
            return Err(MetricsError::StallsConfigured.into());
        }
        if let Some(devices) = devices {
            let place = |aggregator: &Shared| {
                devices.iter().position(|&device| aggregator.lock().profile.device == device)
            };
            let mut listed: Vec<_> = self
                .aggregators
                .iter()
                .filter(|aggregator| place(aggregator).is_some())
                .cloned()
                .collect();
            if listed.is_empty() {
                return Err(MetricsError::StallsNotOnThose.into());
            }
            listed.sort_by_key(place);
            self.chosen = listed;
        }
        (self.state, self.period) =
            (State::Configured, if period == 0 { DEFAULT_PERIOD } else { period });
        Ok(())
    }

    pub fn buffer_size(&self) -> usize {
        self.reports as usize * BYTES_PER_REPORT
    }

    pub fn set_buffer_size(&mut self, size: usize) -> Result<()> {
        if self.state == State::Started {
            return Err(MetricsError::StallsStarted.into());
        }
        self.reports = (size.clamp(4 << 10, 64 << 20) / BYTES_PER_REPORT) as u32;
        Ok(())
    }

    pub fn start(&mut self) -> Result<()> {
        match self.state {
            State::Enabled | State::Configured => self.open(),
            State::Started => Err(MetricsError::StallsStarted.into()),
            State::Stopped => Err(MetricsError::StallsStopped.into()),
        }
    }

    pub fn resume(&mut self) -> Result<()> {
        match self.state {
            State::Enabled | State::Configured => Err(MetricsError::StallsNotStarted.into()),
            State::Started => Err(MetricsError::StallsStarted.into()),
            State::Stopped => self.open(),
        }
    }

    /// Samples all chosen devices or none.
    fn open(&mut self) -> Result<()> {
        let open = |aggregator: &Shared| {
            aggregator.lock().open(self.period, self.reports)?;
            sampler::watch(aggregator)
        };
        if let Err(error) = self.chosen.iter().try_for_each(open) {
            self.close();
            return Err(MetricsError::StallsFailed(error.to_string()).into());
        }
        (self.state, self.results) = (State::Started, None);
        Ok(())
    }

    fn close(&self) {
        self.chosen.iter().for_each(|aggregator| aggregator.lock().close());
    }

    pub fn stop(&mut self) -> Result<()> {
        match self.state {
            State::Enabled | State::Configured => Err(MetricsError::StallsNotStarted.into()),
            State::Stopped => Err(MetricsError::StallsStopped.into()),
            State::Started => {
                self.close();
                self.state = State::Stopped;
                self.snapshot()
            }
        }
    }

    pub fn snapshot(&mut self) -> Result<()> {
        if matches!(self.state, State::Enabled | State::Configured) {
            return Err(MetricsError::StallsNotStarted.into());
        }
        self.results = None;
        self.results =
            Some(self.chosen.iter().map(|aggregator| aggregator.lock().snapshot()).collect());
        Ok(())
    }

    pub fn reset(&mut self) -> Result<()> {
        if self.state == State::Started {
            return Err(MetricsError::StallsNotStopped.into());
        }
        self.chosen.iter().for_each(|aggregator| aggregator.lock().clear());
        self.chosen = self.aggregators[..1].to_vec();
        (self.state, self.period, self.results) = (State::Enabled, DEFAULT_PERIOD, None);
        Ok(())
    }

    pub fn reasons(&self) -> Result<Vec<Metric>> {
        self.chosen[0].lock().reasons()
    }

    pub fn results(&self) -> Result<&[Profile]> {
        let results = self.results.as_deref().ok_or(MetricsError::StallsNotStopped)?;
        self.reasons().map(|_| results)
    }
}
