//! Each kind of list, on each engine and tile.

use super::super::features::{self, require};
use super::super::{lab::Lab, work::Work};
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

    /// Also makes ready for another run.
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

pub fn in_order(lab: &Lab) -> Result<String> {
    lab.start()?;
    features::require_in_order_lists(lab.gpu)?;
    run_mixture(lab.work(lab.gpu.immediate_list()))?;
    lab.conclude()
}

pub fn out_of_order(lab: &Lab) -> Result<String> {
    lab.start()?;
    run_mixture(lab.work(lab.gpu.unordered_immediate_list()))?;
    lab.conclude()
}

pub fn synchronous(lab: &Lab) -> Result<String> {
    lab.start()?;
    let mut work = lab.work(lab.gpu.immediate_list_with(0, ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS));
    let transfer = mixture(&mut work);
    transfer.check()?;
    work.wait(|| ())?;
    lab.conclude()
}

/// Closes a regular list and runs it again and again.
pub fn rerun(work: &mut Work, transfer: &Transfer) -> Result<()> {
    let queue = work.gpu.queue();
    work.list.close();
    (0..RUNS).try_for_each(|_| work.run(queue).and_then(|()| transfer.check()))
}

/// Each list is also reset and built anew.
pub fn regular(lab: &Lab) -> Result<String> {
    lab.start()?;
    for list in features::regular_lists(lab.gpu) {
        let mut work = lab.work(list);
        for _ in 0..2 {
            let transfer = mixture(&mut work);
            rerun(&mut work, &transfer)?;
            work.reset();
        }
    }
    lab.conclude()
}

pub fn on_immediate(lab: &Lab) -> Result<String> {
    lab.start()?;
    features::require_in_order_lists(lab.gpu)?;
    features::require_extension(lab.gpu, ZE_IMMEDIATE_COMMAND_LIST_APPEND_EXP_NAME)?;
    let mut work = lab.work(lab.gpu.regular_list(ZE_COMMAND_LIST_FLAG_IN_ORDER));
    let (immediate, transfer) = (lab.gpu.immediate_list(), mixture(&mut work));
    work.list.close();
    for _ in 0..RUNS {
        work.submit(immediate.handle(), |regular| immediate.execute(regular));
        work.finish_on(immediate)?;
        transfer.check()?;
    }
    lab.conclude()
}

pub fn graph(lab: &Lab, before_tracing: bool) -> Result<String> {
    if !before_tracing {
        lab.start()?;
    }
    let mut work = lab.in_order();
    features::require_extension(lab.gpu, ZE_RECORD_REPLAY_GRAPH_EXT_NAME)?;
    work.is_recording = true;
    let mut transfer = None;
    let graph = work.list.capture(|| transfer = Some(mixture(&mut work))).instantiate();
    let transfer = transfer.expect("a capture calls its closure");
    if before_tracing {
        work.whole_run = Some("[graph replay]");
        lab.start_late()?;
    } else {
        // Without this the library cannot see into a graph, and counts its runs as lost.
        features::require_extension(lab.gpu, ZE_COMMAND_VISIT_EXT_NAME.to_bytes())?;
    }
    for _ in 0..RUNS {
        work.submit(work.list.handle(), |list| list.replay(graph));
        work.finish()?;
        transfer.check()?;
    }
    lab.conclude()
}

pub fn compute_engines(lab: &Lab) -> Result<String> {
    lab.start()?;
    let engines = lab.gpu.device.compute_engines();
    let mut all = Vec::new();
    for &engine in &engines {
        let mut work = lab.in_order_on(lab.gpu.on_engine(engine));
        work.launches(RUNS);
        all.push(work);
    }
    all.iter_mut().try_for_each(Work::finish)?;
    Ok(format!("{} from {} engines", lab.conclude()?, engines.len()))
}

pub fn copy_engines(lab: &Lab) -> Result<String> {
    let engines = lab.gpu.device.copy_engines();
    require(!engines.is_empty(), "the device has no engine that only copies")?;
    lab.start()?;
    engines.iter().try_for_each(|&engine| transfer_on(lab, lab.gpu.on_engine(engine)))?;
    Ok(format!("{} from {} engines", lab.conclude()?, engines.len()))
}

fn transfer_on(lab: &Lab, gpu: Gpu) -> Result<()> {
    for list in features::immediate_lists(gpu) {
        let mut work = Work::new(lab, gpu, list);
        let transfer = Transfer::append(&mut work);
        work.finish()?;
        transfer.check()?;
    }
    let mut work = Work::new(lab, gpu, gpu.regular_list(0));
    let transfer = Transfer::append(&mut work);
    rerun(&mut work, &transfer)
}

pub fn tiles(lab: &Lab) -> Result<String> {
    let tiles = lab.gpu.device.tiles();
    require(!tiles.is_empty(), "the device has no tiles")?;
    for &tile in &tiles {
        let lab = lab.beside(tile)?;
        lab.start()?;
        run_mixture(lab.in_order())?;
        lab.stop()?;
        lab.compare()?;
    }
    Ok(format!("{} tiles", tiles.len()))
}
