//! `pti-trace metrics`: the counters that the devices offer, and how busy their engines are.

mod tables;

use crate::child_check::{self, Limit};
use crate::counters::engines;
use crate::counters::groups::{self, Group};
use crate::doctor::Machine;
use anyhow::{Context, Result, anyhow, bail};
use std::io::{self, ErrorKind, Write};
use std::{process::ExitCode, time::Duration};

/// List the groups of hardware counters, and show how busy each engine is
#[derive(clap::Args)]
pub struct Options {
    /// List this group's counters instead
    group: Option<String>,

    /// List every group's counters instead
    #[arg(long, conflicts_with = "group")]
    all: bool,

    /// Show only the engines
    #[arg(long, conflicts_with_all = ["group", "all"])]
    engines: bool,

    /// Show only this device, counted from 0
    #[arg(long, value_name = "NUMBER")]
    device: Option<usize>,

    /// How long to watch the engines
    #[arg(long, value_name = "TIME", default_value = "0.5", value_parser = child_check::seconds)]
    #[arg(conflicts_with_all = ["group", "all"])]
    interval: Duration,

    #[command(flatten)]
    limit: Limit,
}

pub fn main(options: Options) -> Result<ExitCode> {
    if options.all || options.group.is_some() {
        print_counters(&options)?;
        return Ok(ExitCode::SUCCESS);
    }
    // It also tells whether there is any device. Counters and engines then fail apart, since
    // they need different permissions.
    let devices = engines::read(options.interval, options.limit).map_err(|trouble| {
        anyhow!("no GPU can be used: {trouble}\nRemedy: `pti-trace doctor` finds the cause.")
    })?;
    let devices = options.chosen(devices)?;
    let groups = if options.engines { Ok(()) } else { print_groups(&options) };
    let engines = print_engines(devices, options.interval);
    match (groups, engines) {
        (Err(first), Err(second)) => bail!("{first:#}\n\nAlso, {second:#}"),
        (groups, engines) => groups.and(engines).map(|()| ExitCode::SUCCESS),
    }
}

impl Options {
    fn chosen<T>(&self, devices: Vec<T>) -> Result<Vec<(usize, T)>> {
        let last = devices.len().saturating_sub(1);
        let mut numbered: Vec<_> = devices.into_iter().enumerate().collect();
        numbered.retain(|(number, _)| self.device.is_none_or(|only| only == *number));
        match self.device {
            Some(number) if numbered.is_empty() => {
                bail!("there is no device {number}; the last one is {last}")
            }
            _ => Ok(numbered),
        }
    }

    /// Lists the groups of the chosen devices under titles. Devices that offer the same groups
    /// share one.
    fn offers(&self) -> Result<Vec<(String, Vec<Group>)>> {
        let listing = groups::read(self.limit).map_err(|trouble| {
            let remedy = Machine::this().counter_remedy();
            anyhow!(
                "the counters cannot be listed: {trouble}\nRemedy: {remedy}\n\
                 `pti-trace doctor` checks the driver too."
            )
        })?;
        if listing.needs_variable {
            crate::terminal::say("this driver gives counters only with ZET_ENABLE_METRICS=1");
        }
        let mut offers: Vec<(String, Vec<Group>)> = Vec::new();
        for (number, device) in self.chosen(listing.devices)? {
            let title = format!("device {number} ({})", device.name);
            match offers.iter_mut().find(|(_, groups)| *groups == device.groups) {
                Some((titles, _)) => *titles += &format!(", {title}"),
                None => offers.push((title, device.groups)),
            }
        }
        Ok(offers)
    }
}

fn print_groups(options: &Options) -> Result<()> {
    for (devices, groups) in options.offers()? {
        print(&tables::titled(&format!("Groups of {devices}"), tables::groups(&groups)))?;
    }
    print("`pti-trace metrics GROUP` lists a group's counters.\n")
}

fn print_counters(options: &Options) -> Result<()> {
    let offers = options.offers()?;
    let wanted = options.group.as_deref().map(str::trim);
    let is_wanted =
        |group: &&Group| wanted.is_none_or(|name| group.name.eq_ignore_ascii_case(name));
    let all: Vec<_> = offers.iter().flat_map(|(_, groups)| groups).collect();
    if let Some(name) = wanted.filter(|_| !all.iter().any(is_wanted)) {
        bail!("no group is named {name:?}; {}", suggestion(name, &all));
    }
    for (devices, groups) in &offers {
        for group in groups.iter().filter(is_wanted) {
            let Group { name, description, sampling, .. } = group;
            let title = format!("{name} of {devices}, measured {sampling}: {description}");
            print(&tables::titled(&title, tables::counters(&group.counters)))?;
        }
    }
    Ok(())
}

fn print_engines(devices: Vec<(usize, engines::Device)>, interval: Duration) -> Result<()> {
    let mut outcome = Ok(());
    for (number, device) in devices {
        match device.engines {
            Ok(engines) => {
                let title =
                    format!("Engines of device {number} ({}) over {interval:?}", device.name);
                print(&tables::titled(&title, tables::engines(&engines)))?;
            }
            Err(trouble) => {
                let remedy = Machine::this().engine_remedy();
                outcome = outcome.and(Err(anyhow!(
                    "the engines of device {number} cannot be read: {trouble}\nRemedy: {remedy}"
                )));
            }
        }
    }
    outcome
}

fn suggestion(typed: &str, groups: &[&Group]) -> String {
    let has_counter =
        |group: &&&Group| group.counters.iter().any(|it| it.name.eq_ignore_ascii_case(typed));
    if let Some(group) = groups.iter().find(has_counter) {
        return format!("that is a counter of {}", group.name);
    }
    let likeness =
        |group: &Group| strsim::jaro_winkler(&typed.to_lowercase(), &group.name.to_lowercase());
    match groups.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(nearest) if likeness(nearest) > 0.75 => format!("did you mean {}?", nearest.name),
        _ => "`pti-trace metrics` lists the groups".into(),
    }
}

fn print(text: &str) -> Result<()> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        other => other.context("cannot write the tables"),
    }
}
