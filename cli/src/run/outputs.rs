//! The files that `-o` names, one for each value of its placeholders.

use crate::report::{self, Choice, Output};
use crate::system::check_file_name;
use anyhow::{Context, Result, bail};
use pti_capture::{Reader, Record};
use pti_trace_request::system::string_of;
use pti_trace_request::{Identity, RANK_VARIABLES};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// A path with placeholders.
pub struct Pattern(Vec<Part>);

#[derive(PartialEq)]
enum Part {
    Text(OsString),
    /// The value of a variable, and whether that is one of the rank.
    Variable(OsString, bool),
    Rank,
    Host,
    Pid,
}

impl Pattern {
    pub fn new(path: &Path) -> Result<Self> {
        let text = |bytes: &[u8]| Part::Text(string_of(bytes.into()));
        let (mut parts, mut rest) = (Vec::new(), path.as_os_str().as_encoded_bytes());
        while !rest.is_empty() {
            let (part, length) = match rest {
                [b'%', b'r', ..] => (Part::Rank, 2),
                [b'%', b'h', ..] => (Part::Host, 2),
                [b'%', b'p', ..] => (Part::Pid, 2),
                [b'%', b'%', ..] => (text(b"%"), 2),
                [b'%', b'q', b'{', tail @ ..] if tail.contains(&b'}') => {
                    let name = tail.split(|byte| *byte == b'}').next().unwrap_or_default();
                    let name = string_of(name.into());
                    let value = env::var_os(&name).with_context(|| {
                        format!("{} uses {}, which is not set", path.display(), name.display())
                    })?;
                    let is_rank = RANK_VARIABLES.iter().any(|variable| name == *variable);
                    (Part::Variable(value, is_rank), name.len() + "%q{}".len())
                }
                [b'%', ..] => bail!(
                    "{} has an unknown placeholder; there are %r (rank), %h (host), %p (process \
                     id), %q{{VARIABLE}} and %% (a percent sign)",
                    path.display()
                ),
                _ => {
                    let plain = rest.split(|byte| *byte == b'%').next().unwrap_or_default();
                    (text(plain), plain.len())
                }
            };
            parts.push(part);
            rest = &rest[length..];
        }
        Ok(Self(parts))
    }

    pub fn fill(&self, identity: &Identity) -> PathBuf {
        let text = |part: &Part| match part {
            Part::Text(text) | Part::Variable(text, _) => text.clone(),
            Part::Rank => identity.rank.unwrap_or(0).to_string().into(),
            Part::Host => identity.host.clone().into(),
            Part::Pid => identity.pid.to_string().into(),
        };
        self.0.iter().map(text).collect::<OsString>().into()
    }

    fn has_placeholder(&self) -> bool {
        self.0.iter().any(|part| !matches!(part, Part::Text(_)))
    }

    /// Whether each rank gets a name of its own. Process ids repeat between hosts, and most
    /// variables are the same for a whole job.
    fn tells_ranks_apart(&self) -> bool {
        self.0.iter().any(|part| matches!(part, Part::Rank | Part::Variable(_, true)))
            || (self.0.contains(&Part::Host) && self.0.contains(&Part::Pid))
    }
}

pub struct Outputs {
    pattern: Option<Pattern>,
    /// The launcher's identity.
    identity: Identity,
    /// Whether the name needs the rank, since the launchers of other ranks would choose the same
    /// one.
    needs_rank: bool,
}

impl Outputs {
    /// Reads the `--output` option. It fails if a file of that kind cannot be written there.
    pub fn new(path: Option<&Path>, identity: &Identity) -> Result<Self> {
        let mut outputs = Self { pattern: None, identity: identity.clone(), needs_rank: false };
        let Some(path) = path else { return Ok(outputs) };
        let pattern = Pattern::new(path)?;
        outputs.needs_rank =
            !pattern.tells_ranks_apart() && identity.rank.is_some_and(|rank| rank > 0);

        // A folder with a placeholder in its name is made when its name is known.
        let is_fixed = |folder: &&Path| Pattern::new(folder).is_ok_and(|it| !it.has_placeholder());
        let fixed = path.ancestors().skip(1).find(is_fixed).unwrap_or(Path::new(""));
        let name = pattern.fill(identity);
        if Some(fixed) == path.parent() || path.parent().is_none() {
            Output::of_run(&name)?;
        } else {
            check_file_name(&name).with_context(|| format!("cannot write {}", name.display()))?;
            let fixed = Pattern::new(fixed)?.fill(identity);
            Output::of_run(&fixed.join(name.file_name().unwrap_or_default()))?;
        }
        Ok(Self { pattern: Some(pattern), ..outputs })
    }

    /// Prints a summary, and writes a file, for each group of captures that share a name.
    pub fn report(&self, captures: &[PathBuf], choice: &Choice) -> Result<()> {
        let Some(pattern) = &self.pattern else { return report::after_run(captures, choice, None) };
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for capture in captures {
            let identity = writer_of(capture).unwrap_or(self.identity.clone());
            groups.entry(pattern.fill(&identity)).or_default().push(capture.clone());
        }
        if groups.is_empty() {
            groups.insert(pattern.fill(&self.identity), Vec::new());
        }
        for (mut path, captures) in groups {
            if let Some(rank) = self.identity.rank.filter(|_| self.needs_rank) {
                let extension = path.extension().unwrap_or_default().to_owned();
                path = path.with_extension(format!("rank{rank}")).with_added_extension(extension);
            }
            let folder = path.parent().unwrap_or(Path::new(""));
            let output = fs::create_dir_all(folder)
                .with_context(|| format!("cannot make the folder {}", folder.display()))
                .and_then(|()| Output::of_run(&path));
            // The summary needs no file.
            report::after_run(&captures, choice, output.as_ref().ok())?;
            output?;
        }
        Ok(())
    }
}

fn writer_of(capture: &Path) -> Option<Identity> {
    let first = Reader::new(fs::File::open(capture).ok()?).ok()?.read().ok()??;
    let Record::Process(process) = first else { return None };
    let host = String::from_utf8_lossy(&process.host).into();
    Some(Identity { host, pid: process.pid, rank: process.rank })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn placeholders_are_filled_or_refused() {
        let identity = Identity { host: "node".into(), pid: 77, rank: Some(3) };
        let fill = |path: &str| Pattern::new(path.as_ref()).map(|pattern| pattern.fill(&identity));
        let filled = fill("%h/é%r-%p-%%r-%q{CARGO_PKG_NAME}.csv").unwrap();
        assert_eq!(filled, Path::new("node/é3-77-%r-pti-trace.csv"));
        for path in ["a%", "%x.csv", "%q{", "%q{}", "%q{NO_SUCH_VARIABLE}"] {
            assert!(fill(path).is_err(), "{path}");
        }
    }
}
