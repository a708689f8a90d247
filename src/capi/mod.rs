//! The exports, a file for each header. Each checks its arguments, converts them and makes one call.

#![allow(unsafe_code, non_snake_case)]

mod arrays;
mod callback;
mod compat;
mod guard;
mod metrics;
mod metrics_scope;
mod pc_sampling;
mod pti;
mod ptix;
mod ptix_callers;
mod ptix_client;
mod ptix_crash;
mod ptix_engines;
mod ptix_kernels;
mod ptix_metrics;
mod runtimes;
mod version;
mod view;

/// Fails to compile unless each function in `pti_abi`'s list is defined, with that signature.
const _: () = {
    use crate::abi::*;
    use ptix_crash::*;
    use std::ffi::{c_char, c_void};
    use {callback::*, metrics::*, metrics_scope::*, pc_sampling::*, pti::*, version::*, view::*};
    use {ptix::*, ptix_callers::*, ptix_client::*};
    use {ptix_engines::*, ptix_kernels::*, ptix_metrics::*};

    macro_rules! check {
        ($($name:ident($($parameter:ident: $type:ty),*) -> $result:ty;)*) => {
            $(let _: unsafe extern "C" fn($($type),*) -> $result = $name;)*
        };
    }
    for_each_pti_function!(check);
};
