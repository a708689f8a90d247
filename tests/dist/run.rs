//! Builds and runs programs, and tells which PTI library served them.

use crate::installed::copy_out;
use anyhow::{Result, ensure};
use std::{
    collections::BTreeSet,
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};
use workbench::{Driver, Program, Pti, Setup, assemble_spirv, packages, samples};

pub struct Run {
    pub stdout: String,
    /// The real path of each `libpti*` file that was initialised.
    pub libraries: BTreeSet<PathBuf>,
}

impl Run {
    /// Runs a program to success.
    pub fn of(command: &mut Command) -> Result<Self> {
        let output = command.env("LD_DEBUG", "files").current_dir(env::temp_dir()).output()?;
        let stdout = String::from_utf8(output.stdout)?;
        let stderr = String::from_utf8_lossy(&output.stderr);
        let (linker, own): (Vec<_>, Vec<_>) = stderr.lines().partition(|line| line.contains(":\t"));
        let own = own.join("\n");
        ensure!(output.status.success(), "{command:?}: {}\n{stdout}{own}", output.status);
        let started = linker.iter().filter_map(|line| Some(line.split_once("calling init: ")?.1));
        let libraries = started.filter(|path| path.contains("/libpti")).map(fs::canonicalize);
        Ok(Self { stdout, libraries: libraries.collect::<Result<_, _>>()? })
    }

    /// One library under `folder` was the tracer, and no PTI file from elsewhere ever started.
    #[track_caller]
    pub fn assert_served_from(&self, folder: &Path) -> &Self {
        let (folder, libraries) = (folder.canonicalize().unwrap(), &self.libraries);
        let only = !libraries.is_empty() && libraries.iter().all(|file| file.starts_with(&folder));
        assert!(only, "expected only libraries in {folder:?}: {libraries:#?}");
        self
    }

    #[track_caller]
    pub fn assert_traced(&self, sample: &str) -> &Self {
        for text in samples::find(sample).unwrap().prints {
            assert!(self.stdout.contains(text), "{sample} lacks `{text}`:\n{}", self.stdout);
        }
        self
    }
}

/// The software device, and no PTI library on the search path. Intel's can run here.
pub fn on_device(program: impl AsRef<Path>) -> Result<Command> {
    device(Pti::None)?.command(program)
}

pub fn device(pti: Pti) -> Result<Setup> {
    Ok(Setup::new(pti, Driver::Software).with_library_dir(packages::xpti()?))
}

/// Builds a Level Zero program as `file`, with the module of `kernels` beside it.
pub fn build(file: &Path, source: &str, kernels: &str, flags: &[String]) -> Result<()> {
    let parts = file.strip_prefix(env::temp_dir().canonicalize()?)?.iter().skip(1);
    let name = parts.fold("dist".to_owned(), |name, part| format!("{name}-{}", part.display()));
    let program = flags.iter().fold(Program::new(&name), |program, flag| program.flag(flag));
    fs::create_dir_all(file.parent().unwrap())?;
    // A tool copies them: a file that this process wrote could be busy in a child of another test.
    let module = assemble_spirv(kernels, &format!("{name}.spv"))?;
    let built = program.source(source).link_loader().build()?;
    for (from, to) in [(built, file.to_owned()), (module, file.with_added_extension("spv"))] {
        workbench::process::stdout_of(Command::new("mv").arg(from).arg(to))?;
    }
    Ok(())
}

/// The sample `vec_sqadd` as `file`, linked to `library`.
pub fn build_sample(file: &Path, library: &Path, flags: &[&str]) -> Result<()> {
    let flags = flags.iter().map(|flag| flag.to_string());
    let flags: Vec<_> = flags.chain([library.display().to_string()]).collect();
    let source = |extension| format!("samples/vec_sqadd/vec_sqadd.{extension}");
    build(file, &source("c"), &source("spvasm"), &flags)
}

/// Configures the checkout's project `source`, copied into `folder`, to build in `folder/build`.
pub fn cmake(folder: &Path, source: &str, project: &str) -> Result<Command> {
    let tools = packages::user_tools()?;
    let mut cmake = Command::new(tools.join("cmake"));
    cmake
        .arg("-S")
        .arg(copy_out(source, folder)?.join(project))
        .arg("-B")
        .arg(folder.join("build"));
    cmake.args(["-G", "Ninja"]).arg(format!("-DCMAKE_MAKE_PROGRAM={}/ninja", tools.display()));
    cmake.envs(["CFLAGS", "CXXFLAGS"].map(|name| (name, "-Wall -Wextra -Werror")));
    Ok(cmake)
}

pub fn ninja(folder: &Path) -> Result<Command> {
    let mut ninja = Command::new(packages::user_tools()?.join("ninja"));
    ninja.current_dir(folder.join("build")).arg("-j2");
    Ok(ninja)
}
