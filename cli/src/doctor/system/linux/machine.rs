//! What Linux shows of itself and of the GPUs, and what it allows this user.

use crate::doctor::finding::Finding;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::{ffi::CStr, fs, os::unix::fs::MetadataExt};

const INTEL: &str = "0x8086";

/// The sysctl that guards the counters of each kernel driver.
const COUNTER_LOCKS: [&str; 2] = ["dev.i915.perf_stream_paranoid", "dev.xe.observation_paranoid"];
const ENGINE_LOCK: &str = "kernel.perf_event_paranoid";

/// The system and the processor, for a bug report.
pub fn description() -> [String; 2] {
    let field = |path: &str, key, separator| {
        let value = |line: &str| {
            let (name, value) = line.split_once(separator)?;
            (name.trim() == key).then(|| value.trim().trim_matches('"').to_owned())
        };
        read(path.as_ref()).lines().find_map(value).unwrap_or("unknown".into())
    };
    // SAFETY: the result is a static string.
    let glibc = unsafe { CStr::from_ptr(libc::gnu_get_libc_version()) }.to_string_lossy();
    let system = field("/etc/os-release", "PRETTY_NAME", '=');
    let kernel = read("/proc/sys/kernel/osrelease".as_ref());
    [format!("{system}, Linux {kernel}, glibc {glibc}"), field("/proc/cpuinfo", "model name", ':')]
}

pub struct Machine {
    /// Where `dev`, `proc` and `sys` are.
    root: PathBuf,
    open: fn(&Path) -> io::Result<()>,
}

impl Machine {
    pub fn this() -> Self {
        let open = |node: &Path| fs::File::options().read(true).write(true).open(node).map(drop);
        Self { root: "/".into(), open }
    }

    /// Checks each GPU that Linux knows. A driver may have found devices without `/dev/dri`, as
    /// under WSL. Then nothing here is fatal.
    pub fn gpu_findings(&self, has_devices: bool) -> Vec<Finding> {
        let complain = |subject: &str, detail: String, remedy: String| match has_devices {
            true => Finding::warn(subject, detail, remedy),
            false => Finding::fail(subject, detail, remedy),
        };
        let is_gpu = |pci: &PathBuf| {
            read(&pci.join("vendor")) == INTEL && read(&pci.join("class")).starts_with("0x03")
        };
        let gpus = entries(&self.root.join("sys/bus/pci/devices")).into_iter().filter(is_gpu);
        let mut findings: Vec<_> = gpus
            .map(|pci| {
                let subject = format!("GPU {}", file_name(&pci));
                match self.access(&pci) {
                    Ok(detail) => Finding::pass(&subject, detail),
                    Err((detail, remedy)) => complain(&subject, detail, remedy),
                }
            })
            .collect();
        if findings.is_empty() {
            let detail = "Linux shows no Intel GPU";
            let remedy = "Use a machine that has one, or pass one through to this virtual machine.";
            findings.push(match has_devices {
                true => Finding::note("/dev/dri", detail),
                false => Finding::fail("/dev/dri", detail, remedy),
            });
        }
        findings
    }

    /// Tells how this user reaches a GPU, or else what is wrong and the remedy.
    fn access(&self, pci: &Path) -> Result<String, (String, String)> {
        let driver = fs::read_link(pci.join("driver")).map(|link| file_name(&link));
        let nodes = entries(&pci.join("drm"));
        let node = nodes.iter().map(|node| file_name(node)).find(|n| n.starts_with("renderD"));
        let (Ok(driver), Some(node)) = (&driver, node) else {
            let (id, driver) = (read(&pci.join("device")), driver.unwrap_or("none".into()));
            return Err((
                format!("the device {id} has no render node; its kernel driver is {driver}"),
                "It needs i915 or xe. Update Linux and its firmware; `dmesg` says what failed."
                    .into(),
            ));
        };
        let shown = format!("/dev/dri/{node}");
        let node = self.root.join(&shown[1..]);
        let Err(error) = (self.open)(&node) else {
            return Ok(format!("{shown} can be opened; its kernel driver is {driver}"));
        };
        let remedy = match (error.kind(), fs::metadata(&node)) {
            (ErrorKind::PermissionDenied, Ok(metadata)) => format!(
                "Join the group that owns it, and log in again. Give a container \
                 `--device /dev/dri --group-add {0}`.\n$ sudo usermod -aG {0} \"$USER\"",
                metadata.gid()
            ),
            _ => "Give a container `--device /dev/dri`; ask a batch system for a GPU.".into(),
        };
        Err((format!("{shown} cannot be opened: {error}"), remedy))
    }

    /// Checks the permissions for counters and engines, for each kernel driver that is loaded.
    pub fn permission_findings(&self) -> Vec<Finding> {
        let describe = |lock| {
            let value = self.sysctl(lock)?;
            Some(match self.is_locked(lock) {
                true => Finding::warn(
                    "permission",
                    format!("{lock} is {value}, so only root may read counters"),
                    unlock(lock),
                ),
                false if value > 0 => {
                    Finding::pass("permission", format!("{lock} is {value}; you are privileged"))
                }
                false => Finding::pass("permission", format!("{lock} is {value}")),
            })
        };
        let mut findings: Vec<_> = COUNTER_LOCKS.into_iter().filter_map(describe).collect();
        if findings.is_empty() {
            findings.push(Finding::note("permission", "neither i915 nor xe shows its sysctl"));
        }
        findings
    }

