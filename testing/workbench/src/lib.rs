//! Fetches, builds and runs what the demo and the tests need, each thing when it is first asked for.
//!
//! ```no_run
//! use workbench::{Driver, Program, Pti, Setup};
//!
//! let client = Program::new("client").source("tests/client.c").link_pti().link_loader().build()?;
//! for pti in [Pti::Ours, Pti::Intel] {
//!     let output = Setup::new(pti, Driver::Software).command(&client)?.output()?;
//! }
//! # anyhow::Ok(())
//! ```

pub mod built;
mod compile;
mod fetch;
pub mod files;
pub mod packages;
pub mod prefix;
pub mod process;
pub mod runtimes;
pub mod samples;
mod setup;
pub mod windows;

pub use compile::{Program, assemble_spirv};
pub use setup::{Driver, Emulated, Loader, OFFLINE_PRODUCTS, Pti, Setup, System};

use std::{
    env,
    path::{Path, PathBuf},
};

/// The top of the checkout.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("this crate is two levels down")
}

/// Cargo's target folder.
pub fn target_dir() -> PathBuf {
    root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// A folder for things made here, `target/workbench/<name>`.
pub fn output_dir(name: &str) -> anyhow::Result<PathBuf> {
    let folder = target_dir().join("workbench").join(name);
    std::fs::create_dir_all(&folder)?;
    Ok(folder)
}
