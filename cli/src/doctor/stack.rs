//! The loader, the drivers and their devices, without any PTI library.

use super::finding::Finding;
use super::system::advice::{INSTALL_DRIVER, LIBRARY_PATH, LOADER_PACKAGE, NO_DEVICES, SYSTEM_LOG};
use super::system::level_zero::{installed_drivers, open, tracing_layer, version_of};
use crate::child_check::{self, ChildCheck, Limit, doing};
use crate::{devices, libraries, system};
use anyhow::Result;
use level_zero::{Device, Refusal, loader_version, try_loader};
use level_zero_sys::{LOADER_NAME, ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE};
use serde::{Deserialize, Serialize};
use std::env;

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
        let remedy = format!(
            "No PTI library was involved. See what {SYSTEM_LOG} says of the GPU, and install a \
             loader and a driver of one release."
        );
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
                "Install the Level Zero loader ({LOADER_PACKAGE}), or add the folder of \
                 {LOADER_NAME} to {LIBRARY_PATH}."
            );
            tell(Finding::fail("loader", libraries::failure(LOADER_NAME, error), remedy));
            tell(Finding::skip("driver", "there is no loader"));
            return Ok(());
        }
    };
    let file =
        loader.zeInit.and_then(|function| system::library_at(function as _)).unwrap_or_default();
    doing("starting the driver");
    let drivers = devices::drivers();
    // Without a driver, some loaders crash when they are asked.
    let version = drivers.is_ok().then(loader_version).flatten().or(version_of(&file));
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
        tell(Finding::fail("devices", "the driver lists none", NO_DEVICES));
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

/// Finds out why no driver started. The loader gives one code for every cause.
fn why_no_driver(error: Option<anyhow::Error>) -> Finding {
    let code = error.as_ref().and_then(|error| error.downcast_ref::<Refusal>()).map(|it| it.code);
    let error = error.map_or("the loader lists no driver".into(), |error| error.to_string());
    let chosen = env::var("ZE_ENABLE_ALT_DRIVERS").ok().filter(|list| !list.is_empty());
    let drivers = match &chosen {
        Some(list) => Ok(list.split(',').map(Into::into).collect()),
        None => installed_drivers(),
    };
    let unloadable = drivers.and_then(|all| all.iter().try_for_each(|file| open(file))).err();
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
