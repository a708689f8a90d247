//! The main test method. A case is a closure in a `#[test]`. It runs in a process of its own, on the
//! software device or the emulated GPU, with the PTI library opened at run time. With
//! `PTI_TEST_SYSTEM=windows`, that process is a Windows program under Wine.
//!
//! ```no_run
//! use harness::prelude::*;
//!
//! // On our library and on Intel's: the normalised records must be equal.
//! compare(|p| {
//!     let gpu = Gpu::open();
//!     let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
//!     p.observe(&[view::KERNEL, view::DRIVER_API], || {
//!         list.launch(kernel);
//!         list.wait();
//!     });
//! });
//!
//! // On ours alone: the records must equal what the device says it ran.
//! ours(|p| {
//!     let gpu = Gpu::open();
//!     p.begin();
//!     gpu.immediate_list().launch(gpu.kernel("Square"));
//!     p.device().wait_idle();
//!     p.verify(1);
//! });
//! ```
//!
//! [`level_zero`] and [`client`] need none of this, and serve any program.

mod case;
pub mod client;
pub mod device;
mod difference;
pub mod host;
#[cfg(unix)]
pub mod itt;
pub mod level_zero;
mod normalise;
pub mod subscriber;
pub mod truth;

pub use case::{
    Case, EMULATED_GPU, End, Outcome, Probe, SANITIZED_LIBRARY, case, compare,
    on_each_emulated_gpu, ours, require_function, require_linux, run, system,
};
pub use difference::Difference;

pub mod prelude {
    pub use crate::client::buffers::{self, Offer};
    pub use crate::client::{Operation, Pti, Record, Records, class, code, group, loss, view};
    pub use crate::level_zero::*;
    pub use crate::{
        Difference, End, Probe, case, compare, host, on_each_emulated_gpu, ours, system, ze,
        ze_get, ze_ok,
    };
    pub use level_zero_sys::*;
    pub use soft_device_control::{When, settings};
    pub use workbench::{Emulated, System};
}
