//! With `PTI_LogToFile=1`, the rows that a client fetches also go out as a Chrome trace: to the
//! file in `PTI_LogFileName`, or to standard error.

use crate::driver::metrics::{Group, Metric};
use parking_lot::Mutex;
use std::fs::File;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};

const HEAD: &str = "{\"traceEvents\": [";
const TAIL: &str = "\n]}\n";

/// Runs `work` with the name of the file, if there is one.
fn if_on(work: impl FnOnce(Option<std::ffi::OsString>) -> io::Result<()>) {
    static WRITING: Mutex<()> = Mutex::new(());
    if std::env::var_os("PTI_LogToFile").is_some_and(|value| value == "1") {
        let _alone = WRITING.lock();
        if let Err(error) =
            work(std::env::var_os("PTI_LogFileName").filter(|name| !name.is_empty()))
        {
            log::error!("the file in PTI_LogFileName cannot be written: {error}");
        }
    }
}

/// Empties the file.
pub fn begin() {
    if_on(|name| name.map_or(Ok(()), |name| File::create(name).map(drop)));
}

/// Where the next event goes, and whether it is the first. A file stays one valid trace.
fn open(name: Option<std::ffi::OsString>) -> io::Result<(Box<dyn Write>, bool)> {
    let Some(name) = name else { return Ok((Box::new(io::stderr()), true)) };
    let mut file = File::options().write(true).create(true).truncate(false).open(name)?;
    let has_events = file.metadata()?.len() > (HEAD.len() + TAIL.len()) as u64;
    if has_events {
        file.seek(SeekFrom::End(-(TAIL.len() as i64)))?;
    }
    Ok((Box::new(file), !has_events))
}

/// A JSON string.
fn quoted(text: &str) -> String {
    let escape = |character: char| match character {
        '"' | '\\' | ..' ' => format!("\\u{:04x}", character as u32),
        _ => character.into(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

/// A metric's name with its unit, as Intel's library spells them. The driver gives `(null)` for none.
fn key(metric: &Metric) -> String {
    let name = metric.name.to_string_lossy();
    quoted(&match &*metric.units.to_string_lossy() {
        "" | "(null)" => name.into(),
        "percent" => format!("{name}[%]"),
        unit => format!("{name}[{unit}]"),
    })
}

pub fn write<'a>(group: &Group, rows: impl Iterator<Item = &'a [u64]>) {
    if_on(|file| {
        let (name, time) = (quoted(&group.name.to_string_lossy()), group.column("QueryBeginTime"));
        let keys: Vec<_> = group.metrics.iter().map(key).collect();
        let (out, is_first) = open(file)?;
        let mut out = BufWriter::new(out);
        if is_first {
            write!(out, "{HEAD}")?;
        }
        for (index, row) in rows.enumerate() {
            let cells = group.metrics.iter().zip(row).enumerate();
            let values = cells.filter(|(column, _)| Some(*column) != time);
            let arguments = values.map(|(column, (metric, &cell))| {
                let number = Some(metric.number(cell)).filter(|number| number.is_finite());
                format!("{}: {}", keys[column], number.unwrap_or(0.0))
            });
            write!(
                out,
                "{}\n{{\"ph\": \"C\", \"name\": {name}, \"cat\": {name}, \"pid\": 0, \"tid\": 0, \"ts\": {}, \"args\": {{{}}}}}",
                if index == 0 && is_first { "" } else { "," },
                time.map_or(0, |time| row[time] / 1000),
                arguments.collect::<Vec<_>>().join(", "),
            )?;
        }
        write!(out, "{TAIL}")?;
        out.flush()
    });
}

#[cfg(test)]
mod tests {
    #[test]
    fn any_name_stays_one_json_string() {
        let name = "a\"b\\c\u{1b}\n\u{7f}\u{200b}'é";
        assert_eq!(serde_json::from_str::<String>(&super::quoted(name)).unwrap(), name);
    }
}
