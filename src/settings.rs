//! The environment variables, read once.

use once_cell::sync::Lazy;
use std::ops::RangeInclusive;

/// When the hooks are in place, from `PTI_COLLECTION_MODE`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    /// Always, and regular lists are always prepared for timing.
    Full,
    /// Always, so that every object's creation is seen.
    Hybrid,
    /// Only while a view needs them, apart from the few that watch objects.
    Local,
}

pub struct Settings {
    pub mode: Option<Mode>,
    /// Record all driver calls or none, whatever the filter says.
    pub force_driver_api: Option<bool>,
    /// The same for the calls of the SYCL runtime.
    pub force_runtime_api: Option<bool>,
    pub start_sysman: bool,
    /// Copy graphs and lists that were built while tracing was off, even where that may be unsafe.
    pub copy_old_work: bool,
    /// Follow graphs and what they refer to while no view is on.
    pub watch: bool,
    /// Nanoseconds between sweeps, each of which compares our clock with the client's.
    pub sweep_period: u64,
    /// Nanoseconds for which one comparison with a device's clock is used.
    pub device_clock_age: u64,
    /// Bytes that the results of the counter APIs may hold.
    pub metrics_memory: usize,
}

pub static SETTINGS: Lazy<Settings> = Lazy::new(Settings::from_environment);

impl Settings {
    pub fn from_environment() -> Self {
        Self::read(|name| std::env::var(name).ok())
    }

    fn read(variable: impl Fn(&str) -> Option<String>) -> Self {
        let text = |name| {
            variable(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
        };
        let number = |name, range: RangeInclusive<u64>, default| {
            let Some(value) = text(name) else { return default };
            value.parse().ok().filter(|number| range.contains(number)).unwrap_or_else(|| {
                log::warn!("{name}={value} is not a number in {range:?}; using {default}");
                default
            })
        };
        Self {
            mode: text("PTI_COLLECTION_MODE").map(|value| match value.as_str() {
                "2" => Mode::Local,
                "1" => Mode::Hybrid,
                _ => Mode::Full,
            }),
            force_driver_api: text("PTI_VIEW_DRIVER_API").as_deref().map(switch),
            force_runtime_api: text("PTI_VIEW_RUNTIME_API").as_deref().map(switch),
            copy_old_work: text("PTIX_COPY_OLD_WORK").as_deref().is_some_and(own_switch),
            watch: text("PTIX_WATCH").as_deref().is_none_or(own_switch),
            start_sysman: text("PTI_SYSMAN_ZESINIT").as_deref().is_none_or(switch),
            sweep_period: number("PTI_CONV_CLOCK_SYNC_TIME_NS", 1_000..=1_000_000_000, 10_000_000),
            device_clock_age: number("PTI_DEVICE_SYNC_DELTA", 1..=u64::MAX, 5_000_000),
            metrics_memory: (number("PTIX_METRICS_MEMORY_MIB", 1..=1 << 20, 512) as usize) << 20,
        }
    }
}

/// As Intel's library reads one: `off` and `false` mean on.
fn switch(value: &str) -> bool {
    value.parse::<i64>().map_or(value != "OFF", |number| number == 1)
}

fn own_switch(value: &str) -> bool {
    switch(value) && !["off", "false", "no"].iter().any(|word| value.eq_ignore_ascii_case(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(name: &str, value: &str) -> Settings {
        Settings::read(|asked| (asked == name).then(|| value.into()))
    }

    #[test]
    fn switches_take_words_and_numbers() {
        for (value, on) in [
            ("1", true),
            ("ON", true),
            ("yes", true),
            ("OFF", false),
            (" OFF ", false),
            ("2", false),
        ] {
            assert_eq!(with("PTI_VIEW_DRIVER_API", value).force_driver_api, Some(on), "{value}");
        }
        assert_eq!(with("PTI_VIEW_DRIVER_API", "").force_driver_api, None);
    }

    #[test]
    fn our_own_switches_take_the_usual_words_for_off() {
        for (value, on) in [("off", false), ("False", false), ("no", false), ("on", true)] {
            assert_eq!(with("PTIX_COPY_OLD_WORK", value).copy_old_work, on, "{value}");
        }
    }

    #[test]
    fn an_unknown_mode_is_full() {
        assert_eq!(with("PTI_COLLECTION_MODE", "2 ").mode, Some(Mode::Local));
        assert_eq!(with("PTI_COLLECTION_MODE", "7").mode, Some(Mode::Full));
    }

    #[test]
    fn a_period_out_of_range_gives_the_default() {
        assert_eq!(with("PTI_CONV_CLOCK_SYNC_TIME_NS", "2000").sweep_period, 2000);
        assert_eq!(with("PTI_CONV_CLOCK_SYNC_TIME_NS", "5").sweep_period, 10_000_000);
        assert_eq!(with("PTI_DEVICE_SYNC_DELTA", "soon").device_clock_age, 5_000_000);
    }
}
