//! The runtimes above Level Zero: where each comes from, and how its programs are built and run.

use crate::fetch::{conda, pypi};
use crate::{Program, Pti, Setup, output_dir, packages};
use anyhow::Result;
use std::{
    path::{Path, PathBuf},
    process::Command,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runtime {
    /// SYCL 2025.3.
    Sycl,
    /// OpenMP offload, from C.
    OpenMp,
    /// oneMKL on SYCL 2025.3.
    OneMkl,
    /// oneCCL's build for CPUs.
    OneCcl,
    /// SYCL 2026.2, without its compiler: for [`dpnp_python`], and for C++ that defines no kernel.
    Sycl2026,
}

/// How SYCL reaches Level Zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Adapter {
    /// The first adapter, with immediate lists.
    V1,
    /// The first adapter, with queues, regular lists and fences.
    V1Queues,
    V2,
}

impl Adapter {
    pub const ALL: [Self; 3] = [Self::V1, Self::V1Queues, Self::V2];

    /// The environment that selects it.
    pub fn variables(self) -> [(&'static str, &'static str); 2] {
        let switch = |on| if on { "1" } else { "0" };
        [
            ("SYCL_UR_USE_LEVEL_ZERO_V2", switch(self == Self::V2)),
            ("UR_L0_USE_IMMEDIATE_COMMANDLISTS", switch(self != Self::V1Queues)),
        ]
    }
}

/// The prefix of `icpx`, `icx` and the SYCL runtime.
pub fn compiler() -> Result<PathBuf> {
    conda::prefix("dpcpp-2025.3.2", &["dpcpp_linux-64==2025.3.2"])
}

fn openmp() -> Result<PathBuf> {
    pypi::environment("openmp-2025.3.2", &["intel-openmp==2025.3.2"], &["--no-deps"])
}

fn onemkl() -> Result<PathBuf> {
    let wheels = [
        "onemkl-sycl-blas==2025.3.1",
        "onemkl-sycl-include==2025.3.1",
        "mkl==2025.3.1",
        "mkl-include==2025.3.1",
    ];
    pypi::environment("onemkl-2025.3.1", &wheels, &["--no-deps"])
}

fn oneccl() -> Result<PathBuf> {
    let wheels = ["oneccl-cpu==2022.2.0", "oneccl-cpu-devel==2022.2.0", "impi-rt==2021.19.3"];
    pypi::environment("oneccl-2022.2.0", &wheels, &["--no-deps"])
}

/// The launcher of the Intel MPI under [`Runtime::OneCcl`].
pub fn mpiexec() -> Result<PathBuf> {
    Ok(oneccl()?.join("bin/mpiexec.hydra"))
}

fn dpnp() -> Result<PathBuf> {
    let wheels = ["dpnp==0.20.0", "dpctl==0.22.1", "intel-sycl-rt==2026.2.1"];
    pypi::environment("dpnp-0.20.0", &wheels, &[])
}

/// A Python that has dpnp.
pub fn dpnp_python() -> Result<PathBuf> {
    Ok(dpnp()?.join("bin/python"))
}

