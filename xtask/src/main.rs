//! The project's commands.

mod api_ids;
mod demo;
mod headers;
mod level_zero_header;
mod readme;
mod reference;
mod test;

use anyhow::{Context, Result};
use std::{
    env,
    os::unix::process::CommandExt,
    path::Path,
    process::{Command, ExitCode},
};
use workbench::process::{cargo, run};
use workbench::{Driver, Emulated, Pti, Setup, windows};

const USAGE: &str = "\
usage: cargo xtask COMMAND

  demo [SAMPLE [ARGS]]   build a sample and run it under this library
  demo --trace [SAMPLE]  run it under pti-trace, for a summary and a timeline
  emulate GPU COMMAND    run a command on Intel's driver and an emulated GPU, b580 or lnl
  windows CARGO-COMMAND  run a command of Cargo for Windows, with Wine for `test` and `run`
  wine PROGRAM [ARGS]    run a Windows program under Wine, on this library and the software device
  test [--all]           formatting, lints, headers and tests; --all adds the suites outside CI
  bench [FILTER]         time tracing against Intel's library; `bench --help` lists the options
  dist                   write the prefix, the tarball and the wheel into target/dist
  dist --windows         write the prefix, the zip and the wheel for Windows into target/dist-windows
  headers [--check]      write include/pti, docs/api.md and the API id tables, or check that they are current
  readme                 trace samples, and renew the output in README.md and docs/tuning.md
  bindings               write level_zero_sys/src/generated from the Level Zero headers
  level-zero-header DIR  write DIR/level_zero/ze_api.h from level_zero_sys";

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let outcome = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["demo", ref rest @ ..] => demo::run(rest).map(ExitCode::from),
        ["emulate", product, program, ref rest @ ..] => emulate(product, program, rest),
        ["windows", subcommand, ref rest @ ..] => exec(windows::cargo(subcommand), rest),
        ["wine", program, ref rest @ ..] => {
            let setup = Setup::new(Pti::Ours, Driver::SoftwareEmptyKernels).on_windows();
            exec(setup.command(program), rest)
        }
        ["test"] => test::run(false).map(success),
        ["test", "--all"] => test::run(true).map(success),
        ["bench", ref rest @ ..] => bench(rest),
        ["dist"] => dist::build().map(list),
        ["dist", "--windows"] => dist::build_for_windows().map(list),
        ["headers"] => headers::write().map(success),
        ["headers", "--check"] => headers::check().map(success),
        ["readme"] => readme::write().map(success),
        ["bindings"] => bindings().map(success),
        ["level-zero-header", folder] => level_zero_header::write(Path::new(folder)).map(success),
        ["help" | "--help" | "-h"] => {
            println!("{USAGE}");
            Ok(ExitCode::SUCCESS)
        }
        _ => {
            eprintln!("{USAGE}");
            Ok(ExitCode::from(2))
        }
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn success(_: ()) -> ExitCode {
    ExitCode::SUCCESS
}

/// The command finds this library and the loader, before the folders of `LD_LIBRARY_PATH`.
fn emulate(product: &str, program: &str, arguments: &[&str]) -> Result<ExitCode> {
    let mut setup = Setup::new(Pti::Ours, Driver::Emulated(Emulated::named(product)?));
    setup.library_dirs.extend(env::var_os("LD_LIBRARY_PATH").iter().flat_map(env::split_paths));
    exec(setup.command(program), arguments)
}

/// Replaces this process with the command.
fn exec(command: Result<Command>, arguments: &[&str]) -> Result<ExitCode> {
    let mut command = command?;
    let error = command.args(arguments).exec();
    Err(error).with_context(|| format!("cannot start {}", command.get_program().display()))
}

fn list(dist::Dist { prefix, archive, wheel }: dist::Dist) -> ExitCode {
    println!("{}\n{}\n{}", prefix.display(), archive.display(), wheel.display());
    ExitCode::SUCCESS
}

fn bench(arguments: &[&str]) -> Result<ExitCode> {
    let program = workbench::built::package("bench")?.join("bench");
    let succeeded = Command::new(program).args(arguments).status()?.success();
    Ok(if succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn bindings() -> Result<()> {
    let include = workbench::packages::level_zero_headers()?;
    let output = workbench::root().join("level_zero_sys/src/generated");
    run(cargo().args(["run", "--package", "level_zero_generator", "--"]).args([&include, &output]))
        .context(
            "the generator needs libclang; on Debian and Ubuntu it comes with `libclang-dev`",
        )?;
    // `cargo fmt` does not follow `include!`.
    run(Command::new("rustfmt").args(["--edition", "2024"]).arg(output.join("types.rs")))
}
