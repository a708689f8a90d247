//! `cargo xtask readme`: runs the commands that the README and the tuning guide show, on the
//! software device, and puts their output into those pages. It also draws the README's picture.

mod picture;
mod sessions;
mod trace;

use anyhow::{Result, ensure};
use std::fs;
use workbench::{Driver, Pti, Setup, output_dir, prefix, root, samples};

const PAGES: [&str; 2] = ["README.md", "docs/tuning.md"];
const PICTURE: &str = "docs/timeline.svg";

/// What follows `pti-trace` for the picture, in the folder of its sample.
const ARGUMENTS: &str = "run -o plain.json --metrics ComputeBasic -- ./plain";

pub fn write() -> Result<()> {
    PAGES.iter().try_for_each(|page| sessions::renew(&root().join(page)))?;
    draw()
}

fn draw() -> Result<()> {
    let program = samples::find("plain")?.build()?;
    let folder = output_dir("readme")?;
    for extension in ["", "spv"] {
        let copy = folder.join("plain").with_extension(extension);
        fs::copy(program.with_extension(extension), copy)?;
    }
    let mut command = Setup::new(Pti::Ours, Driver::Software).command(prefix::pti_trace()?)?;
    let output = command.args(ARGUMENTS.split(' ')).current_dir(&folder).output()?;
    let printed = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "pti-trace failed ({})\n{printed}", output.status);

    let trace = trace::parse(&fs::read(folder.join("plain.json"))?)?;
    Ok(svg::save(root().join(PICTURE), &picture::draw(&trace)?)?)
}
