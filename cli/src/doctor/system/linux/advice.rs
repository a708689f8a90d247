//! The names of files and packages, and the remedies that mention them.

/// The beginnings of the names of the variables that matter only here.
pub const VARIABLES: &[&str] = &["CCL_ITT_LEVEL", "LD_LIBRARY_PATH", "LD_PRELOAD"];

/// The variable that lists the folders in which libraries are sought.
pub const LIBRARY_PATH: &str = "LD_LIBRARY_PATH";

pub const DISPATCHER: &str = "libxptifw.so";
pub const FIND_DISPATCHER: &str = "It comes with the SYCL runtime, which often finds it by its own \
    run path. If SYCL calls have no records, add its folder to LD_LIBRARY_PATH, as oneAPI's \
    setvars.sh does.";

/// Where the loader comes from.
pub const LOADER_PACKAGE: &str =
    "libze1 on Debian and Ubuntu, oneapi-level-zero on Fedora, level-zero on conda-forge";
pub const INSTALL_DRIVER: &str = "Install Intel's GPU driver: libze-intel-gpu1 on Debian and Ubuntu, intel-level-zero on Fedora.";

/// The place that tells of a GPU's faults.
pub const SYSTEM_LOG: &str = "`dmesg`";
pub const NO_DEVICES: &str = "Unset ZE_AFFINITY_MASK, and see that you may open /dev/dri/renderD*.";
