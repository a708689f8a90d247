//! The dispatcher through which SYCL reports its calls.

use super::finding::Finding;
use super::system::advice::{DISPATCHER, FIND_DISPATCHER};
use crate::child_check::{self, ChildCheck, Limit};
use crate::{libraries, system};
use anyhow::Result;
use std::{env, ffi::c_void, mem::ManuallyDrop};

const VARIABLE: &str = "XPTI_FRAMEWORK_DISPATCHER";

pub fn check(limit: Limit) -> Finding {
    let mut outcome = ChildCheck::Xpti.run::<String>(limit);
    let Some(trouble) = outcome.explanation() else {
        return Finding::pass("XPTI", outcome.answers.pop().unwrap_or_default());
    };
    let remedy = match env::var_os(VARIABLE) {
        Some(named) if named != DISPATCHER => format!("Correct or unset {VARIABLE}."),
        _ => FIND_DISPATCHER.into(),
    };
    Finding::warn("XPTI", format!("only the records of SYCL calls need it: {trouble}"), remedy)
}

pub fn in_child() -> Result<()> {
    let name = env::var_os(VARIABLE).filter(|name| !name.is_empty()).unwrap_or(DISPATCHER.into());
    child_check::doing("loading the dispatcher");
    // SAFETY: SYCL would open the same file, and the function is not called.
    let function = unsafe {
        let library =
            libloading::Library::new(&name).map_err(|error| libraries::failure(&name, &error))?;
        *ManuallyDrop::new(library).get::<*const c_void>(b"xptiRegisterCallback")?
    };
    child_check::answer(system::library_at(function).unwrap_or_default().to_string_lossy());
    Ok(())
}
