//! With `PTI_LogToFile=1`, the rows that a client fetches also go out as a Chrome trace: to the
//! file in `PTI_LogFileName`, or to standard error.

use crate::driver::metrics::Group;
use std::fs::File;
use std::io::{self, BufWriter, Write};

fn is_on() -> bool {
    std::env::var_os("PTI_LogToFile").is_some_and(|value| value == "1")
}

/// Empties the file.
fn open() -> io::Result<Box<dyn Write>> {
    Ok(match std::env::var_os("PTI_LogFileName").filter(|name| !name.is_empty()) {
        Some(name) => Box::new(File::create(name)?),
        None => Box::new(io::stderr()),
    })
}

fn if_on(work: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
    let run = || {
        let mut out = BufWriter::new(open()?);
        work(&mut out).and_then(|()| out.flush())
    };
    if let Some(Err(error)) = is_on().then(run) {
        log::error!("the file in PTI_LogFileName cannot be written: {error}");
    }
}

pub fn begin() {
    if_on(|_| Ok(()));
}

pub fn write<'a>(group: &Group, rows: impl Iterator<Item = &'a [u64]>) {
    if_on(|out| {
        let (name, time) = (group.name.to_string_lossy(), group.column("QueryBeginTime"));
        write!(out, "{{\"traceEvents\": [")?;
        for (index, row) in rows.enumerate() {
            let values = group
                .metrics
                .iter()
                .zip(row)
                .enumerate()
                .filter(|(column, _)| Some(*column) != time);
            let arguments = values.map(|(_, (metric, &cell))| {
                let key = format!(
                    "{}[{}]",
                    metric.name.to_string_lossy(),
                    metric.units.to_string_lossy()
                );
                format!(
                    "{key:?}: {}",
                    Some(metric.number(cell)).filter(|number| number.is_finite()).unwrap_or(0.0)
                )
            });
            write!(
                out,
                "{}\n{{\"ph\": \"C\", \"name\": {name:?}, \"cat\": {name:?}, \"pid\": 0, \"tid\": 0, \"ts\": {}, \"args\": {{{}}}}}",
                if index == 0 { "" } else { "," },
                time.map_or(0, |time| row[time] / 1000),
                arguments.collect::<Vec<_>>().join(", "),
            )?;
        }
        writeln!(out, "\n]}}")
    });
}
