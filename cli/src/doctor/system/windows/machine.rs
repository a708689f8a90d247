//! What Windows shows of itself and of the GPUs.

use super::adapters::{self, Adapter};
use super::advice::INSTALL_DRIVER;
use crate::doctor::finding::Finding;
use pti_os::registry;
use windows_sys::Wdk::System::SystemServices::RtlGetVersion;
use windows_sys::Win32::Devices::DeviceAndDriverInstallation::{
    CM_PROB_DISABLED, CM_PROB_NEED_RESTART,
};
use windows_sys::Win32::System::SystemInformation::OSVERSIONINFOW;

const INTEL: &str = r"PCI\VEN_8086&DEV_";

/// The system and the processor, for a bug report.
pub fn description() -> [String; 2] {
    let size = size_of::<OSVERSIONINFOW>() as u32;
    let mut version = OSVERSIONINFOW { dwOSVersionInfoSize: size, ..Default::default() };
    // SAFETY: the output states its size. `GetVersionExW` would give what our manifest knows.
    unsafe { RtlGetVersion(&mut version) };
    let OSVERSIONINFOW { dwMajorVersion: major, dwMinorVersion: minor, dwBuildNumber, .. } =
        version;
    let key = r"HARDWARE\DESCRIPTION\System\CentralProcessor\0";
    let processor = registry::machine_text(key, "ProcessorNameString").unwrap_or("unknown".into());
    [format!("Windows {major}.{minor}.{dwBuildNumber}"), processor.to_string_lossy().trim().into()]
}

pub struct Machine {
    adapters: fn() -> Vec<Adapter>,
}

impl Machine {
    pub fn this() -> Self {
        Self { adapters: adapters::all }
    }

    /// Checks each of Intel's adapters. Nothing here is fatal if a driver has found devices.
    pub fn gpu_findings(&self, has_devices: bool) -> Vec<Finding> {
        let adapters = (self.adapters)();
        let mut findings = Vec::from_iter(adapters.iter().filter_map(|it| judge(it, has_devices)));
        if findings.is_empty() {
            let detail = "Windows shows no Intel GPU";
            let remedy = "Use a machine that has one, or pass one through to this virtual machine.";
            findings.push(match has_devices {
                true => Finding::note("display adapters", detail),
                false => Finding::fail("display adapters", detail, remedy),
            });
        }
        findings
    }

    /// Windows has no setting that keeps users from the counters.
    pub fn permission_findings(&self) -> Vec<Finding> {
        Vec::new()
    }

    pub fn counter_lock(&self) -> Option<&'static str> {
        None
    }

    pub fn counter_remedy(&self) -> String {
        "Update Intel's graphics driver, which brings the libraries for counters, and stop other \
         profilers."
            .into()
    }

    pub fn engine_remedy(&self) -> String {
        "Update Intel's graphics driver, or try as an administrator.".into()
    }
}

/// Gives none for another maker's adapter.
fn judge(adapter: &Adapter, has_devices: bool) -> Option<Finding> {
    let id = adapter.id.to_ascii_uppercase();
    let subject = format!("adapter 8086:{}", id.strip_prefix(INTEL)?.get(..4)?.to_lowercase());
    let name = adapter.name.as_deref().unwrap_or("it");
    let version = adapter.driver_version.as_deref().unwrap_or("none");
    let (trouble, remedy) = match (adapter.problem, &adapter.level_zero) {
        (None, Some(file)) => {
            let detail = format!("{name}, driver {version}\n{}", file.display());
            return Some(Finding::pass(&subject, detail));
        }
        (None, None) => {
            (format!("has no Level Zero driver; its driver is {version}"), INSTALL_DRIVER)
        }
        (Some(CM_PROB_DISABLED), _) => ("is disabled".into(), "Enable it in the Device Manager."),
        (Some(CM_PROB_NEED_RESTART), _) => ("waits for a restart".into(), "Restart Windows."),
        (Some(code), _) => (format!("has problem {code} in the Device Manager"), INSTALL_DRIVER),
    };
    let complain = if has_devices { Finding::warn } else { Finding::fail };
    Some(complain(&subject, format!("{name} {trouble}"), remedy))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::doctor::finding::Verdict::*;

    #[test]
    fn each_way_in_which_a_gpu_is_out_of_reach_has_its_remedy() {
        let good = Adapter {
            id: r"PCI\VEN_8086&DEV_E20B&SUBSYS_11008086&REV_00\6&1".into(),
            name: Some("Arc".into()),
            driver_version: Some("32.0.101".into()),
            level_zero: Some(r"C:\ze_intel_gpu64.dll".into()),
            problem: None,
        };
        let with = |problem| Adapter { problem: Some(problem), ..good.clone() };
        for (adapter, verdict, words) in [
            (good.clone(), Pass, "adapter 8086:e20b"),
            (Adapter { level_zero: None, ..good.clone() }, Fail, "Arc has no Level Zero driver"),
            (with(22), Fail, "Enable it"),
            (with(14), Fail, "Restart Windows"),
            (with(43), Fail, "problem 43"),
        ] {
            let finding = judge(&adapter, false).unwrap();
            let is_right = finding.verdict == verdict && format!("{finding:?}").contains(words);
            assert!(is_right, "{finding:?}");
        }
        assert_eq!(judge(&with(22), true).unwrap().verdict, Warn);
        let other = || vec![Adapter { id: r"PCI\VEN_10DE&DEV_2684".into(), ..Adapter::default() }];
        let findings = Machine { adapters: other }.gpu_findings(false);
        assert_eq!(findings[0].detail, "Windows shows no Intel GPU");
    }
}
