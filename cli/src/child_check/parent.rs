//! The parent's side: it starts a child, and collects what the child says.

use super::message::{LAST_STAGE, MARK, Message};
use super::watch::{Ending, watch};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::{env, ffi::OsString, process::Command, time::Duration};

/// The work that a child is to do.
#[derive(Serialize, Deserialize)]
pub enum ChildCheck {
    Stack,
    Tracing,
    Xpti,
    Identify(OsString),
    Groups,
    Engines { interval: Duration },
    SelfTest { check: String, device: usize, traced: bool },
}

/// The option of the commands that run checks in a child.
#[derive(clap::Args, Clone, Copy)]
pub struct Limit {
    /// How long each step that uses the driver may take
    #[arg(long, value_name = "TIME", default_value = "60", value_parser = seconds)]
    pub time_limit: Duration,
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let is_usable = |time: &Duration| (0.001..=86_400.0).contains(&time.as_secs_f64());
    let time = Some(crate::time::time(text)?).filter(is_usable);
    time.ok_or("give a number of seconds from 0.001 to 86400")
}

pub struct Outcome<T> {
    /// What the child answered, also before a crash.
    pub answers: Vec<T>,
    /// Why it did not get to its end.
    pub trouble: Option<String>,
    pub timed_out: bool,
    /// The last lines that the driver and the libraries printed.
    pub printed: Vec<String>,
}

impl ChildCheck {
    pub fn run<T: DeserializeOwned>(&self, limit: Limit) -> Outcome<T> {
        self.run_with(limit, &[])
    }

    /// Runs the check with further environment variables.
    pub fn run_with<T: DeserializeOwned>(&self, limit: Limit, set: &[(&str, &str)]) -> Outcome<T> {
        const LINES_KEPT: usize = 8;
        let mut command = Command::new(env::current_exe().unwrap_or_default());
        let request = serde_json::to_string(self).expect("a check is plain data");
        command.args(["child-check", &request]).envs(set.iter().copied());
        let (mut answers, mut printed) = (Vec::new(), Vec::new());
        let (mut stage, mut error) = ("starting".to_owned(), None);
        let ending = watch(command, limit.time_limit, |line| {
            let (other, message) = line.split_once(MARK).unwrap_or((line, ""));
            // What follows an error is about the early exit.
            if !other.trim().is_empty() && error.is_none() {
                printed.push(other.to_owned());
                printed.drain(..printed.len().saturating_sub(LINES_KEPT));
            }
            match serde_json::from_str(message) {
                Ok(Message::Doing(now)) => stage = now,
                Ok(Message::Answer(answer)) => answers.push(answer),
                Ok(Message::Error(text)) => error = Some(text),
                Err(_) => {}
            }
        });
        let trouble = match (&ending, error) {
            (Ending::Success, None) if stage == LAST_STAGE => None,
            (Ending::Success, None) => Some(format!("it exited while {stage}")),
            (_, Some(error)) => Some(error),
            (ending, None) => Some(format!("it {ending} while {stage}")),
        };
        Outcome { answers, trouble, timed_out: matches!(ending, Ending::TimedOut(_)), printed }
    }
}

impl<T> Outcome<T> {
    /// The trouble, with what was printed on the way to it.
    pub fn explanation(&self) -> Option<String> {
        let printed = self.printed.iter().map(|line| format!("\n> {line}"));
        Some(self.trouble.clone()? + &printed.collect::<String>())
    }
}
