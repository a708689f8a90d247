//! The driver reads its settings once, so each case runs in a process of its own: the test binary,
//! started again for the same test.

use harness::{End, Outcome};
use std::cell::Cell;
use std::time::Duration;
use workbench::Setup;

const TURN: &str = "DEVICE_TEST_TURN";

thread_local!(static TURNS: Cell<u32> = const { Cell::new(0) });

/// Gives the outcome in the parent, and `None` in a child that is on its way to another case.
pub fn attempt(setup: &Setup, variables: &[(&str, &str)], body: impl FnOnce()) -> Option<Outcome> {
    let turn = TURNS.replace(TURNS.get() + 1).to_string();
    if let Ok(wanted) = std::env::var(TURN) {
        if wanted == turn {
            body();
            std::process::exit(0);
        }
        return None;
    }
    let mut command = setup.command(std::env::current_exe().unwrap()).unwrap();
    command.args([std::thread::current().name().unwrap(), "--exact", "--nocapture"]);
    command.env(TURN, turn).envs(variables.iter().copied());
    Some(harness::run(&mut command, Duration::from_secs(120)))
}

/// Like `attempt`, for a case that must pass.
pub fn pass(setup: &Setup, variables: &[(&str, &str)], body: impl FnOnce()) -> Option<Outcome> {
    attempt(setup, variables, body).inspect(|outcome| {
        assert!(outcome.end == End::Success, "with {setup:?} and {variables:?}: {outcome}")
    })
}
