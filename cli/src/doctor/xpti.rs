//! The dispatcher through which SYCL reports its calls.

use super::finding::Finding;
use super::stack::file_of;
use crate::child_check::{self, ChildCheck, Limit};
use anyhow::Result;
use std::{env, ffi::c_void, mem::ManuallyDrop};

const VARIABLE: &str = "XPTI_FRAMEWORK_DISPATCHER";

pub fn check(limit: Limit) -> Finding {
    let mut outcome = ChildCheck::Xpti.run::<String>(limit);
    let Some(trouble) = outcome.explanation() else {
        return Finding::pass("XPTI", outcome.answers.pop().unwrap_or_default());
    };
    let remedy = match env::var_os(VARIABLE) {
        Some(named) if named != "libxptifw.so" => format!("Correct or unset {VARIABLE}."),
        _ => "It comes with the SYCL runtime, which often finds it by its own run path. If SYCL \
              calls have no records, add its folder to LD_LIBRARY_PATH, as oneAPI's setvars.sh does."
            .into(),
    };
    Finding::warn("XPTI", format!("only the records of SYCL calls need it: {trouble}"), remedy)
}

pub fn in_child() -> Result<()> {
    let name = env::var_os(VARIABLE).filter(|name| !name.is_empty());
    child_check::doing("loading the dispatcher");
    // SAFETY: SYCL would open the same file, and the function is not called.
    let function = unsafe {
        let library = libloading::Library::new(name.unwrap_or("libxptifw.so".into()))?;
        *ManuallyDrop::new(library).get::<*const c_void>(b"xptiRegisterCallback")?
    };
    child_check::answer(file_of(function).unwrap_or_default().to_string_lossy());
    Ok(())
}
