//! The files for Linux.

pub mod audit;
pub mod compile;
pub mod layout;

use compile::Toolchain;

/// The files of a wheel for this machine alone, built with its own compilers.
pub fn local_wheel_tree(tree: &std::path::Path) -> anyhow::Result<()> {
    layout::wheel_tree(&compile::all(&Toolchain::Local)?, &Toolchain::Local, tree)
}
