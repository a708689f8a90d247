//! The settings, read once from the environment, and the hardware profiles.

use crate::failure::misuse;
use level_zero_sys::*;
use soft_device_control::settings;
use std::str::FromStr;
use std::sync::LazyLock;

#[derive(Clone, Copy, PartialEq)]
pub enum Engine {
    Thread,
    OnSync,
    OnAppend,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Metrics {
    Full,
    Today,
    NoPermission,
}

#[derive(Clone, Copy)]
pub struct Profile {
    pub device_id: u32,
    pub ip_version: u32,
    pub tiles: u32,
    pub api_version: ze_api_version_t,
    pub clock_hz: u64,
    pub clock_bits: u32,
    pub kernel_clock_bits: u32,
    /// How many bits of the clock a reading from the host keeps, whatever the device states.
    pub read_clock_bits: u32,
    pub drift_ppm: i64,
    pub wrap_after_us: Option<u64>,
    /// The longest fill pattern of the copy engine.
    pub copy_fill_bytes: usize,
    /// Answer as release 26.27 of Intel's driver does, not as the specification says.
    pub traps: bool,
    /// An in-order immediate list turns a pool event that it signals into a counter-based one.
    pub converts_events: bool,
    /// The device's cache must be flushed before the host sees what a command wrote.
    pub flushes: bool,
}

const BMG: Profile = Profile {
    device_id: 0xe20b,
    ip_version: 0x0500_4000,
    tiles: 0,
    api_version: ZE_API_VERSION_CURRENT,
    clock_hz: 19_200_000,
    clock_bits: 64,
    kernel_clock_bits: 64,
    read_clock_bits: 64,
    drift_ppm: 20,
    wrap_after_us: None,
    copy_fill_bytes: 1,
    traps: false,
    converts_events: false,
    flushes: false,
};

const PVC: Profile = Profile {
    device_id: 0x0bd5,
    ip_version: 0x030f_0007,
    tiles: 2,
    clock_hz: 12_500_000,
    clock_bits: 36,
    kernel_clock_bits: 32,
    drift_ppm: -35,
    wrap_after_us: Some(20_000),
    ..BMG
};

const DG2: Profile = Profile {
    device_id: 0x56a0,
    ip_version: 0x030d_c008,
    clock_bits: 36,
    kernel_clock_bits: 32,
    copy_fill_bytes: 16,
    ..BMG
};

const LNL: Profile = Profile { device_id: 0x64a0, ip_version: 0x0501_0004, flushes: true, ..BMG };

const PROFILES: [(&str, Profile); 7] = [
    ("bmg", BMG),
    ("pvc", PVC),
    ("old", Profile { api_version: ZE_API_VERSION_1_9, clock_hz: 12_000_000, ..DG2 }),
    ("traps", Profile { traps: true, converts_events: true, ..BMG }),
    ("traps_pvc", Profile { traps: true, converts_events: true, ..PVC }),
    ("traps_dg2", Profile { traps: true, ..DG2 }),
    ("traps_lnl", Profile { traps: true, ..LNL }),
];

impl Profile {
    /// Whether there are counter-based events, graphs, visiting and mutable lists.
    pub fn is_recent(&self) -> bool {
        self.api_version == ZE_API_VERSION_CURRENT
    }

    pub fn is_integrated(&self) -> bool {
        self.device_id == LNL.device_id
    }

    /// Arc A cannot, but `old` stands for any product.
    pub fn samples_stalls(&self) -> bool {
        !(self.traps && self.device_id == DG2.device_id)
    }

    pub fn is_xe2(&self) -> bool {
        [BMG.device_id, LNL.device_id].contains(&self.device_id)
    }

    /// How often the metric clock ticks for each tick of the device's.
    pub fn metric_ratio(&self) -> u64 {
        if self.is_xe2() { 1 } else { 2 }
    }

    pub fn metric_hz(&self) -> u64 {
        self.clock_hz * self.metric_ratio()
    }

    pub fn metric_bits(&self) -> u32 {
        self.kernel_clock_bits.min(56)
    }
}

pub struct Config {
    pub runs_kernels: bool,
    pub engine: Engine,
    pub profile: Profile,
    pub metrics: Metrics,
    pub virtual_functions: u32,
}

pub static CONFIG: LazyLock<Config> = LazyLock::new(|| {
    let engines =
        [("thread", Engine::Thread), ("on_sync", Engine::OnSync), ("on_append", Engine::OnAppend)];
    let profile = with_clock_overrides(choice(settings::PROFILE, &PROFILES));
    let mut metrics = [
        ("full", Metrics::Full),
        ("today", Metrics::Today),
        ("no_permission", Metrics::NoPermission),
    ];
    if profile.traps || !profile.is_recent() {
        metrics.swap(0, 1);
    }
    Config {
        runs_kernels: choice(settings::KERNELS, &[("opencl", true), ("empty", false)]),
        engine: choice(settings::ENGINE, &engines),
        profile,
        metrics: choice(settings::METRICS, &metrics),
        virtual_functions: choice(
            settings::VIRTUAL_FUNCTIONS,
            &[("2", 2), ("0", 0), ("1", 1), ("3", 3)],
        ),
    }
});

fn with_clock_overrides(profile: Profile) -> Profile {
    let bits = number(settings::CLOCK_BITS);
    let kernel_bits = number(settings::KERNEL_CLOCK_BITS).or(bits);
    let profile = Profile {
        clock_bits: bits.unwrap_or(profile.clock_bits),
        kernel_clock_bits: kernel_bits.unwrap_or(profile.kernel_clock_bits),
        read_clock_bits: number(settings::READ_CLOCK_BITS).unwrap_or(profile.read_clock_bits),
        clock_hz: number(settings::CLOCK_HZ).unwrap_or(profile.clock_hz),
        drift_ppm: number(settings::CLOCK_DRIFT_PPM).unwrap_or(profile.drift_ppm),
        wrap_after_us: number(settings::CLOCK_WRAP_AFTER_US).or(profile.wrap_after_us),
        ..profile
    };
    let widths = [profile.clock_bits, profile.kernel_clock_bits, profile.read_clock_bits];
    if widths.iter().any(|bits| !(1..=64).contains(bits))
        || !(1..=10_000_000_000).contains(&profile.clock_hz)
        || profile.drift_ppm.abs() >= 1_000_000
    {
        misuse("a clock needs 1 to 64 bits, 1 Hz to 10 GHz and a drift below a million ppm");
    }
    profile
}

/// The first option is the default.
pub fn choice<T: Copy>(variable: &str, options: &[(&str, T)]) -> T {
    let Ok(value) = std::env::var(variable) else { return options[0].1 };
    options.iter().find(|(name, _)| *name == value).map(|option| option.1).unwrap_or_else(|| {
        let names: Vec<_> = options.iter().map(|option| option.0).collect();
        misuse(format!("{variable}={value} is none of {}", names.join(", ")))
    })
}

pub fn number<T: FromStr>(variable: &str) -> Option<T> {
    let value = std::env::var(variable).ok()?;
    Some(value.parse().unwrap_or_else(|_| misuse(format!("{variable}={value} is no valid number"))))
}
