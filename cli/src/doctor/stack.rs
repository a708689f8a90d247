//! The loader, the drivers and their devices, without any PTI library.

use super::finding::Finding;
use crate::child_check::{self, ChildCheck, Limit, doing};
use crate::devices;
use anyhow::Result;
use level_zero::{Device, Refusal, loader_version, try_loader};
use level_zero_sys::{LOADER_NAME, ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE};
use serde::{Deserialize, Serialize};
use std::ffi::{CStr, OsStr, c_void};
use std::path::{Path, PathBuf};
use std::{env, fs, mem, os::unix::ffi::OsStrExt};

const INTEL_DRIVER: &str = "libze_intel_gpu.so.1";
const TRACING_LAYER: &str = "libze_tracing_layer.so.1";

pub const INSTALL_LOADER: &str = "libze1 on Debian and Ubuntu, oneapi-level-zero on Fedora, \
                                  level-zero on conda-forge";
const INSTALL_DRIVER: &str = "Install Intel's GPU driver: libze-intel-gpu1 on Debian and Ubuntu, \
                              intel-level-zero on Fedora.";

#[derive(Serialize, Deserialize)]
enum Answer {
    Finding(Finding),
    Device(String),
}

#[derive(Default)]
pub struct Stack {
    pub findings: Vec<Finding>,
    /// The devices' names, by their numbers.
    pub devices: Vec<String>,
}

pub fn check(limit: Limit) -> Stack {
    let (outcome, mut stack) = (ChildCheck::Stack.run(limit), Stack::default());
    let trouble = outcome.explanation();
    for answer in outcome.answers {
        match answer {
            Answer::Finding(finding) => stack.findings.push(finding),
            Answer::Device(name) => stack.devices.push(name),
        }
    }
    if let Some(trouble) = trouble {
        let remedy = "No PTI library was involved. See what `dmesg` says of the GPU, and install \
                      a loader and a driver of one release.";
        stack.findings.push(Finding::fail("driver", trouble, remedy));
        stack.devices.clear();
    }
    stack
}

fn tell(finding: Finding) {
    child_check::answer(Answer::Finding(finding));
}

pub fn in_child() -> Result<()> {
    doing("opening the loader");
    let loader = match try_loader() {
        Ok(loader) => loader,
        Err(error) => {
            let remedy = format!(
                "Install the Level Zero loader ({INSTALL_LOADER}), or add the folder of \
                 {LOADER_NAME} to LD_LIBRARY_PATH."
            );
            tell(Finding::fail("loader", error, remedy));
            tell(Finding::skip("driver", "there is no loader"));
            return Ok(());
        }
    };
    let file = loader.zeInit.and_then(|function| file_of(function as _)).unwrap_or_default();
    doing("starting the driver");
    let drivers = devices::drivers();
    // Without a driver, some loaders crash when they are asked.
    let version = drivers.is_ok().then(loader_version).flatten().or(version_in_name(&file));
    let version = version.unwrap_or("unknown version".into());
    tell(Finding::pass("loader", format!("{version}, {}", file.display())));
    tell(tracing_layer(&file));
    let drivers = match drivers {
        Ok(drivers) if !drivers.is_empty() => drivers,
        other => {
            tell(why_no_driver(other.err()));
            return Ok(());
        }
    };
    doing("listing the devices");
    for driver in drivers {
        let ((major, minor), version) = (driver.api_version(), driver.version());
        tell(Finding::pass("driver", format!("{version}, for Level Zero {major}.{minor}")));
    }
    let devices = devices::all()?;
    if devices.is_empty() {
        let remedy = "Unset ZE_AFFINITY_MASK, and see that you may open /dev/dri/renderD*.";
        tell(Finding::fail("devices", "the driver lists none", remedy));
    }
    for (number, device) in devices.into_iter().enumerate() {
        tell(Finding::pass(&format!("device {number}"), describe(device)));
        child_check::answer(Answer::Device(device.name()));
    }
    Ok(())
}

fn describe(device: Device) -> String {
    let own = device.properties();
    let tiles = match device.tiles().len() {
        0 => String::new(),
        count => format!(", {count} tiles"),
    };
    format!(
        "{} [{:04x}:{:04x}]{tiles}\n{} compute and {} copy engines; a {}-bit clock at {} MHz",
        device.name(),
        own.vendorId,
        own.deviceId,
        device.compute_engines().len(),
        device.copy_engines().len(),
        own.kernelTimestampValidBits,
        own.timerResolution as f64 / 1e6,
    )
}

fn version_in_name(loader: &Path) -> Option<String> {
    let file = fs::canonicalize(loader).ok()?;
    let version = file.file_name()?.to_str()?.strip_prefix("libze_loader.so.")?;
    version.contains('.').then(|| version.into())
}

fn tracing_layer(loader: &Path) -> Finding {
    let beside = loader.with_file_name(TRACING_LAYER);
    match open(TRACING_LAYER).or_else(|error| open(&beside).map_err(|_| error)) {
        Ok(()) => Finding::pass("tracing layer", format!("{TRACING_LAYER} can be loaded")),
        Err(error) => {
            let remedy =
                format!("Reinstall the loader's package, which has it ({INSTALL_LOADER}).");
            Finding::fail("tracing layer", error, remedy)
        }
    }
}

/// Finds out why no driver started. The loader gives one code for every cause.
fn why_no_driver(error: Option<anyhow::Error>) -> Finding {
    let code = error.as_ref().and_then(|error| error.downcast_ref::<Refusal>()).map(|it| it.code);
    let error = error.map_or("the loader lists no driver".into(), |error| error.to_string());
    let chosen = env::var("ZE_ENABLE_ALT_DRIVERS").ok().filter(|list| !list.is_empty());
    let unloadable =
        chosen.as_deref().unwrap_or(INTEL_DRIVER).split(',').find_map(|f| open(f).err());
    let (cause, remedy) = match unloadable {
        Some(cause) if chosen.is_some() => (
            cause.to_string(),
            "ZE_ENABLE_ALT_DRIVERS replaces the installed drivers: correct or unset it.",
        ),
        Some(cause) => (cause.to_string(), INSTALL_DRIVER),
        None if code == Some(ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE)
            || env::var("ZET_ENABLE_METRICS").is_ok_and(|value| value == "1") =>
        {
            (
                "with ZET_ENABLE_METRICS=1, the driver does not start unless it can read counters"
                    .into(),
                "Unset that variable; this command then tells what the counters need.",
            )
        }
        None => (
            "the driver is installed, but found no GPU that it can use".into(),
            "Mend what is said of the GPU below, unset ZE_AFFINITY_MASK, and see that the driver's \
             release supports this GPU.",
        ),
    };
    Finding::fail("driver", format!("{error}: {cause}"), remedy)
}

fn open(library: impl AsRef<OsStr>) -> Result<(), libloading::Error> {
    // SAFETY: the loader opens the same file, and this process may crash.
    unsafe { libloading::Library::new(library) }.map(mem::forget)
}

/// The shared library that holds an address.
pub fn file_of(address: *const c_void) -> Option<PathBuf> {
    // SAFETY: zero is a valid `Dl_info`, and a lookup that succeeds fills in a terminated name.
    unsafe {
        let mut found: libc::Dl_info = mem::zeroed();
        let is_found = libc::dladdr(address, &mut found) != 0;
        is_found.then(|| OsStr::from_bytes(CStr::from_ptr(found.dli_fname).to_bytes()).into())
    }
}
