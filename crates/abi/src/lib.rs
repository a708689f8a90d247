//! The C ABI of `libpti_view`: the types of the public headers under their C names, the list of
//! their functions, and [`Pti`], which loads those functions for a Rust client. None of the
//! library's logic is here. `cargo xtask headers` turns the types into `include/pti`.
//!
//! C can put any number in an enum, so whatever it supplies is typed `raw_<enum>` here and
//! converted with `TryFrom`. The headers show the enum itself.

#![allow(non_camel_case_types, non_snake_case, non_upper_case_globals)]

/// Declares a C enum with its names and its conversion from a raw value.
macro_rules! c_enum {
    (
        $(#[$attribute:meta])*
        pub enum $name:ident { $($(#[$doc:meta])* $variant:ident = $value:literal,)* }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $($(#[$doc])* $variant = $value,)* }

        impl $name {
            /// The enumerator's name in C.
            pub fn name(self) -> &'static std::ffi::CStr {
                match self {
                    $(Self::$variant => const { $crate::c_str(concat!(stringify!($variant), "\0")) },)*
                }
            }
        }

        impl TryFrom<u32> for $name {
            type Error = ();

            /// A `*_FORCE_UINT32` enumerator only sets the enum's size, so it is refused too.
            fn try_from(raw: u32) -> Result<Self, ()> {
                match raw {
                    $($value if !stringify!($variant).ends_with("_FORCE_UINT32") => Ok(Self::$variant),)*
                    _ => Err(()),
                }
            }
        }
    };
}

pub mod api_tables;
mod callback;
mod functions;
mod loader;
mod metrics;
mod metrics_scope;
mod pc_sampling;
mod pti;
mod ptix;
mod ptix_callers;
mod ptix_client;
mod ptix_metrics;
mod ptix_views;
mod version;
mod view;

#[rustfmt::skip]
mod generated {
    pub mod level_zero_ids;
    pub mod sycl_ids;
    pub mod tables;
}

pub use callback::*;
pub use generated::{level_zero_ids::*, sycl_ids::*};
pub use loader::{Failure, LIBRARY_NAME, Pti, text};
pub use metrics::*;
pub use metrics_scope::*;
pub use pc_sampling::*;
pub use pti::*;
pub use ptix::*;
pub use ptix_callers::*;
pub use ptix_client::*;
pub use ptix_metrics::*;
pub use ptix_views::*;
pub use version::*;
pub use view::*;

pub type raw_pti_result = u32;
pub type raw_pti_view_kind = u32;
pub type raw_pti_view_synchronization_type = u32;
pub type raw_pti_view_memory_type = u32;
pub type raw_pti_view_memcpy_type = u32;
pub type raw_pti_view_external_kind = u32;
pub type raw_pti_view_overhead_kind = u32;
pub type raw_pti_api_group_id = u32;
pub type raw_pti_api_class = u32;
pub type raw_pti_callback_domain = u32;
pub type raw_pti_callback_phase = u32;
pub type raw_pti_backend_command_list_type = u32;
pub type raw_pti_gpu_operation_kind = u32;
pub type raw_ptix_loss_reason = u32;
pub type raw_ptix_record_layout = u32;
pub type raw_ptix_range_kind = u32;
pub type raw_ptix_control_event = u32;
pub type raw_ptix_memory_action = u32;
pub type raw_pti_metric_type = u32;
pub type raw_pti_metric_value_type = u32;
pub type raw_pti_metrics_group_type = u32;
pub type raw_pti_metrics_scope_mode_t = u32;
pub type raw_ptix_metrics_choice_type = u32;

const fn c_str(terminated: &'static str) -> &'static std::ffi::CStr {
    match std::ffi::CStr::from_bytes_with_nul(terminated.as_bytes()) {
        Ok(text) => text,
        Err(_) => panic!("the text must end in its only NUL"),
    }
}
