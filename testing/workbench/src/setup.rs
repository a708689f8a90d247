//! The environment that runs a program on a chosen PTI library, driver and loader.

use crate::{built, output_dir, packages, windows};
use anyhow::{Context, Result, bail};
use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

/// The products that Intel's driver can simulate, each with its slices, sub-slices and units.
pub const OFFLINE_PRODUCTS: &[(&str, &str)] = &[
    ("bmg", "5x4x8"),
    ("cri", "2x4x8"),
    ("dg2", "8x4x16"),
    ("lnl", "2x4x8"),
    ("mtl", "2x4x16"),
    ("ptl", "2x4x8"),
    ("pvc", "8x8x8"),
    ("tgllp", "1x6x16"),
];

/// Which PTI library a program finds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pti {
    Ours,
    /// Intel's release 1.2.0.
    Intel,
    /// Ours, with `libpti_view.so.0` beside it.
    OursOld,
    /// Intel's `libpti_view.so.0`: one of [`packages::OLD_PTI_RELEASES`].
    IntelOld(&'static str),
    /// The one in this folder.
    In(PathBuf),
    /// For programs that use only Level Zero.
    None,
}

/// The products that the emulated GPU can be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Emulated {
    ArcB580,
    LunarLake,
}

impl Emulated {
    pub const ALL: [Self; 2] = [Self::ArcB580, Self::LunarLake];

    pub fn name(self) -> &'static str {
        match self {
            Self::ArcB580 => "b580",
            Self::LunarLake => "lnl",
        }
    }

    pub fn named(name: &str) -> Result<Self> {
        let product = Self::ALL.into_iter().find(|product| product.name() == name);
        product.with_context(|| format!("there is no emulated GPU `{name}`; choose b580 or lnl"))
    }
}

/// Which Level Zero driver the loader finds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Driver {
    /// The software device, running kernels on OpenCL.
    Software,
    /// The software device with kernels that do nothing. Needs no OpenCL.
    SoftwareEmptyKernels,
    /// Intel's driver on the emulated GPU, which comes in through `LD_PRELOAD`. Not for CI.
    Emulated(Emulated),
    /// Intel's driver without hardware, as one of [`OFFLINE_PRODUCTS`]. Not for CI.
    Offline(&'static str),
    /// Whatever is installed on this machine.
    System,
    /// None, even on a machine that has one.
    None,
}

/// Which `libze_loader.so.1` a program finds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loader {
    /// One of [`packages::LOADERS`].
    Version(&'static str),
    /// None that can be opened, even on a machine that has one.
    None,
}

/// Which system a program is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum System {
    #[default]
    Linux,
    /// Under Wine, on the software device and the loader of [`windows::LOADER_VERSION`]. Not for CI.
    Windows,
}

#[derive(Clone, Debug)]
pub struct Setup {
    pub system: System,
    pub pti: Pti,
    pub driver: Driver,
    pub loader: Loader,
    /// Searched after the PTI library's and the loader's folders: the place for a runtime.
    pub library_dirs: Vec<PathBuf>,
}

impl Pti {
    pub fn soname(&self) -> &'static str {
        match self {
            Pti::OursOld | Pti::IntelOld(_) => "libpti_view.so.0",
            _ => "libpti_view.so.1",
        }
    }

    pub fn dll_name(&self) -> &'static str {
        match self {
            Pti::OursOld | Pti::IntelOld(_) => "pti_view-0.dll",
            _ => "pti_view-1.dll",
        }
    }

    /// [`Self::library_dirs`] on Windows.
    pub fn dll_dirs(&self) -> Result<Vec<PathBuf>> {
        Ok(match self {
            Pti::Ours | Pti::OursOld => vec![windows::library_dir()?],
            Pti::Intel => vec![windows::intel_pti("1.2.0")?, windows::xpti()?],
            Pti::IntelOld(release) => vec![windows::intel_pti(release)?, windows::xpti()?],
            Pti::In(_) | Pti::None => self.library_dirs()?,
        })
    }

    /// The library's own folder, then those of its dependencies.
    pub fn library_dirs(&self) -> Result<Vec<PathBuf>> {
        Ok(match self {
            Pti::Ours => vec![built::library_dir()?],
            Pti::Intel => vec![packages::intel_pti()?, packages::xpti()?],
            Pti::OursOld => vec![built::old_library_dir()?],
            Pti::IntelOld(release) => {
                vec![packages::intel_pti_release(release)?, packages::xpti()?]
            }
            Pti::In(folder) => vec![folder.clone()],
            Pti::None => Vec::new(),
        })
    }
}

impl Loader {
    fn library_dir(self) -> Result<PathBuf> {
        match self {
            Loader::Version(version) => packages::loader(version),
            Loader::None => {
                // An empty file ends the search before it reaches a loader of the system.
                let folder = output_dir("no-loader")?;
                fs::write(folder.join("libze_loader.so.1"), "")?;
                Ok(folder)
            }
        }
    }
}

impl Setup {
    /// With the default loader.
    pub fn new(pti: Pti, driver: Driver) -> Self {
        let loader = Loader::Version(packages::DEFAULT_LOADER);
        Self { system: System::Linux, pti, driver, loader, library_dirs: Vec::new() }
    }

