//! Each kind of list, on each engine and tile.

use super::super::features::{self, require};
use super::super::{fixture::Fixture, work::Work};
use anyhow::{Result, ensure};
use level_zero::{Gpu, Memory};
use level_zero_sys::*;

const RUNS: usize = 4;
const WORDS: usize = 4096;
const BYTES: usize = WORDS * size_of::<u32>();

/// A fill of device memory and a copy of it to the host.
pub struct Transfer(Memory);

impl Transfer {
    pub fn append(work: &mut Work) -> Self {
        let gpu = work.gpu;
        let (device, host) = (gpu.device_memory(BYTES), gpu.host_memory(BYTES));
        host.write_words([0; WORDS]);
        // Some copy engines take no longer pattern.
        work.fill(device, &[0x5a]);
        if !work.list.is_in_order {
            work.list.barrier();
        }
        work.copy(host, device);
        Self(host)
    }

    /// Checks the bytes that have arrived, and clears them for another run.
    pub fn check(&self) -> Result<()> {
        ensure!(
            self.0.read_words() == [0x5a5a_5a5a; WORDS],
            "a fill and a copy gave the wrong bytes"
        );
        self.0.write_words([0; WORDS]);
        Ok(())
    }
}

pub fn mixture(work: &mut Work) -> Transfer {
    work.launches(4);
    let transfer = Transfer::append(work);
    work.launches(4);
    transfer
}

fn run_mixture(mut work: Work) -> Result<()> {
    for _ in 0..RUNS {
        let transfer = mixture(&mut work);
        work.finish()?;
        transfer.check()?;
    }
    Ok(())
}

pub fn in_order(fixture: &Fixture) -> Result<String> {
    fixture.start()?;
    features::require_in_order_lists(fixture.gpu)?;
    run_mixture(Work::new(fixture, fixture.gpu.immediate_list()))?;
    fixture.conclude()
}

pub fn out_of_order(fixture: &Fixture) -> Result<String> {
    fixture.start()?;
    run_mixture(Work::new(fixture, fixture.gpu.unordered_immediate_list()))?;
    fixture.conclude()
}

pub fn synchronous(fixture: &Fixture) -> Result<String> {
    fixture.start()?;
    let mut work =
        Work::new(fixture, fixture.gpu.immediate_list_with(0, ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS));
    let transfer = mixture(&mut work);
    transfer.check()?;
    work.wait(|| ())?;
    fixture.conclude()
}

/// Closes a regular list and runs it again and again.
pub fn rerun(work: &mut Work, transfer: &Transfer) -> Result<()> {
    let queue = work.gpu.queue();
    work.list.close();
    (0..RUNS).try_for_each(|_| work.run(queue).and_then(|()| transfer.check()))
}

/// Runs a regular list of each kind, which is then reset and built anew.
pub fn regular(fixture: &Fixture) -> Result<String> {
    fixture.start()?;
    for list in features::regular_lists(fixture.gpu) {
        let mut work = Work::new(fixture, list);
        for _ in 0..2 {
            let transfer = mixture(&mut work);
            rerun(&mut work, &transfer)?;
            work.reset();
        }
    }
    fixture.conclude()
}

pub fn on_immediate(fixture: &Fixture) -> Result<String> {
    fixture.start()?;
    features::require_in_order_lists(fixture.gpu)?;
    features::require_extension(fixture.gpu, ZE_IMMEDIATE_COMMAND_LIST_APPEND_EXP_NAME)?;
    let mut work = Work::new(fixture, fixture.gpu.regular_list(ZE_COMMAND_LIST_FLAG_IN_ORDER));
    let (immediate, transfer) = (fixture.gpu.immediate_list(), mixture(&mut work));
    work.list.close();
    for _ in 0..RUNS {
        work.submit(immediate.handle(), |regular| immediate.execute(regular));
        work.finish_on(immediate)?;
        transfer.check()?;
    }
    fixture.conclude()
}

pub fn graph(fixture: &Fixture, before_tracing: bool) -> Result<String> {
    if !before_tracing {
        fixture.start()?;
    }
    let mut work = Work::in_order(fixture);
    features::require_extension(fixture.gpu, ZE_RECORD_REPLAY_GRAPH_EXT_NAME)?;
    work.is_recording = true;
    let mut transfer = None;
    let graph = work.list.capture(|| transfer = Some(mixture(&mut work))).instantiate();
    let transfer = transfer.expect("a capture calls its closure");
    if before_tracing {
        work.whole_run = Some("[graph replay]");
        fixture.start_late()?;
    } else {
        // Without this the library cannot see into a graph, and counts its runs as lost.
        features::require_extension(fixture.gpu, ZE_COMMAND_VISIT_EXT_NAME.to_bytes())?;
    }
    for _ in 0..RUNS {
        work.submit(work.list.handle(), |list| list.replay(graph));
        work.finish()?;
        transfer.check()?;
    }
    fixture.conclude()
}

pub fn compute_engines(fixture: &Fixture) -> Result<String> {
    fixture.start()?;
    let engines = fixture.gpu.device.compute_engines();
    let mut all = Vec::new();
    for &engine in &engines {
        let mut work = Work::in_order_on(fixture, fixture.gpu.on_engine(engine));
        work.launches(RUNS);
        all.push(work);
    }
    all.iter_mut().try_for_each(Work::finish)?;
    Ok(format!("{} from {} engines", fixture.conclude()?, engines.len()))
}

pub fn copy_engines(fixture: &Fixture) -> Result<String> {
    let engines = fixture.gpu.device.copy_engines();
    require(!engines.is_empty(), "the device has no engine that only copies")?;
    fixture.start()?;
    engines.iter().try_for_each(|&engine| transfer_on(fixture, fixture.gpu.on_engine(engine)))?;
    Ok(format!("{} from {} engines", fixture.conclude()?, engines.len()))
}

fn transfer_on(fixture: &Fixture, gpu: Gpu) -> Result<()> {
    for list in features::immediate_lists(gpu) {
        let mut work = Work::on(fixture, gpu, list);
        let transfer = Transfer::append(&mut work);
        work.finish()?;
        transfer.check()?;
    }
    let mut work = Work::on(fixture, gpu, gpu.regular_list(0));
    let transfer = Transfer::append(&mut work);
    rerun(&mut work, &transfer)
}

pub fn tiles(fixture: &Fixture) -> Result<String> {
    let tiles = fixture.gpu.device.tiles();
    require(!tiles.is_empty(), "the device has no tiles")?;
    for &tile in &tiles {
        let fixture = &fixture.beside(tile)?;
        fixture.start()?;
        run_mixture(Work::in_order(fixture))?;
        fixture.stop()?;
        fixture.compare()?;
    }
    Ok(format!("{} tiles", tiles.len()))
}
