//! What a check found.

use serde::{Deserialize, Serialize};
use std::fmt::Display;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Verdict {
    /// A fact, neither good nor bad.
    Note,
    Pass,
    /// Tracing works, but something beside it does not.
    Warn,
    Skip,
    Fail,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Finding {
    pub verdict: Verdict,
    pub subject: String,
    pub detail: String,
    /// What to do about it. A line that begins with a prompt, such as `$ `, is for a shell.
    pub remedy: Option<String>,
}

impl Finding {
    pub fn new(verdict: Verdict, subject: &str, detail: impl Display) -> Self {
        Self { verdict, subject: subject.into(), detail: detail.to_string(), remedy: None }
    }

    pub fn note(subject: &str, detail: impl Display) -> Self {
        Self::new(Verdict::Note, subject, detail)
    }

    pub fn pass(subject: &str, detail: impl Display) -> Self {
        Self::new(Verdict::Pass, subject, detail)
    }

    pub fn skip(subject: &str, why: impl Display) -> Self {
        Self::new(Verdict::Skip, subject, format!("NOT TESTED: {why}"))
    }

    pub fn warn(subject: &str, detail: impl Display, remedy: impl Display) -> Self {
        Self { remedy: Some(remedy.to_string()), ..Self::new(Verdict::Warn, subject, detail) }
    }

    pub fn fail(subject: &str, detail: impl Display, remedy: impl Display) -> Self {
        Self { verdict: Verdict::Fail, ..Self::warn(subject, detail, remedy) }
    }
}
