//! What a check works with: a device with the kernel built for it, and the library.

use super::expected::{self, Expected};
use super::features::{self, require};
use super::kernel;
use crate::child_check::doing;
use crate::doctor::client::{Client, Records};
use anyhow::{Context, Result, bail, ensure};
use level_zero::{Device, Event, EventKind, Gpu, Module, catch};
use pti_abi::pti_view_kind::{self, *};
use pti_abi::ptix_loss_reason::PTIX_LOSS_BUILT_BEFORE_TRACING;
use std::mem;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

const OPERATIONS: &[pti_view_kind] = &[
    PTI_VIEW_DEVICE_GPU_KERNEL,
    PTI_VIEW_DEVICE_GPU_MEM_COPY,
    PTI_VIEW_DEVICE_GPU_MEM_COPY_P2P,
    PTI_VIEW_DEVICE_GPU_MEM_FILL,
];

/// Ends a run without the library at the point where only records are left to look at.
#[derive(Debug, thiserror::Error)]
#[error("the library is not loaded")]
pub struct Untraced;

pub struct Fixture {
    pub gpu: Gpu,
    pub module: Module,
    /// Whether the library is used. It is not in the run that tells whether a failure needs it.
    is_traced: bool,
    is_tracing: AtomicBool,
    /// The traced operations that have finished since the last comparison.
    entries: Mutex<Vec<Expected>>,
    compared: AtomicUsize,
    /// The runs of work from before tracing. Each must be counted as a loss.
    whole_runs: AtomicUsize,
}

fn build_module(gpu: Gpu) -> Result<Module> {
    let spirv = kernel::spirv();
    // SAFETY: the module is valid, and each work-item touches one word of its argument.
    catch(|| unsafe { gpu.module(&spirv) }).with_context(|| {
        // SAFETY: as above.
        let log = unsafe { gpu.build_log(&spirv) };
        let said =
            format!("the driver's compiler (package libigc2) made no kernel. {}", log.trim());
        said.trim_end_matches([' ', '.']).to_owned()
    })
}

impl Fixture {
    /// Makes a context and builds the kernel. It does not load the library yet, so a check can make
    /// objects that the library has never seen.
    pub fn new(device: Device, is_traced: bool) -> Result<Self> {
        doing("building the kernel");
        let engine = *device.compute_engines().first().context("no engine runs kernels")?;
        let gpu = Gpu::new(device).on_engine(engine);
        let module = build_module(gpu)?;
        let (is_tracing, entries, compared, whole_runs) = Default::default();
        Ok(Self { gpu, module, is_traced, is_tracing, entries, compared, whole_runs })
    }

    /// Makes a fixture like this one on another device.
    pub fn beside(&self, device: Device) -> Result<Self> {
        Self::new(device, self.is_traced)
    }

    pub fn client(&self) -> Result<Client> {
        if self.is_traced { Client::start() } else { Err(Untraced.into()) }
    }

    /// Runs `work` with the library, or does nothing in a run without it.
    pub fn with_client(&self, work: impl FnOnce(Client) -> Result<()>) -> Result<()> {
        if self.is_traced { work(Client::start()?) } else { Ok(()) }
    }

    pub fn start(&self) -> Result<()> {
        self.switch(true)
    }

    /// Starts tracing after lists or events have been made.
    pub fn start_late(&self) -> Result<()> {
        let lack = "this loader or driver cannot trace what was made before tracing began";
        self.with_client(|client| require(client.can_start_late(), lack))?;
        self.start()
    }

    pub fn stop(&self) -> Result<()> {
        self.switch(false)
    }

    fn switch(&self, on: bool) -> Result<()> {
        self.with_client(|client| client.switch(OPERATIONS, on))?;
        self.is_tracing.store(on, Relaxed);
        doing("submitting work");
        Ok(())
    }

    pub fn is_tracing(&self) -> bool {
        self.is_tracing.load(Relaxed)
    }

    pub fn event(&self, kind: EventKind) -> Result<Event> {
        features::event(self.gpu, kind)
    }

    pub fn expect(&self, entries: impl Iterator<Item = Expected>) {
        self.entries.lock().expect("no holder panics").extend(entries);
    }

    pub fn expect_whole_run(&self) {
        self.whole_runs.fetch_add(1, Relaxed);
    }

    /// Flushes, and holds the records against all that has finished. No record may have been lost,
    /// but those inside whole runs.
    pub fn records(&self) -> Result<Records> {
        let client = self.client()?;
        let records = client.take()?;
        let (mut losses, whole_runs) = (client.losses()?, self.whole_runs.load(Relaxed) as u64);
        if whole_runs > 0 {
            let old = losses.extract_if(.., |loss| loss.0 == PTIX_LOSS_BUILT_BEFORE_TRACING);
            let counted: u64 = old.map(|loss| loss.1).sum();
            ensure!(
                counted >= whole_runs,
                "work that ran whole is not counted as built before tracing"
            );
        }
        if let Some((_, count, why)) = losses.first() {
            bail!("the library lost {count} records: {why}");
        }
        let entries = mem::take(&mut *self.entries.lock().expect("no holder panics"));
        expected::compare(&entries, &records.operations)?;
        self.compared.fetch_add(entries.len(), Relaxed);
        doing("submitting work");
        Ok(records)
    }

    /// Compares the records in the middle of a check. A run without the library goes past it.
    pub fn compare(&self) -> Result<()> {
        self.with_client(|_| self.records().map(drop))
    }

    /// Ends a check as PyTorch ends a profile: the views go off, and then comes the flush.
    pub fn conclude(&self) -> Result<String> {
        self.stop()?;
        self.records()?;
        Ok(format!("{} records", self.compared.load(Relaxed)))
    }
}
