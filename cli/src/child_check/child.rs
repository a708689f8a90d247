//! The child's side: it tells its parent how far it has come, and what it has found.

use super::message::{LAST_STAGE, MARK, Message};
use crate::{installation, libraries};
use anyhow::Result;
use pti_abi::Pti;
use serde::Serialize;

/// Says how the check has ended.
pub fn conclude(outcome: Result<()>) {
    if let Err(error) = outcome {
        send(Message::<()>::Error(format!("{error:#}")));
    }
    doing(LAST_STAGE);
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

/// Loads the library that was installed with this program.
pub fn open_library() -> Result<Pti> {
    doing("loading the library");
    let file = installation::library()?;
    // SAFETY: the file is ours, and no other thread of this program is running.
    unsafe { Pti::open(&file) }.map_err(|error| libraries::failure(&file, &error))
}
