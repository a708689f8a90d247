//! `cargo xtask demo`: runs a sample on an Intel GPU if there is one, else on the software device.

use anyhow::{Context, Result};
use std::{fs, mem, os::unix::process::ExitStatusExt, path::Path, process::Command};
use workbench::samples::{self, Sample};
use workbench::{Driver, Pti, Setup, prefix};

/// Returns the sample's exit status, as a shell would report it.
pub fn run(arguments: &[&str]) -> Result<u8> {
    let (traced, arguments) = match arguments {
        ["--trace", rest @ ..] => (true, rest),
        _ => (false, arguments),
    };
    let (sample, arguments) = match arguments {
        [] if traced => (samples::find("plain")?, arguments),
        [] => (&samples::SAMPLES[0], arguments),
        [name, rest @ ..] => (samples::find(name)?, rest),
    };
    let program = sample.build()?;
    let (driver, place) = match usable_gpu() {
        Ok(()) => (Driver::System, "this machine's Intel GPU".to_owned()),
        Err(reason) => (Driver::Software, format!("the software device ({reason})")),
    };
    let setup = Setup::new(Pti::Ours, driver);
    let mut command = if traced {
        under_pti_trace(sample, setup, &program)?
    } else {
        sample.command(setup, &program)?
    };
    println!("Running {} on {place}", sample.name);
    let status = command.args(arguments).status();
    let status = status.with_context(|| format!("starting {}", program.display()))?;
    if let Some(signal) = status.signal() {
        eprintln!("{} ended by {status}", sample.name);
        return Ok(128 + signal as u8);
    }
    Ok(status.code().unwrap_or(1) as u8)
}

fn under_pti_trace(sample: &Sample, setup: Setup, program: &Path) -> Result<Command> {
    let timeline = workbench::output_dir("demo")?.join(format!("{}.pftrace", sample.name));
    let mut command = sample.command(setup, &prefix::pti_trace()?)?;
    // A percent sign would start a placeholder.
    command.args(["run", "-o", &timeline.to_string_lossy().replace('%', "%%"), "--"]).arg(program);
    Ok(command)
}

fn usable_gpu() -> Result<(), &'static str> {
    let nodes = intel_render_nodes(Path::new("/sys/class/drm"));
    if nodes.is_empty() {
        return Err("no Intel GPU found");
    }
    let opens = |node| {
        fs::File::options().read(true).write(true).open(Path::new("/dev/dri").join(node)).is_ok()
    };
    if !nodes.iter().any(opens) {
        return Err("the Intel GPU in /dev/dri cannot be opened; join the group `render`");
    }
    // SAFETY: this is the library that the loader would open, and none of its functions is called.
    let driver = unsafe { libloading::Library::new("libze_intel_gpu.so.1") };
    driver.map(mem::forget).map_err(|_| "the Intel GPU has no driver; install `libze-intel-gpu1`")
}

fn intel_render_nodes(drm: &Path) -> Vec<String> {
    let is_intel = |node: &str| {
        fs::read_to_string(drm.join(node).join("device/vendor"))
            .is_ok_and(|id| id.trim() == "0x8086")
    };
    let entries = fs::read_dir(drm).into_iter().flatten().flatten();
    let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
    names.filter(|name| name.starts_with("renderD") && is_intel(name)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_intel_render_nodes_count_as_gpus() -> Result<()> {
        let drm = workbench::output_dir("mock-drm")?;
        for (node, vendor) in
            [("card0", "0x8086"), ("renderD128", "0x10de"), ("renderD129", "0x8086")]
        {
            let device = drm.join(node).join("device");
            fs::create_dir_all(&device)?;
            fs::write(device.join("vendor"), format!("{vendor}\n"))?;
        }
        assert_eq!(intel_render_nodes(&drm), ["renderD129"]);
        assert!(intel_render_nodes(&drm.join("absent")).is_empty());
        Ok(())
    }
}
