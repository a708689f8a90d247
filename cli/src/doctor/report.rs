//! The report, into which findings are printed as they come.

use super::finding::{Finding, Verdict};
use super::system::shell;
use anyhow::{Context, Result};
use std::io::{self, ErrorKind, Write};
use std::{env, path::is_separator, process::ExitCode};
use textwrap::WordSplitter;

/// The least room for the details, and the most that is easy to read.
const DETAIL_WIDTH: (usize, usize) = (30, 90);
const SUBJECT_WIDTH: usize = 22;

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
        for paragraph in (detail + &remedy).split('\n').map(without_home) {
            let is_verbatim =
                shell::PROMPTS.iter().chain(&["> "]).any(|it| paragraph.starts_with(it));
            let width = if is_verbatim { usize::MAX } else { wrapping.width };
            for line in textwrap::wrap(&paragraph, wrapping.clone().width(width)) {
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

/// Hides the home folder in a line. The report is meant for a public bug, and the home folder's
/// name is the user's.
fn without_home(text: &str) -> String {
    match env::var(shell::HOME).as_deref().map(|home| home.trim_end_matches(is_separator)) {
        Ok(home) if !home.is_empty() => hide_folder(text, home),
        _ => text.into(),
    }
}

fn hide_folder(text: &str, home: &str) -> String {
    let is_in_path = |character: char| character.is_alphanumeric() || "/._-".contains(character);
    let comparable = shell::comparable(text);
    let (mut hidden, mut copied) = (String::new(), 0);
    for (start, _) in comparable.match_indices(&shell::comparable(home)) {
        let (before, after) = (&comparable[..start], &comparable[start + home.len()..]);
        if !before.ends_with(is_in_path)
            && (after.starts_with('/') || !after.starts_with(is_in_path))
        {
            hidden.extend([&text[copied..start], shell::home_in(text)]);
            copied = start + home.len();
        }
    }
    hidden + &text[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_home_folder_itself_is_hidden() {
        let hidden = hide_folder("/home/al/x:/home/alma:/mnt/home/al/y:/home/al", "/home/al");
        let home = shell::home_in("");
        assert_eq!(hidden, format!("{home}/x:/home/alma:/mnt/home/al/y:{home}"));
    }
}
