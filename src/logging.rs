//! Diagnostics on stderr, off unless `PTILOG_LEVEL` asks for them.

use crate::os;
use log::LevelFilter;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

struct Stderr;

impl log::Log for Stderr {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        let level = record.level().as_str().to_lowercase();
        os::write_to_stderr(&format!("pti-rs: {level}: {}\n", record.args()));
    }

    fn flush(&self) {}
}

/// Never blocks, so that a fork can catch no thread half-way through it.
#[inline]
pub fn start() {
    static STARTED: AtomicBool = AtomicBool::new(false);
    if !STARTED.load(Relaxed) && !STARTED.swap(true, Relaxed) {
        install();
    }
}

#[cold]
fn install() {
    let _ = log::set_logger(&Stderr);
    log::set_max_level(level(&std::env::var("PTILOG_LEVEL").unwrap_or_default()));
    // The hook belongs to this library's own copy of the standard library.
    std::panic::set_hook(Box::new(|panic| log::error!("{panic}")));
}

fn level(setting: &str) -> LevelFilter {
    match setting.trim().to_lowercase().as_str() {
        "" => LevelFilter::Off,
        "critical" | "err" => LevelFilter::Error,
        "warning" => LevelFilter::Warn,
        other => other.parse().unwrap_or_else(|_| {
            os::write_to_stderr("pti-rs: warn: PTILOG_LEVEL is not trace, debug, info, warn, error or off; using warn\n");
            LevelFilter::Warn
        }),
    }
}
