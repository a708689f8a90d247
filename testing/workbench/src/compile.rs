//! Compiles C, C++ and SPIR-V assembly.

use crate::files::publish_as;
use crate::process::stdout_of;
use crate::{Pti, built, output_dir, packages, root, windows};
use anyhow::Result;
use std::{
    collections::BTreeSet,
    ffi::OsString,
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    path::{Path, PathBuf},
    process::Command,
};

/// A C11 or C++17 program, built with every warning an error. It sees `include/`.
#[derive(Clone, Default)]
pub struct Program {
    name: String,
    sources: Vec<PathBuf>,
    flags: Vec<OsString>,
    compiler: Option<PathBuf>,
    target: Target,
    pti: Option<Pti>,
    links_loader: bool,
    reused: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Target {
    #[default]
    Linux,
    Mingw,
    Msvc,
}

impl Program {
    /// The result is `target/workbench/bin/<name>`, so different programs need different names.
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    /// A file, absolute or relative to the checkout. One `.cpp` file makes the program C++.
    pub fn source(mut self, file: impl AsRef<Path>) -> Self {
        self.sources.push(root().join(file));
        self
    }

    /// One more argument for the compiler. Folders given with `-I` are searched before ours.
    pub fn flag(mut self, flag: impl Into<OsString>) -> Self {
        self.flags.push(flag.into());
        self
    }

    /// In place of the machine's `cc` or `c++`.
    pub fn compiler(self, compiler: impl Into<PathBuf>) -> Self {
        Self { compiler: Some(compiler.into()), ..self }
    }

    /// Builds it with MinGW. The name should end in `.exe`, or in `.dll` with the flag `-shared`.
    pub fn for_windows(self) -> Self {
        Self { target: Target::Mingw, ..self }
    }

    /// The same with [`windows::clang`], for the calls and exceptions of Microsoft's compiler.
    pub fn for_windows_msvc(self) -> Self {
        Self { target: Target::Msvc, ..self }
    }

    /// Links our library. The SONAME is Intel's too, so a [`crate::Setup`] can run it on either.
    pub fn link_pti(self) -> Self {
        self.link_against(Pti::Ours)
    }

    pub fn link_against(self, pti: Pti) -> Self {
        Self { pti: Some(pti), ..self }
    }

    /// Links the Level Zero loader, and offers `<level_zero/ze_api.h>`.
    pub fn link_loader(self) -> Self {
        Self { links_loader: true, ..self }
    }

    /// Compiles the real client of ITT into it, and offers `<ittnotify.h>`.
    pub fn link_itt(self) -> Result<Self> {
        let client = packages::itt_client()?;
        let program = self.source(client.join("src/ittnotify/ittnotify_static.c"));
        Ok(program.flag("-D_GNU_SOURCE=").flag("-isystem").flag(client.join("include")))
    }

    /// For a slow compiler: builds again only if the command or a source has changed, or a header
    /// beside the sources, in `samples/` or in `include/pti`.
    pub fn reused(self) -> Self {
        Self { reused: true, ..self }
    }

    pub fn build(&self) -> Result<PathBuf> {
        let is_cxx = self.sources.iter().any(|file| file.extension().is_some_and(|e| e == "cpp"));
        let (compiler, standard) = if is_cxx { ("c++", "-std=c++17") } else { ("cc", "-std=c11") };
        let mut command = match self.target {
            Target::Linux => Command::new(self.compiler.as_deref().unwrap_or(Path::new(compiler))),
            Target::Mingw => Command::new(windows::mingw(compiler)?),
            Target::Msvc => windows::clang()?,
        };
        command.args([standard, "-Wall", "-Wextra", "-Werror", "-O1"]);
        command.args(&self.sources).args(&self.flags).arg("-I").arg(root().join("include"));
        if self.links_loader {
            command.arg("-I").arg(built::level_zero_header_dir()?);
        }
        command.args(self.libraries()?);
        match self.target {
            // Fetched libraries need a newer C++ runtime than the machine's; they bring it at run time.
            Target::Linux => command.args(["-g", "-pthread", "-Wl,--allow-shlib-undefined"]),
            Target::Mingw => command.args(["-pthread", "-static"]),
            Target::Msvc => command.args(windows::msvc_link_flags()?).arg("-Wl,/noimplib"),
        };
        let key = self.reused.then(|| self.content_key(&command)).transpose()?;
        let mut compile =
            || publish(&self.name, |draft| stdout_of(command.arg("-o").arg(draft)).map(drop));
        let Some(key) = key else { return compile() };
        let result = output_dir("bin")?.join(&self.name);
        let stamp = result.with_added_extension("key");
        let lock = fs::File::create(result.with_added_extension("lock"))?;
        lock.lock()?;
        if !result.exists() || fs::read_to_string(&stamp).ok().as_ref() != Some(&key) {
            compile()?;
            fs::write(stamp, key)?;
        }
        Ok(result)
    }

    /// The files to link with, for the PTI library and the loader.
    fn libraries(&self) -> Result<Vec<PathBuf>> {
        let pti = self.pti.as_ref().unwrap_or(&Pti::None);
        let mut files = Vec::new();
        if self.target == Target::Linux {
            files.extend(pti.library_dirs()?.first().map(|folder| folder.join(pti.soname())));
            if self.links_loader {
                files.push(packages::loader(packages::DEFAULT_LOADER)?.join("libze_loader.so.1"));
            }
            return Ok(files);
        }
        files.extend(pti.dll_dirs()?.first().map(|folder| folder.join(pti.dll_name())));
        if self.links_loader {
            files.push(windows::loader()?.join("ze_loader.dll"));
        }
        files.iter().map(|dll| windows::import_library(dll)).collect()
    }

    fn content_key(&self, command: &Command) -> Result<String> {
        let mut hasher = DefaultHasher::new();
        format!("{command:?}").hash(&mut hasher);
        let shared = [root().join("samples"), root().join("include/pti")];
        let beside = self.sources.iter().filter_map(|source| source.parent());
        for folder in beside.chain(shared.iter().map(PathBuf::as_path)) {
            let files = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
            let files = files.collect::<Result<BTreeSet<_>>>()?;
            let is_input = |file: &&PathBuf| {
                self.sources.contains(file) || file.extension().is_some_and(|e| e == "h")
            };
            for file in files.iter().filter(is_input) {
                fs::read(file)?.hash(&mut hasher);
            }
        }
        Ok(hasher.finish().to_string())
    }
}

/// Assembles and validates a SPIR-V module, as `target/workbench/bin/<name>`.
pub fn assemble_spirv(source: impl AsRef<Path>, name: &str) -> Result<PathBuf> {
    let tools = packages::spirv_tools()?;
    publish(name, |draft| {
        let mut assemble = Command::new(tools.join("spirv-as"));
        assemble.args(["--target-env", "spv1.2"]).arg(root().join(source));
        stdout_of(assemble.arg("-o").arg(draft))?;
        stdout_of(Command::new(tools.join("spirv-val")).arg(draft)).map(drop)
    })
}

fn publish(name: &str, write: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let result = output_dir("bin")?.join(name);
    publish_as(&result, write).map(|()| result)
}
