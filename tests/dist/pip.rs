//! `pip install` of the wheel and of the repository.

use crate::installed::{DIST, Venv, WHEEL, scratch};
use crate::run::{Run, build_sample, device, on_device};
use anyhow::Result;
use std::process::Command;
use workbench::{Pti, output_dir, process::stdout_of, root};

fn assert_traces_a_sample(venv: &Venv) -> Result<()> {
    let (lib, program) = (venv.prefix()?.join("lib"), venv.0.join("vec_sqadd"));
    let run_path = format!("-Wl,-rpath,{}", lib.display());
    build_sample(&program, &lib.join("libpti_view.so"), &[&run_path])?;
    Run::of(&mut on_device(program)?)?.assert_traced("vec_sqadd").assert_served_from(&venv.0);

    // Opened by its path, as Proton does, with Intel's library on the search path.
    let mut python = device(Pti::Intel)?.command(venv.python())?;
    python.args(["-c", "import ctypes, sys; ctypes.CDLL(sys.argv[1])"]);
    Run::of(python.arg(lib.join("libpti_view.so")))?.assert_served_from(&venv.0);
    Ok(())
}

#[test]
fn the_wheel_traces_a_sample() -> Result<()> {
    assert_traces_a_sample(&WHEEL)
}

#[test]
fn an_install_from_git_traces_a_sample() -> Result<()> {
    // A repository of the working tree, so that uncommitted changes are tested too.
    let repository = scratch("repository")?;
    let git = |arguments: &[&str]| {
        let mut git = Command::new("git");
        git.env("GIT_CONFIG_GLOBAL", "/dev/null").current_dir(&repository);
        stdout_of(git.args(["-c", "user.name=test", "-c", "user.email="]).args(arguments))
    };
    git(&["init"])?;
    git(&[&format!("--work-tree={}", root().display()), "add", "--all"])?;
    git(&["commit", "--message=Snapshot"])?;

    let venv = Venv::new("git venv")?;
    let mut pip = venv.pip();
    // The same steps as a user's, but quick: unoptimised, and with dependencies kept between runs.
    pip.env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0").env("CARGO_PROFILE_RELEASE_LTO", "off");
    pip.env("CARGO_PROFILE_DEV_DEBUG", "false").env("CARGO_TARGET_DIR", output_dir("pip-target")?);
    stdout_of(pip.args([
        "install",
        "--no-cache-dir",
        &format!("git+file://{}", repository.display()),
    ]))?;
    crate::runtimes::assert_a_newer_runtime_loads(&venv)?;
    assert_traces_a_sample(&venv)
}

#[test]
fn install_and_uninstall_leave_intels_files_alone() -> Result<()> {
    let venv = Venv::with("shared venv", "intel-pti==1.2.0")?;
    let checksums = || {
        let script = "find . -type f -exec cksum {} + | sort";
        stdout_of(Command::new("sh").args(["-c", script]).current_dir(&venv.0))
    };
    let before = checksums()?;
    assert!(before.contains("./lib/libpti_view.so.1\n"), "{before}");
    stdout_of(venv.pip().arg("install").arg(&DIST.wheel))?;
    let during = checksums()?;
    assert!(before.lines().all(|line| during.contains(line)), "{before}{during}");
    for added in during.lines().filter(|line| !before.contains(line)) {
        assert!(
            added.contains("/site-packages/pti_rs") || added.ends_with("/bin/pti-trace"),
            "{added}"
        );
    }
    stdout_of(venv.pip().args(["uninstall", "--yes", "pti-rs"]))?;
    assert_eq!(checksums()?, before);
    Ok(())
}
