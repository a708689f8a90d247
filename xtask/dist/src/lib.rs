//! Makes what is shipped: the prefix, the tarball and the wheel.

mod audit;
mod compile;
mod layout;
mod notices;

pub use audit::audit;

use anyhow::Result;
use compile::Toolchain;
use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};
use workbench::{packages, process::run, root, target_dir};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
const PLATFORM: &str = "manylinux_2_28_x86_64";

pub struct Dist {
    pub prefix: PathBuf,
    pub tarball: PathBuf,
    pub wheel: PathBuf,
}

/// Writes `target/dist` anew.
pub fn build() -> Result<Dist> {
    let [gcc, _] = packages::portable_gcc()?;
    let toolchain = Toolchain::Portable(gcc);
    let built = compile::all(&toolchain)?;
    let folder = target_dir().join("dist");
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    let (prefix, tree) = (folder.join("prefix"), folder.join("wheel-tree"));
    layout::prefix(&built, &prefix)?;
    layout::wheel_tree(&built, &toolchain, &tree)?;
    audit(&prefix)?;
    audit(&tree)?;
    let (tarball, wheel) = (tarball(&folder)?, wheel(&tree, &folder)?);
    fs::remove_dir_all(tree)?;
    Ok(Dist { prefix, tarball, wheel })
}

/// The files of a wheel for this machine alone, built with its own compilers.
pub fn local_wheel_tree(tree: &Path) -> Result<()> {
    layout::wheel_tree(&compile::all(&Toolchain::Local)?, &Toolchain::Local, tree)
}

fn tarball(folder: &Path) -> Result<PathBuf> {
    let name = format!("pti-rs-{VERSION}-linux-x86_64.tar.gz");
    let mut tar = Command::new("tar");
    tar.current_dir(folder).args(["--owner=0", "--group=0", "--mode=a+rX,go-w", "--sort=name"]);
    run(tar
        .arg(format!("--transform=s/^prefix/pti-rs-{VERSION}/"))
        .args(["-czf", &name, "prefix"]))?;
    Ok(folder.join(name))
}

/// `packaging/python/hatch_build.py` reads the two variables.
fn wheel(tree: &Path, folder: &Path) -> Result<PathBuf> {
    let mut python = Command::new("python3");
    python.current_dir(root()).env("PYTHONPATH", packages::hatchling()?);
    python.env("PTI_RS_WHEEL_TREE", tree).env("PTI_RS_WHEEL_PLATFORM", PLATFORM);
    python.args(["-B", "-m", "hatchling", "build", "--target", "wheel", "--directory"]);
    workbench::process::stdout_of(python.arg(folder))?;
    Ok(folder.join(format!("pti_rs-{VERSION}-py3-none-{PLATFORM}.whl")))
}