impl Runtime {
    /// Gives `program`, which has its sources, the compiler and the flags of this runtime.
    pub fn prepare(self, program: Program) -> Result<Program> {
        let sycl = |program: Program| {
            anyhow::Ok(program.compiler(compiler()?.join("bin/icpx")).flag("-fsycl"))
        };
        let using = |program: Program, prefix: PathBuf, libraries: &[&str]| {
            let program = program.flag("-isystem").flag(prefix.join("include"));
            libraries.iter().fold(program, |all, name| all.flag(prefix.join("lib").join(name)))
        };
        let program = match self {
            Self::Sycl => sycl(program)?,
            Self::OneMkl => {
                let libraries = [
                    "libmkl_sycl_blas.so.5",
                    "libmkl_intel_ilp64.so.2",
                    "libmkl_sequential.so.2",
                    "libmkl_core.so.2",
                ];
                using(sycl(program)?, onemkl()?, &libraries).flag("-DMKL_ILP64")
            }
            Self::OpenMp => {
                let (compiler, openmp) = (compiler()?, openmp()?);
                // The compiler's package lacks the device libraries, and looks only here for them.
                let place = "opt/compiler/lib";
                std::fs::create_dir_all(compiler.join(place))?;
                for library in openmp.join(place).read_dir()? {
                    let library = library?;
                    link(&library.path(), &compiler.join(place).join(library.file_name()))?;
                }
                let program = program.compiler(compiler.join("bin/icx"));
                let program = program.flag("-fiopenmp").flag("-fopenmp-targets=spir64");
                let program = program.flag("-isystem").flag(openmp.join("opt/compiler/include"));
                program.flag("-L").flag(openmp.join("lib"))
            }
            Self::OneCcl => {
                // It asks for the build for GPUs, but uses only the compiler's library behind that.
                let (oneccl, support) = (oneccl()?, compiler()?.join("lib/libintlc.so.5"));
                link(&support, &oneccl.join("lib/libccl.so.2"))?;
                using(program, oneccl, &["libccl.so.1"])
            }
            Self::Sycl2026 => using(program, dpnp()?, &["libsycl.so.9"])
                .flag("-DSYCL_DISABLE_FSYCL_SYCLHPP_WARNING"),
        };
        Ok(program.reused())
    }

    /// The folders of its libraries.
    pub fn library_dirs(self) -> Result<Vec<PathBuf>> {
        let prefixes = match self {
            Self::Sycl => vec![compiler()?],
            Self::OneMkl => vec![onemkl()?, compiler()?],
            Self::OpenMp => vec![openmp()?, compiler()?, unversioned_loader()?],
            Self::OneCcl => vec![oneccl()?, compiler()?],
            Self::Sycl2026 => vec![dpnp()?],
        };
        Ok(prefixes.iter().map(|prefix| prefix.join("lib")).collect())
    }

    /// The environment that it needs, beside its libraries.
    pub fn variables(self) -> Result<Vec<(&'static str, PathBuf)>> {
        Ok(match self {
            Self::OpenMp => vec![("OMP_TARGET_OFFLOAD", "MANDATORY".into())],
            Self::OneCcl => vec![
                ("CCL_ROOT", oneccl()?),
                ("I_MPI_ROOT", oneccl()?),
                ("CCL_ATL_TRANSPORT", "mpi".into()),
                ("CCL_LOG_LEVEL", "error".into()),
                ("CCL_KVS_IFACE", "lo".into()),
                ("I_MPI_FABRICS", "shm".into()),
            ],
            _ => vec![("ONEAPI_DEVICE_SELECTOR", "level_zero:*".into())],
        })
    }

    /// A command that runs `program` on this runtime, ready for its arguments.
    pub fn command(self, mut setup: Setup, program: impl AsRef<Path>) -> Result<Command> {
        if self == Self::Sycl2026 && setup.pti == Pti::Intel {
            // This runtime has a newer XPTI dispatcher than the one that comes with `Pti::Intel`.
            setup.pti = Pti::In(packages::intel_pti()?);
        }
        setup.library_dirs.extend(self.library_dirs()?);
        let mut command = setup.command(program)?;
        command.envs(self.variables()?);
        Ok(command)
    }
}

/// A prefix with the `libze_loader.so` that OpenMP opens. The loader's package has no such name.
fn unversioned_loader() -> Result<PathBuf> {
    let loader = packages::loader(packages::DEFAULT_LOADER)?.join("libze_loader.so.1");
    link(&loader, &output_dir("unversioned-loader/lib")?.join("libze_loader.so"))?;
    output_dir("unversioned-loader")
}

/// Replaces a link to anything else, such as into a cache that has since moved.
fn link(target: &Path, name: &Path) -> Result<()> {
    if name.read_link().is_ok_and(|old| old != target) {
        // Another test may be doing the same.
        let _ = std::fs::remove_file(name);
    }
    crate::files::symlink(target, name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_follows_its_target_when_that_moves() -> Result<()> {
        let name = std::env::temp_dir().join(format!("workbench-link-{}", std::process::id()));
        link(Path::new("old"), &name)?;
        link(Path::new("new"), &name)?;
        assert_eq!(name.read_link()?, Path::new("new"));
        Ok(std::fs::remove_file(name)?)
    }
}
