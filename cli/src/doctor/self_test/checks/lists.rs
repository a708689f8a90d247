//! Each kind of list, on each engine and tile.

use super::super::{lab::Lab, work::Work};
use crate::level_zero::{Events, Gpu, Memory, Place, require};
use anyhow::{Result, ensure};
use level_zero_sys::{ZE_COMMAND_LIST_FLAG_IN_ORDER, ZE_COMMAND_VISIT_EXT_NAME};

const RUNS: usize = 4;
const WORDS: usize = 4096;

/// A fill of device memory and a copy of it to the host.
pub struct Transfer(Memory);

impl Transfer {
    pub fn append(work: &mut Work) -> Result<Self> {
        let gpu = work.list.gpu;
        let (device, host) = (gpu.memory(Place::Device, WORDS)?, gpu.memory(Place::Host, WORDS)?);
        host.write([0; WORDS]);
        // Some copy engines take no longer pattern.
        work.fill(device, &[0x5a])?;
        if !work.list.is_in_order {
            work.list.barrier(Events::NONE)?;
        }
        work.copy(host, device)?;
        Ok(Self(host))
    }

    /// Also makes ready for another run.
    pub fn check(&self) -> Result<()> {
        ensure!(self.0.read() == [0x5a5a_5a5a; WORDS], "a fill and a copy gave the wrong bytes");
        self.0.write([0; WORDS]);
        Ok(())
    }
}

pub fn mixture(work: &mut Work) -> Result<Transfer> {
    work.launches(4)?;
    let transfer = Transfer::append(work)?;
    work.launches(4)?;
    Ok(transfer)
}

fn run_mixture(mut work: Work) -> Result<()> {
    for _ in 0..RUNS {
        let transfer = mixture(&mut work)?;
        work.finish()?;
        transfer.check()?;
    }
    Ok(())
}

pub fn in_order(lab: &Lab) -> Result<String> {
    lab.start()?;
    run_mixture(lab.work(lab.gpu.in_order_list()?)?)?;
    lab.conclude()
}

pub fn out_of_order(lab: &Lab) -> Result<String> {
    lab.start()?;
    run_mixture(lab.work(lab.gpu.out_of_order_list()?)?)?;
    lab.conclude()
}

pub fn synchronous(lab: &Lab) -> Result<String> {
    lab.start()?;
    let mut work = lab.work(lab.gpu.synchronous_list()?)?;
    let transfer = mixture(&mut work)?;
    work.wait(|_| transfer.check())?;
    lab.conclude()
}

/// Closes a regular list and runs it again and again.
pub fn rerun(work: &mut Work, transfer: &Transfer) -> Result<()> {
    let queue = work.list.gpu.queue()?;
    work.list.close()?;
    (0..RUNS).try_for_each(|_| work.run(&queue).and_then(|()| transfer.check()))
}

/// Each list is also reset and built anew.
pub fn regular(lab: &Lab) -> Result<String> {
    lab.start()?;
    for list in lab.gpu.regular_lists()? {
        let mut work = lab.work(list)?;
        for _ in 0..2 {
            let transfer = mixture(&mut work)?;
            rerun(&mut work, &transfer)?;
            work.reset()?;
        }
    }
    lab.conclude()
}

pub fn on_immediate(lab: &Lab) -> Result<String> {
    lab.start()?;
    let mut work = lab.work(lab.gpu.regular_list(ZE_COMMAND_LIST_FLAG_IN_ORDER)?)?;
    let (immediate, transfer) = (lab.gpu.in_order_list()?, mixture(&mut work)?);
    work.list.close()?;
    for _ in 0..RUNS {
        work.submit(immediate.handle as usize, |regular| immediate.execute(regular))?;
        work.wait(|_| immediate.finish())?;
        transfer.check()?;
    }
    lab.conclude()
}

pub fn graph(lab: &Lab, before_tracing: bool) -> Result<String> {
    if !before_tracing {
        lab.start()?;
    }
    let mut work = lab.in_order()?;
    work.list.begin_capture()?;
    work.is_recording = true;
    let transfer = mixture(&mut work)?;
    let graph = work.list.end_capture()?;
    if before_tracing {
        work.whole_run = Some("[graph replay]");
        lab.start_late()?;
    } else {
        // Without this the library cannot see into a graph, and counts its runs as lost.
        lab.gpu.device.driver.require_extension(ZE_COMMAND_VISIT_EXT_NAME.to_bytes())?;
    }
    for _ in 0..RUNS {
        work.submit(work.list.handle as usize, |list| list.replay(&graph))?;
        work.finish()?;
        transfer.check()?;
    }
    lab.conclude()
}

pub fn compute_engines(lab: &Lab) -> Result<String> {
    lab.start()?;
    let engines = lab.gpu.device.engines(true)?;
    let mut all = Vec::new();
    for &engine in &engines {
        let mut work = lab.in_order_on(lab.gpu.on(engine))?;
        work.launches(RUNS)?;
        all.push(work);
    }
    all.iter_mut().try_for_each(Work::finish)?;
    Ok(format!("{} from {} engines", lab.conclude()?, engines.len()))
}

pub fn copy_engines(lab: &Lab) -> Result<String> {
    let engines = lab.gpu.device.engines(false)?;
    require(!engines.is_empty(), "the device has no engine that only copies")?;
    lab.start()?;
    engines.iter().try_for_each(|&engine| transfer_on(lab, lab.gpu.on(engine)))?;
    Ok(format!("{} from {} engines", lab.conclude()?, engines.len()))
}

fn transfer_on(lab: &Lab, gpu: Gpu) -> Result<()> {
    for list in gpu.immediate_lists()? {
        let mut work = lab.work(list)?;
        let transfer = Transfer::append(&mut work)?;
        work.finish()?;
        transfer.check()?;
    }
    let mut work = lab.work(gpu.regular_list(0)?)?;
    let transfer = Transfer::append(&mut work)?;
    rerun(&mut work, &transfer)
}

pub fn tiles(lab: &Lab) -> Result<String> {
    let tiles = lab.gpu.device.tiles()?;
    require(!tiles.is_empty(), "the device has no tiles")?;
    for &tile in &tiles {
        let lab = lab.beside(tile)?;
        lab.start()?;
        run_mixture(lab.in_order()?)?;
        lab.stop()?;
        lab.compare()?;
    }
    Ok(format!("{} tiles", tiles.len()))
}
