//! `cargo xtask readme`: traces a sample on the software device, and puts that run's summary and a
//! picture of its timeline into the README.

mod picture;
mod trace;

use anyhow::{Context, Result, ensure};
use std::fs;
use workbench::{Driver, Pti, Setup, output_dir, prefix, root, samples};

const PICTURE: &str = "docs/timeline.svg";
const BEGIN: &str = "<!-- Written by `cargo xtask readme`, from here -->\n";
const END: &str = "<!-- to here. -->\n";

/// What follows `pti-trace`, in the folder of the sample.
const ARGUMENTS: &str = "run -o plain.json --metrics ComputeBasic -- ./plain";

pub fn write() -> Result<()> {
    let program = samples::find("plain")?.build()?;
    let folder = output_dir("readme")?;
    for extension in ["", "spv"] {
        let copy = folder.join("plain").with_extension(extension);
        fs::copy(program.with_extension(extension), copy)?;
    }
    let mut command = Setup::new(Pti::Ours, Driver::Software).command(prefix::pti_trace()?)?;
    let run = command.args(ARGUMENTS.split(' ')).current_dir(&folder).env("COLUMNS", "110");
    let output = run.output()?;
    let printed = String::from_utf8([output.stdout, output.stderr].concat())?;
    ensure!(output.status.success(), "pti-trace failed ({})\n{printed}", output.status);

    let trace = trace::parse(&fs::read(folder.join("plain.json"))?)?;
    let picture = picture::draw(&trace)?;
    let path = root().join("README.md");
    let page = fs::read_to_string(&path)?;
    let parts = page.split_once(BEGIN).zip(page.split_once(END));
    let ((before, _), (_, after)) =
        parts.with_context(|| format!("README.md lacks {BEGIN}{END}"))?;
    let session = format!("\n```console\n$ pti-trace {ARGUMENTS}\n{printed}```\n\n");
    svg::save(root().join(PICTURE), &picture)?;
    Ok(fs::write(path, [before, BEGIN, &session, END, after].concat())?)
}
