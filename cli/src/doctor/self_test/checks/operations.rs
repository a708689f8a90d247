//! Each kind of launch, copy and fill, with its results.

use super::super::lab::Lab;
use super::super::work::{GROUPS, copy_of};
use super::lists::mixture;
use crate::doctor::client::What;
use crate::level_zero::{self, Events, Lacks, Launch, Place::*};
use anyhow::{Result, ensure};

const WORDS: usize = 16 * 1024;

/// The library is never loaded.
pub fn untraced(lab: &Lab) -> Result<String> {
    let mut work = lab.work(lab.gpu.out_of_order_list()?)?;
    let transfer = mixture(&mut work)?;
    work.finish()?;
    transfer.check()?;
    Ok("kernels, a fill and a copy give the right results".into())
}

fn launch_by(lab: &Lab, how: Launch) -> Result<String> {
    lab.start()?;
    let mut work = lab.in_order()?;
    (0..4).try_for_each(|_| work.launch_by(how, Events::NONE).map(drop))?;
    work.finish()?;
    lab.conclude()
}

pub fn indirect(lab: &Lab) -> Result<String> {
    let counts = lab.gpu.memory(Host, 3)?;
    counts.write([GROUPS, 1, 1]);
    launch_by(lab, Launch::Indirect(counts))
}

pub fn with_arguments(lab: &Lab) -> Result<String> {
    launch_by(lab, Launch::WithArguments)
}

/// Words make a round trip through each kind of memory.
pub fn copies(lab: &Lab) -> Result<String> {
    lab.start()?;
    let mut work = lab.in_order()?;
    for route in [
        &[Host, Device, Device, Host][..],
        &[Heap, Device, Heap],
        &[Shared, Device, Shared],
        &[Host, Host, Shared, Host],
    ] {
        let stops: Result<Vec<_>> = route.iter().map(|&at| lab.gpu.memory(at, WORDS)).collect();
        let stops = stops?;
        stops[0].write(1..);
        stops.windows(2).try_for_each(|pair| work.copy(pair[1], pair[0]))?;
        work.finish()?;
        let arrived = stops[stops.len() - 1].read() == stops[0].read();
        ensure!(arrived, "copies along {route:?} gave the wrong bytes");
    }
    lab.conclude()
}

pub fn region(lab: &Lab) -> Result<String> {
    const PITCH: u32 = 256;
    lab.start()?;
    let mut work = lab.in_order()?;
    let (from, to) = (lab.gpu.memory(Host, WORDS)?, lab.gpu.memory(Host, WORDS)?);
    let between = lab.gpu.memory(Device, WORDS)?;
    from.write(0..);
    to.write([0; WORDS]);
    for (to, from) in [(between, from), (to, between)] {
        let left_half = copy_of(to, from, to.bytes() / 2);
        work.append(left_half, |list| list.copy_region(to, from, PITCH / 2, PITCH))?;
    }
    work.finish()?;
    let right = (0..WORDS as u32).map(|index| if index % PITCH < PITCH / 2 { index } else { 0 });
    ensure!(to.read().into_iter().eq(right), "copies of a region gave the wrong bytes");
    lab.conclude()
}

pub fn fills(lab: &Lab) -> Result<String> {
    const PATTERNS: [(&[u8], u32); 3] =
        [(&[7], 0x0707_0707), (&[1, 2], 0x0201_0201), (&[1, 2, 3, 4], 0x0403_0201)];
    lab.start()?;
    let (mut work, seen) = (lab.in_order()?, lab.gpu.memory(Host, WORDS)?);
    for place in [Device, Host, Shared] {
        let memory = lab.gpu.memory(place, WORDS)?;
        for (pattern, word) in PATTERNS {
            work.fill(memory, pattern)?;
            work.copy(seen, memory)?;
            work.finish()?;
            ensure!(
                seen.read() == [word; WORDS],
                "a fill of {place:?} memory gave the wrong bytes"
            );
        }
    }
    lab.conclude()
}

pub fn peer_copy(lab: &Lab) -> Result<String> {
    let own = lab.gpu.device;
    let is_peer = |other: &level_zero::Device| own.can_reach(other).unwrap_or(false);
    let peer = level_zero::Device::all()?.into_iter().find(is_peer);
    let mut beside = lab.gpu;
    beside.device = peer.ok_or(Lacks("the device can reach no other".into()))?;
    lab.start()?;
    let mut work = lab.in_order()?;
    let (near, far) = (lab.gpu.memory(Device, WORDS)?, beside.memory(Device, WORDS)?);
    work.fill(near, &[1])?;
    let what = What::PeerCopy { bytes: near.bytes() as u64 };
    work.append(what, |list| list.copy(far, near, Events::NONE))?;
    work.finish()?;
    let summary = lab.conclude()?;
    let seen = lab.gpu.memory(Host, WORDS)?;
    work.copy(seen, far)?;
    work.finish()?;
    ensure!(seen.read() == [0x0101_0101; WORDS], "a copy to a peer gave the wrong bytes");
    Ok(summary)
}