    pub fn on_windows(self) -> Self {
        Self { system: System::Windows, ..self }
    }

    pub fn with_loader(self, loader: Loader) -> Self {
        Self { loader, ..self }
    }

    pub fn with_library_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.library_dirs.push(folder.into());
        self
    }

    /// A command for `program`, ready for its arguments. Fetches and builds what it needs.
    pub fn command(&self, program: impl AsRef<Path>) -> Result<Command> {
        match self.system {
            System::Linux => self.linux_command(program),
            System::Windows => self.windows_command(program.as_ref()),
        }
    }

    fn windows_command(&self, program: &Path) -> Result<Command> {
        let mut search = self.pti.dll_dirs()?;
        let mut command = windows::wine(program)?;
        match self.loader {
            Loader::Version(packages::DEFAULT_LOADER | windows::LOADER_VERSION) => {
                search.push(windows::loader()?);
                command.env("ZEL_LIBRARY_PATH", windows::path(windows::loader()?));
            }
            Loader::Version(other) => bail!("there is no loader {other} for Windows"),
            Loader::None => {}
        }
        match self.driver {
            Driver::SoftwareEmptyKernels => {
                command.env("ZE_ENABLE_ALT_DRIVERS", windows::path(windows::soft_device()?));
                command.env("SOFT_DEVICE_KERNELS", "empty");
            }
            Driver::Software => {
                command.env("ZE_ENABLE_ALT_DRIVERS", windows::path(windows::soft_device()?));
                // Wine's own `OpenCL.dll` would be found first, and knows nothing of this runtime.
                command
                    .env("SOFT_DEVICE_KERNELS", "opencl")
                    .env("SOFT_DEVICE_OPENCL", "intelocl64.dll");
                search.push(windows::opencl()?);
            }
            // Wine has no driver of its own.
            Driver::None | Driver::System => {}
            other => bail!("there is no {other:?} driver for Windows"),
        }
        search.extend_from_slice(&self.library_dirs);
        command.env("WINEPATH", windows::search_path(&search));
        Ok(command)
    }

    fn linux_command(&self, program: impl AsRef<Path>) -> Result<Command> {
        let mut search = self.pti.library_dirs()?;
        search.push(self.loader.library_dir()?);
        search.extend_from_slice(&self.library_dirs);
        let mut command = Command::new(program.as_ref());
        match self.driver {
            Driver::Software => {
                let opencl = packages::opencl()?;
                search.push(opencl.join("lib"));
                command.env("OCL_ICD_VENDORS", opencl.join("etc/OpenCL/vendors"));
                command.env_remove("OCL_ICD_FILENAMES");
                use_soft_device(&mut command, "opencl")?;
            }
            Driver::SoftwareEmptyKernels => use_soft_device(&mut command, "empty")?,
            Driver::Emulated(product) => use_emulated_gpu(&mut command, product)?,
            Driver::Offline(product) => return offline(product, search, program.as_ref()),
            Driver::System => {
                search.extend(env::var_os("LD_LIBRARY_PATH").iter().flat_map(env::split_paths))
            }
            Driver::None => {
                command.env("ZE_ENABLE_ALT_DRIVERS", output_dir("no-driver")?.join("absent.so"));
            }
        }
        command.env("LD_LIBRARY_PATH", env::join_paths(search)?);
        Ok(command)
    }
}

fn use_soft_device(command: &mut Command, kernels: &str) -> Result<()> {
    command.env("ZE_ENABLE_ALT_DRIVERS", built::soft_device()?).env("SOFT_DEVICE_KERNELS", kernels);
    Ok(())
}

fn use_emulated_gpu(command: &mut Command, product: Emulated) -> Result<()> {
    let driver = packages::intel_gpu_driver()?.join("libze_intel_gpu.so.1");
    command.env("ZE_ENABLE_ALT_DRIVERS", driver).env("EMULATED_GPU_PRODUCT", product.name());
    command.env("LD_PRELOAD", built::emulated_gpu()?);
    command.env("NEO_CACHE_DIR", output_dir("compiled-kernels")?).env("NEO_CACHE_PERSISTENT", "1");
    Ok(())
}

/// The driver needs a newer C library than the machine's, so its own `ld.so` starts the program.
fn offline(product: &str, mut search: Vec<PathBuf>, program: &Path) -> Result<Command> {
    let known = OFFLINE_PRODUCTS.iter().find(|(name, _)| *name == product);
    let (_, shape) = known.with_context(|| format!("`{product}` is not in OFFLINE_PRODUCTS"))?;
    let folder = packages::intel_gpu_driver()?;
    search.push(folder.clone());
    let mut command = Command::new(folder.join("ld-linux-x86-64.so.2"));
    command.arg("--library-path").arg(env::join_paths(search)?).arg(program);
    command.env("ZE_ENABLE_ALT_DRIVERS", folder.join("libze_intel_gpu.so.1")).envs([
        ("NEOReadDebugKeys", "1"),
        ("NEO_CACHE_PERSISTENT", "0"),
        ("SetCommandStreamReceiver", "5"),
        ("UseAubStream", "0"),
        ("UseExternalAllocatorForSshAndDsh", "0"),
        ("ProductFamilyOverride", product),
        ("HardwareInfoOverride", shape),
    ]);
    Ok(command)
}
