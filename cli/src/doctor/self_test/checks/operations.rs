//! Each kind of launch, copy and fill, with its results.

use super::super::features::{self, Lacks};
use super::super::fixture::Fixture;
use super::super::work::Work;
use super::super::work::{GROUP_SIZE, copy_of};
use super::lists::mixture;
use crate::doctor::client::What;
use anyhow::{Result, ensure};
use level_zero::{Gpu, Launch, MemoryKind::*, catch};

const WORDS: usize = 16 * 1024;
const BYTES: usize = WORDS * size_of::<u32>();

/// Checks the device alone: the library is never loaded.
pub fn untraced(fixture: &Fixture) -> Result<String> {
    let mut work = Work::new(fixture, fixture.gpu.unordered_immediate_list());
    let transfer = mixture(&mut work);
    work.finish()?;
    transfer.check()?;
    Ok("kernels, a fill and a copy give the right results".into())
}

fn launch_by(fixture: &Fixture, how: Launch) -> Result<String> {
    fixture.start()?;
    let mut work = Work::in_order(fixture);
    (0..4).for_each(|_| _ = work.launch_by(how, work.list));
    work.finish()?;
    fixture.conclude()
}

pub fn indirect(fixture: &Fixture) -> Result<String> {
    launch_by(fixture, Launch::Indirect(fixture.gpu.host_memory(size_of::<[u32; 3]>())))
}

pub fn with_arguments(fixture: &Fixture) -> Result<String> {
    features::require_api(fixture.gpu, 14)?;
    launch_by(fixture, Launch::WithArguments([GROUP_SIZE, 1, 1]))
}

/// Sends words on a round trip through each kind of memory.
pub fn copies(fixture: &Fixture) -> Result<String> {
    fixture.start()?;
    let mut work = Work::in_order(fixture);
    for route in [
        &[Host, Device, Device, Host][..],
        &[Unregistered, Device, Unregistered],
        &[Shared, Device, Shared],
        &[Host, Host, Shared, Host],
    ] {
        let stops: Vec<_> = route.iter().map(|&at| fixture.gpu.memory(at, BYTES)).collect();
        stops[0].write_words(1..);
        stops.windows(2).for_each(|pair| work.copy(pair[1], pair[0]));
        work.finish()?;
        let arrived = stops[stops.len() - 1].read_words() == stops[0].read_words();
        ensure!(arrived, "copies along {route:?} gave the wrong bytes");
    }
    fixture.conclude()
}

pub fn region(fixture: &Fixture) -> Result<String> {
    const PITCH: u32 = 1024;
    const ROWS: u32 = BYTES as u32 / PITCH;
    fixture.start()?;
    let mut work = Work::in_order(fixture);
    let (from, to) = (fixture.gpu.memory(Host, BYTES), fixture.gpu.memory(Host, BYTES));
    let between = fixture.gpu.memory(Device, BYTES);
    from.write_words(0..);
    to.write_words([0; WORDS]);
    for (to, from) in [(between, from), (to, between)] {
        let left_half = copy_of(to, from, to.size() / 2);
        work.append(left_half, |list| list.copy_region(to, from, [PITCH / 2, ROWS, 1], PITCH));
    }
    work.finish()?;
    let right =
        (0..WORDS as u32).map(|index| if 4 * index % PITCH < PITCH / 2 { index } else { 0 });
    ensure!(to.read_words().into_iter().eq(right), "copies of a region gave the wrong bytes");
    fixture.conclude()
}

pub fn fills(fixture: &Fixture) -> Result<String> {
    const PATTERNS: [(&[u8], u32); 3] =
        [(&[7], 0x0707_0707), (&[1, 2], 0x0201_0201), (&[1, 2, 3, 4], 0x0403_0201)];
    fixture.start()?;
    let (mut work, seen) = (Work::in_order(fixture), fixture.gpu.memory(Host, BYTES));
    for kind in [Device, Host, Shared] {
        let memory = fixture.gpu.memory(kind, BYTES);
        for (pattern, word) in PATTERNS {
            work.fill(memory, pattern);
            work.copy(seen, memory);
            work.finish()?;
            ensure!(
                seen.read_words() == [word; WORDS],
                "a fill of {kind:?} memory gave the wrong bytes"
            );
        }
    }
    fixture.conclude()
}

pub fn peer_copy(fixture: &Fixture) -> Result<String> {
    let own = fixture.gpu.device;
    let peer = crate::devices::all()?
        .into_iter()
        .find(|&other| catch(|| own.can_reach(other)).unwrap_or(false));
    let device = peer.ok_or(Lacks("the device can reach no other".into()))?;
    let beside = Gpu { device, ..fixture.gpu };
    fixture.start()?;
    let mut work = Work::in_order(fixture);
    let (near, far) = (fixture.gpu.memory(Device, BYTES), beside.memory(Device, BYTES));
    work.fill(near, &[1]);
    let what = What::PeerCopy { bytes: near.size() as u64 };
    work.append(what, |list| list.copy(far, near));
    work.finish()?;
    let summary = fixture.conclude()?;
    let seen = fixture.gpu.memory(Host, BYTES);
    work.copy(seen, far);
    work.finish()?;
    ensure!(seen.read_words() == [0x0101_0101; WORDS], "a copy to a peer gave the wrong bytes");
    Ok(summary)
}
