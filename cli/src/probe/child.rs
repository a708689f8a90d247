//! The child's side.

use super::{MARK, Message, Probe};
use crate::{doctor, installation, metrics};
use anyhow::Result;
use pti_abi::Pti;
use serde::Serialize;
use std::process::ExitCode;

pub const LAST_STAGE: &str = "exiting";

/// How `doctor` and `metrics` start their children. It can change in any release.
#[derive(clap::Args)]
pub struct Options {
    request: String,
}

pub fn main(options: Options) -> Result<ExitCode> {
    let request = serde_json::from_str(&options.request)?;
    let done = level_zero::catch(|| match request {
        Probe::Stack => doctor::stack::probe(),
        Probe::Tracing => doctor::tracing::probe(),
        Probe::Xpti => doctor::xpti::probe(),
        Probe::Identify(file) => doctor::program::identity::probe(&file),
        Probe::Groups => metrics::groups::probe(),
        Probe::Engines { interval } => metrics::engines::probe(interval),
        Probe::SelfTest { check, device, traced } => {
            doctor::self_test::probe(&check, device, traced)
        }
    });
    if let Err(error) = done.unwrap_or_else(|refusal| Err(refusal.into())) {
        send(Message::<()>::Error(format!("{error:#}")));
    }
    doing(LAST_STAGE);
    Ok(ExitCode::SUCCESS)
}

/// Says what comes next, in words that follow "it crashed while".
pub fn doing(stage: &str) {
    send(Message::<()>::Doing(stage.into()));
}

pub fn answer(answer: impl Serialize) {
    send(Message::Answer(answer));
}

fn send(message: Message<impl Serialize>) {
    // One write, so that what a driver's thread prints does not land inside it.
    let line = format!("{MARK}{}\n", serde_json::to_string(&message).expect("it is plain data"));
    print!("{line}");
}

/// The library that was installed with this program.
pub fn open_library() -> Result<Pti> {
    doing("loading the library");
    // SAFETY: the file is ours, and no other thread of this program is running.
    Ok(unsafe { Pti::open(installation::library()?) }?)
}
