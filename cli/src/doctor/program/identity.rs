//! Whose a PTI library is, and whether a foreign one starts.

use crate::child_check::{self, ChildCheck, Limit};
use crate::doctor::system::{advice::DISPATCHER, search};
use crate::libraries;
use anyhow::{Result, bail, ensure};
use pti_abi::{Pti, pti_result::*, text};
use std::{ffi::OsStr, path::Path};

pub enum Identity {
    Ours(String),
    Intel { version: String, trouble: Option<String> },
    Unusable(String),
}

pub fn of(file: &Path, limit: Limit) -> Identity {
    let variables = search::variables_to_load(file);
    let variables = Vec::from_iter(variables.iter().map(|(name, value)| (*name, value.as_str())));
    let mut outcome =
        ChildCheck::Identify(file.into()).run_with::<(bool, String)>(limit, &variables);
    match (outcome.answers.pop(), outcome.explanation()) {
        (Some((true, version)), None) => Identity::Ours(version),
        (Some((false, version)), trouble) => Identity::Intel { version, trouble },
        (_, trouble) => Identity::Unusable(trouble.unwrap_or_default()),
    }
}

pub fn in_child(file: &OsStr) -> Result<()> {
    child_check::doing("being loaded");
    // SAFETY: it has a PTI library's name, this process has one thread and may crash, and the
    // strings are static.
    unsafe {
        let pti = Pti::open(file).map_err(|error| libraries::failure(file, &error))?;
        ensure!(pti.ptiViewEnable.is_some(), "it is no PTI library");
        if pti.ptixVersionString.is_some() {
            child_check::answer((true, text(pti.ptixVersionString())));
            return Ok(());
        }
        child_check::answer((false, text(pti.ptiVersionString())));
        child_check::doing("starting, as it would in the program");
        if pti.ptiViewGPULocalAvailable() == PTI_ERROR_NOT_IMPLEMENTED {
            bail!("it traces nothing here, since it misses the loader or {DISPATCHER}");
        }
    }
    Ok(())
}
