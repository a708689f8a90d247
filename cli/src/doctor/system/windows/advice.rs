//! The names of files and packages, and the remedies that mention them.

/// The beginnings of the names of the variables that matter only here.
pub const VARIABLES: &[&str] = &[];

/// The variable that lists the folders in which libraries are sought.
pub const LIBRARY_PATH: &str = "PATH";

pub use pti_os::names::XPTI_DISPATCHER as DISPATCHER;

pub const FIND_DISPATCHER: &str = "It comes with the SYCL runtime, and PyTorch finds it in the \
    Library\\bin of its Python. If SYCL calls have no records, add its folder to PATH, as oneAPI's \
    setvars.bat does.";

/// Where the loader comes from.
pub const LOADER_PACKAGE: &str = "it comes with Intel's graphics driver";
pub const INSTALL_DRIVER: &str = "Install Intel's graphics driver, and restart Windows.";

/// The place that tells of a GPU's faults.
pub const SYSTEM_LOG: &str = "the Event Viewer";
pub const NO_DEVICES: &str =
    "Unset ZE_AFFINITY_MASK, and see that the Device Manager shows the GPU as working.";
