//! Metric groups, their activation, and the objects that collect them.

use super::{Device, Event, Ref};
use crate::config::{CONFIG, Metrics};
use crate::counters::calculate::Recipe;
use crate::counters::catalog::{self, Definition, EVENT_BASED, TIME_BASED, Unit};
use crate::counters::prototypes::{PROTOTYPES, Prototype};
use crate::counters::raw::{Format, Report, counter};
use crate::counters::stream::{Source, Stream};
use crate::counters::totals::Totals;
use crate::counters::{Monitor, Site};
use crate::failure::{Outcome, misuse, require, valid};
use crate::system::DmaBuffer;
use level_zero_sys::*;
use parking_lot::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, OnceLock};

pub const EXPORTED_BYTES: usize = 4096;
/// Intel's driver defers an activation, but a deactivation calls the kernel and takes a while.
const DEACTIVATION: std::time::Duration = std::time::Duration::from_millis(1);

/// How many of the live groups and metrics are the driver's own.
pub static BUILT_IN_GROUPS: AtomicU64 = AtomicU64::new(0);
pub static BUILT_IN_METRICS: AtomicU64 = AtomicU64::new(0);

pub fn is_enabled_by_variable() -> bool {
    static ENABLED: LazyLock<bool> =
        LazyLock::new(|| std::env::var("ZET_ENABLE_METRICS").is_ok_and(|value| value == "1"));
    *ENABLED
}

pub fn check_permission() -> Outcome {
    require(CONFIG.metrics != Metrics::NoPermission, ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE)
}

/// A device's or a tile's part in metrics.
#[derive(Default)]
pub struct DeviceMetrics {
    /// Made when metrics are first enabled.
    offer: OnceLock<Offer>,
    disabled: AtomicBool,
    pub active: Mutex<Vec<Ref<MetricGroup>>>,
    pub query_pools: AtomicU32,
    /// Held during an activation.
    activation: Mutex<()>,
}

pub struct Offer {
    pub groups: Vec<Ref<MetricGroup>>,
    pub programmables: Vec<Ref<Programmable>>,
}

pub struct MetricGroup {
    pub device: Ref<Device>,
    pub name: String,
    pub description: String,
    pub sampling: u32,
    pub unit: Unit,
    pub custom: bool,
    pub members: Mutex<Members>,
    memory: OnceLock<Arc<DmaBuffer>>,
}

#[derive(Default)]
pub struct Members {
    pub chosen: Vec<Ref<Metric>>,
    /// A custom group cannot be used until it is closed, nor after a change.
    pub closed: bool,
}

pub struct Metric {
    pub definition: Definition,
    /// For a programmed metric, its device.
    pub programmed: Option<Ref<Device>>,
    /// The custom groups that hold it.
    pub uses: AtomicU32,
}

pub struct Programmable {
    pub device: Ref<Device>,
    pub prototype: &'static Prototype,
}

fn built_in(definition: Definition) -> Ref<Metric> {
    BUILT_IN_METRICS.fetch_add(1, Relaxed);
    Ref::create(Metric { definition, programmed: None, uses: 0.into() })
}

impl Ref<Device> {
    /// Itself and its tiles.
    pub fn with_tiles(self) -> Vec<Self> {
        [&[self], &self.tiles[..]].concat()
    }

    pub fn enable_metrics(self) {
        let group = |group: catalog::GroupDefinition| {
            BUILT_IN_GROUPS.fetch_add(1, Relaxed);
            let chosen = group.metrics.into_iter().map(built_in).collect();
            Ref::create(MetricGroup {
                unit: group.unit,
                custom: false,
                members: Members { chosen, closed: true }.into(),
                ..MetricGroup::custom(
                    self,
                    group.name.into(),
                    group.description.into(),
                    group.sampling,
                )
            })
        };
        let programmable = |prototype| Ref::create(Programmable { device: self, prototype });
        self.metrics.offer.get_or_init(|| Offer {
            groups: catalog::groups().into_iter().map(group).collect(),
            programmables: PROTOTYPES.iter().map(programmable).collect(),
        });
        self.metrics.disabled.store(false, Relaxed);
    }

    pub fn disable_metrics(self) {
        self.metrics.disabled.store(true, Relaxed);
    }

    /// `None` if metrics have never been enabled.
    pub fn offer(&self) -> Option<&Offer> {
        if is_enabled_by_variable() && self.metrics.offer.get().is_none() {
            self.enable_metrics();
        }
        self.metrics.offer.get()
    }

    /// Replaces the active groups. Of two in one domain, Intel's driver keeps the later.
    pub fn activate(self, groups: &[Ref<MetricGroup>]) -> Outcome {
        let enabled = self.offer().is_some() && !self.metrics.disabled.load(Relaxed);
        require(enabled, ZE_RESULT_ERROR_UNINITIALIZED)?;
        valid(groups.iter().all(|group| group.device == self && group.members.lock().closed))?;
        let _alone = self.metrics.activation.lock();
        let mut active = self.metrics.active.lock();
        if active.iter().any(|group| !groups.contains(group)) {
            std::thread::sleep(DEACTIVATION);
        }
        if active.is_empty() != groups.is_empty() {
            Monitor::need(active.is_empty());
        }
        active.clear();
        for group in groups {
            active.retain(|earlier| earlier.unit != group.unit);
            active.push(*group);
        }
        self.site(0).export_to(active.iter().find_map(|group| group.memory()));
        Ok(())
    }

