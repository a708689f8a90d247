//! Copies a trace's captures into one file.

use crate::report::inputs;
use crate::report::text::of_path;
use crate::report::trace::Trace;
use anyhow::{Result, ensure};
use std::io::{self, Write};

pub fn write(trace: &Trace, mut file: impl Write) -> Result<()> {
    let inputs = || trace.processes.iter().map(|process| process.input);
    let lengths: Vec<_> = inputs().map(|input| input.length).collect();
    file.write_all(&pti_capture::bundle::header(&lengths))?;
    let progress = inputs::progress("Writing", inputs());
    for input in inputs() {
        let copied = io::copy(&mut progress.wrap_read(input.open()?), &mut file)?;
        ensure!(copied == input.length, "{} has become shorter", of_path(&input.path));
    }
    Ok(file.flush()?)
}
