//! What a run printed, and assertions on it.

use anyhow::Result;
use std::process::Command;

/// What a run printed, and how it ended.
pub struct Said {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// Runs of white space become one, since the text is wrapped.
pub fn squeezed(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

impl Said {
    pub fn by(command: &mut Command) -> Result<Self> {
        // Without a home, the paths in the report are whole.
        if !command.get_envs().any(|(name, _)| name == "HOME") {
            command.env("HOME", "/no/home");
        }
        let output = command.output()?;
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        let (stdout, stderr) = (text(&output.stdout), text(&output.stderr));
        Ok(Self { status: output.status.code(), stdout, stderr })
    }

    pub fn all(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn ends_with(&self, status: i32) -> &Self {
        assert_eq!(self.status, Some(status), "{}", self.all());
        self
    }

    #[track_caller]
    pub fn has(&self, words: &str) -> &Self {
        assert!(squeezed(&self.all()).contains(words), "no {words:?} in:\n{}", self.all());
        self
    }

    #[track_caller]
    pub fn lacks(&self, words: &str) -> &Self {
        assert!(!squeezed(&self.all()).contains(words), "{words:?} is in:\n{}", self.all());
        self
    }

    /// The subjects of the findings with this label, by their first word.
    pub fn labelled(&self, label: &str) -> Vec<&str> {
        let start = format!("  {label} ");
        let findings = self.stdout.lines().filter_map(|line| line.strip_prefix(&start));
        findings.filter_map(|rest| rest.split_whitespace().next()).collect()
    }
}