    /// The sysctl that keeps this user from the counters.
    pub fn counter_lock(&self) -> Option<&'static str> {
        COUNTER_LOCKS.into_iter().find(|lock| self.is_locked(lock))
    }

    pub fn counter_remedy(&self) -> String {
        match self.counter_lock() {
            Some(lock) => unlock(lock),
            None => "Install Intel's metrics-discovery and metrics-library packages (libigdmd and \
                     libigdml), and stop other profilers."
                .into(),
        }
    }

    pub fn engine_remedy(&self) -> String {
        match self.is_locked(ENGINE_LOCK) {
            true => unlock(ENGINE_LOCK),
            false => "Update the GPU driver and Linux; a container also needs CAP_PERFMON.".into(),
        }
    }

    fn sysctl(&self, name: &str) -> Option<i32> {
        read(&self.root.join("proc/sys").join(name.replace('.', "/"))).parse().ok()
    }

    fn is_locked(&self, name: &str) -> bool {
        const CAP_SYS_ADMIN_OR_PERFMON: u64 = 1 << 21 | 1 << 38;
        let status = read(&self.root.join("proc/self/status"));
        let effective = status.lines().find_map(|line| line.strip_prefix("CapEff:"));
        let capabilities = effective.and_then(|bits| u64::from_str_radix(bits.trim(), 16).ok());
        self.sysctl(name).is_some_and(|value| value > 0)
            && capabilities.unwrap_or(0) & CAP_SYS_ADMIN_OR_PERFMON == 0
    }
}

fn unlock(sysctl: &str) -> String {
    format!("Run as root, or allow it to every user:\n$ sudo sysctl {sysctl}=0")
}

fn read(file: &Path) -> String {
    fs::read_to_string(file).unwrap_or_default().trim().into()
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

/// Lists a folder in the order of the names. It gives none if the folder cannot be read.
fn entries(folder: &Path) -> Vec<PathBuf> {
    let found = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = found.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::doctor::finding::Verdict::{self, *};

    const PCI: &str = "sys/bus/pci/devices/0000:03:00.0";

    /// A machine with one Intel GPU, and with these further files.
    fn machine(name: &str, driver: Option<&str>, files: &[(&str, &str)]) -> Machine {
        let root = workbench::output_dir("machines").unwrap().join(name);
        let _ = fs::remove_dir_all(&root);
        let gpu = [("vendor", INTEL), ("class", "0x030000"), ("device", "0xe20b")];
        let gpu = gpu.map(|(file, text)| (root.join(PCI).join(file), text));
        for (file, text) in files.iter().map(|(file, text)| (root.join(file), *text)).chain(gpu) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, format!("{text}\n")).unwrap();
        }
        if let Some(driver) = driver {
            fs::create_dir_all(root.join(PCI).join("drm/renderD128")).unwrap();
            let link = root.join(PCI).join("driver");
            std::os::unix::fs::symlink(format!("../../drivers/{driver}"), link).unwrap();
        }
        Machine { root, ..Machine::this() }
    }

    #[track_caller]
    fn assert_only(findings: Vec<Finding>, verdict: Verdict, words: &str) {
        let [finding] = &findings[..] else { panic!("{findings:?}") };
        assert!(
            finding.verdict == verdict && format!("{finding:?}").contains(words),
            "{finding:?}"
        );
    }

    #[test]
    fn each_way_in_which_a_gpu_is_out_of_reach_has_its_remedy() {
        let usable = machine("usable", Some("xe"), &[("dev/dri/renderD128", "")]);
        assert_only(usable.gpu_findings(true), Pass, "can be opened; its kernel driver is xe");
        let closed = Machine { open: |_| Err(ErrorKind::PermissionDenied.into()), ..usable };
        assert_only(closed.gpu_findings(false), Fail, "usermod -aG");
        assert_only(closed.gpu_findings(true), Warn, "usermod -aG");
        let container = machine("container", Some("i915"), &[]);
        assert_only(container.gpu_findings(false), Fail, "`--device /dev/dri`");
        assert_only(
            machine("too-new", None, &[]).gpu_findings(false),
            Fail,
            "0xe20b has no render",
        );
    }

    #[test]
    fn the_sysctl_of_the_loaded_kernel_driver_is_named() {
        for lock in COUNTER_LOCKS {
            let file = format!("proc/sys/{}", lock.replace('.', "/"));
            let with = |value, capabilities| {
                machine(lock, None, &[(&file, value), ("proc/self/status", capabilities)])
            };
            let (user, perfmon) = ("CapEff:\t0000000000000000", "CapEff:\t0000004000000000");
            let command = format!("sudo sysctl {lock}=0");
            assert_only(with("1", user).permission_findings(), Warn, &command);
            assert!(with("1", user).counter_remedy().contains(&command));
            assert_only(with("0", user).permission_findings(), Pass, "is 0");
            assert!(with("0", user).counter_remedy().contains("metrics-discovery"));
            assert_only(with("1", perfmon).permission_findings(), Pass, "privileged");
        }
    }
}
