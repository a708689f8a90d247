//! What a check found, and the report that findings are printed into as they come.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::io::{self, ErrorKind, Write};
use std::{env, fmt::Display, process::ExitCode};
use textwrap::WordSplitter;

/// The least room for the details, and the most that is easy to read.
const DETAIL_WIDTH: (usize, usize) = (30, 90);
const SUBJECT_WIDTH: usize = 22;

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
    /// What to do about it. A line that begins with `$ ` is for a shell.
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

#[derive(Default)]
pub struct Report {
    verdicts: Vec<Verdict>,
    error: Option<io::Error>,
}

impl Report {
    pub fn heading(&mut self, title: &str) {
        self.print(&format!("{}{title}", if self.verdicts.is_empty() { "" } else { "\n" }));
    }

    pub fn add(&mut self, finding: Finding) {
        let Finding { verdict, subject, detail, remedy } = finding;
        self.verdicts.push(verdict);
        let label = match verdict {
            Verdict::Note => "",
            Verdict::Pass => "ok",
            Verdict::Warn => "WARN",
            Verdict::Skip => "SKIP",
            Verdict::Fail => "FAIL",
        };
        let mut margin = format!("  {label:5}{subject:SUBJECT_WIDTH$} ");
        let blank = " ".repeat(SUBJECT_WIDTH + 8);
        let room = crate::terminal::width(&console::Term::stdout()).saturating_sub(blank.len());
        let wrapping = textwrap::Options::new(room.clamp(DETAIL_WIDTH.0, DETAIL_WIDTH.1))
            .break_words(false)
            .word_splitter(WordSplitter::NoHyphenation);
        let remedy = remedy.map_or(String::new(), |remedy| format!("\nRemedy: {remedy}"));
        for paragraph in without_home(&(detail + &remedy)).split('\n') {
            let is_verbatim = paragraph.starts_with("$ ") || paragraph.starts_with("> ");
            let width = if is_verbatim { usize::MAX } else { wrapping.width };
            for line in textwrap::wrap(paragraph, wrapping.clone().width(width)) {
                self.print(format!("{margin}{line}").trim_end());
                margin.clone_from(&blank);
            }
        }
    }

    pub fn add_all(&mut self, findings: impl IntoIterator<Item = Finding>) {
        findings.into_iter().for_each(|finding| self.add(finding));
    }

    /// Adds one line for many skipped checks, each of which counts.
    pub fn skip(&mut self, checks: usize, why: &str) {
        if checks > 0 {
            self.add(Finding::skip(&format!("{checks} more"), why));
            self.verdicts.extend(vec![Verdict::Skip; checks - 1]);
        }
    }

    pub fn conclude(mut self) -> Result<ExitCode> {
        let count = |wanted| self.verdicts.iter().filter(|&&verdict| verdict == wanted).count();
        let [passed, warned, skipped, failed] =
            [Verdict::Pass, Verdict::Warn, Verdict::Skip, Verdict::Fail].map(count);
        self.print(&format!(
            "\nResult: {passed} passed, {failed} failed, {warned} warned, {skipped} not tested"
        ));
        if let Some(error) = self.error.filter(|error| error.kind() != ErrorKind::BrokenPipe) {
            return Err(error).context("cannot write the report");
        }
        Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn print(&mut self, line: &str) {
        let line = line.replace(|character: char| character.is_control() && character != '\n', " ");
        if let Err(error) = writeln!(io::stdout(), "{line}") {
            self.error = Some(error);
        }
    }
}

/// Hides the home folder in `text`. The report is meant for a public bug, and the home folder's
/// name is the user's.
fn without_home(text: &str) -> String {
    match env::var("HOME").as_deref().map(|home| home.trim_end_matches('/')) {
        Ok(home) if !home.is_empty() => hide_folder(text, home),
        _ => text.into(),
    }
}

fn hide_folder(text: &str, home: &str) -> String {
    let is_in_path = |character: char| character.is_alphanumeric() || "/._-".contains(character);
    let mut hidden = String::new();
    for (index, part) in text.split(home).enumerate() {
        if index > 0 {
            let is_whole = !hidden.ends_with(is_in_path)
                && (part.starts_with('/') || !part.starts_with(is_in_path));
            hidden += if is_whole { "$HOME" } else { home };
        }
        hidden += part;
    }
    hidden
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_home_folder_itself_is_hidden() {
        let hidden = hide_folder("/home/al/x:/home/alma:/mnt/home/al/y:/home/al", "/home/al");
        assert_eq!(hidden, "$HOME/x:/home/alma:/mnt/home/al/y:$HOME");
    }
}