    /// Intel's driver begins each execution by walking the active groups, with no lock.
    pub fn walk_active_groups(self) {
        if self.metrics.activation.is_locked() {
            misuse("lists are executed while another thread activates metric groups");
        }
    }

    /// Whether a query pool exists on any tile of this device.
    pub fn has_query_pools(self) -> bool {
        let sharers = self.with_tiles().into_iter().chain([self.root()]);
        sharers.into_iter().any(|device| device.metrics.query_pools.load(Relaxed) > 0)
    }
}

impl MetricGroup {
    pub fn custom(device: Ref<Device>, name: String, description: String, sampling: u32) -> Self {
        let (members, memory) = Default::default();
        Self {
            device,
            name,
            description,
            sampling,
            unit: Unit::Counters,
            custom: true,
            members,
            memory,
        }
    }

    pub fn metrics(&self) -> Vec<Ref<Metric>> {
        static ADDED: LazyLock<Vec<Ref<Metric>>> =
            LazyLock::new(|| catalog::additions().map(built_in).collect());
        let members = self.members.lock();
        let added = if self.custom && members.closed { &ADDED[..] } else { &[] };
        [&members.chosen, added].concat()
    }

    /// `None` for exported memory, which has no reports.
    pub fn format(&self) -> Option<Format> {
        match (self.unit, self.sampling) {
            (Unit::Counters, TIME_BASED) => Some(Format::Streamed),
            (Unit::Counters, EVENT_BASED) => Some(Format::Queried),
            (Unit::Stalls, _) => Some(Format::Stalls),
            (Unit::KernelTrace | Unit::CopyTrace, _) => Some(Format::Trace),
            _ => None,
        }
    }

    pub fn recipe(&self) -> Outcome<Recipe> {
        let format = self.format().filter(|format| *format != Format::Trace);
        Ok(Recipe {
            format: format.ok_or(ZE_RESULT_ERROR_INVALID_ARGUMENT)?,
            tiles: self.device.packets() as usize,
            formulas: self.metrics().iter().map(|metric| metric.definition.formula).collect(),
        })
    }

    pub fn memory(&self) -> Option<Arc<DmaBuffer>> {
        let create = || Arc::new(DmaBuffer::new(EXPORTED_BYTES));
        (self.unit == Unit::ExportedMemory).then(|| self.memory.get_or_init(create).clone())
    }
}

impl Ref<MetricGroup> {
    pub fn is_active(self) -> bool {
        self.device.metrics.active.lock().contains(&self)
    }
}

/// A stream that is open for as long as this lives.
pub struct OpenStream {
    pub site: Site,
    handle: usize,
}

impl OpenStream {
    /// `source` gets the present time.
    pub fn new(
        handle: usize,
        site: Site,
        notify_at: usize,
        event: Option<Ref<Event>>,
        source: impl FnOnce(u64) -> Source,
    ) -> Self {
        let place = event.and_then(|event| event.follow(site.monitor, handle));
        let notify = Box::new(move || place.iter().for_each(|place| place.signal_from_host()));
        site.monitor.open(handle, |now_ns| {
            Stream::new(source(now_ns), site.tiles.clone(), notify_at, notify)
        });
        Self { site, handle }
    }

    pub fn with<T>(&self, act: impl FnOnce(&mut Stream) -> T) -> T {
        self.site.monitor.with_stream(self.handle, act).expect("it is open until dropped")
    }
}

impl Drop for OpenStream {
    fn drop(&mut self) {
        self.site.monitor.close(self.handle);
    }
}

pub struct Streamer(pub OpenStream);

pub struct MetricTracer {
    pub stream: OpenStream,
    pub groups: Vec<Ref<MetricGroup>>,
}

pub struct Decoder {
    pub device: Ref<Device>,
    pub metrics: Vec<Ref<Metric>>,
}

pub struct QueryPool {
    pub group: Ref<MetricGroup>,
    pub size: u32,
}

pub struct Query {
    pub pool: Ref<QueryPool>,
    pub measurement: Arc<Mutex<Measurement>>,
}

#[derive(Default)]
pub struct Measurement {
    /// `None` if the group was not active at the begin.
    begun: Option<Vec<Totals>>,
    /// One for each tile, from the latest end.
    pub reports: Vec<Report>,
}

impl Measurement {
    pub fn begin(&mut self, group: Ref<MetricGroup>) {
        self.begun = group.is_active().then(|| group.device.site(0).totals());
    }

    pub fn end(&mut self, group: Ref<MetricGroup>) {
        let site = group.device.site(0);
        let lost = |tile| {
            let mut report = crate::counters::raw::counter_report(Totals::default(), 0, tile);
            report[counter::LOST] = 1;
            report
        };
        self.reports = match self.begun.take() {
            Some(begun) => site.reports_since(&begun),
            None => (0..site.tiles.len()).map(lost).collect(),
        };
    }
}
