//! Wrappers, children, and programs that rearrange their own process.

use super::sandbox::{PROGRAMS, STEPS, Sandbox, Start, eventually, names_in};
use anyhow::Result;
use std::fs;
use workbench::{Driver, Program, Pti, Setup, built, prefix};

fn kernels_of(steps: &str) -> Result<String> {
    let sandbox = Sandbox::new()?;
    sandbox.steps("-o t.csv", steps)?.end()?.clean();
    Ok(sandbox.table("t.csv")?.kernels())
}

#[test]
fn every_process_behind_a_shell_is_traced() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let script = r#"cd /; "$0" open increment 1 & env A=b nice "$0" open increment 2 | cat
                    wait; exec sh -c '"$0" open scramble 4' "$0""#;
    sandbox.script("-o t.csv", script)?.end()?.clean().says("3 processes on 1 host");
    let table = sandbox.table("t.csv")?;
    assert_eq!(table.kernels(), "3 Increment, 4 Scramble");
    assert_eq!(table.distinct("kernel", "pid").len(), 3);
    Ok(())
}

#[test]
fn nothing_but_the_agent_is_loaded_before_the_first_gpu_call() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let loaded = |maps: &str| {
        ["libpti_trace_agent", "libpti_view", "libsoft_device"].map(|name| maps.contains(name))
    };
    for options in ["", "--metrics ComputeBasic"] {
        let shell = sandbox.script(options, "cat /proc/$$/maps /proc/$$/status")?.end()?.ok();
        assert_eq!(loaded(&shell.stdout), [true, false, false]);
        assert!(shell.stdout.contains("Threads:\t1\n") && !shell.stdout.contains("libze_"));
        let launcher = sandbox.script(options, "cat /proc/$PPID/maps")?.end()?.ok();
        assert_eq!(loaded(&launcher.stdout), [false; 3]);
        assert_eq!(loaded(&sandbox.steps(options, "maps")?.end()?.stdout), [true, false, false]);
        assert_eq!(loaded(&sandbox.steps(options, "open maps")?.end()?.stdout), [true; 3]);
    }
    Ok(())
}

/// The software device ignores `ZE_AFFINITY_MASK`, so a wrapper tells what it was started with.
#[test]
fn a_drivers_variable_that_is_set_in_main_holds() -> Result<()> {
    let driver = Program::new("run-telling.so").source(format!("{PROGRAMS}/telling_driver.c"));
    let driver = ["-shared", "-fPIC", "-Wl,--no-as-needed"].iter().fold(driver, Program::flag);
    let driver = driver.flag(built::soft_device()?).build()?;
    let sandbox = Sandbox::new()?;
    for options in ["", "--metrics ComputeBasic"] {
        let mut command = sandbox.steps(options, "putenv ZE_AFFINITY_MASK=1 open increment 1")?;
        let outcome = command.env("ZE_ENABLE_ALT_DRIVERS", &driver).end()?.clean();
        assert_eq!(outcome.says("Increment 1 ").stdout, "the driver has the mask 1\n");
    }
    for (profile, tiles) in [("bmg", "0 tiles\n"), ("pvc", "2 tiles\n")] {
        let steps = format!("putenv SOFT_DEVICE_PROFILE={profile} open tiles increment 1");
        assert_eq!(sandbox.steps("", &steps)?.end()?.clean().says("Increment 1 ").stdout, tiles);
    }
    Ok(())
}

#[test]
fn workers_that_are_forked_before_the_first_gpu_call_are_traced() -> Result<()> {
    assert_eq!(kernels_of("fork fork open increment 3")?, "12 Increment");
    Ok(())
}

#[test]
fn a_later_fork_repeats_no_record_and_is_told_why_it_has_none() -> Result<()> {
    assert_eq!(kernels_of("open increment 3 fork")?, "3 Increment");
    let outcome = Sandbox::new()?.steps("", "open increment 3 fork init")?.end()?.ok();
    outcome.says("Increment 3 ").says("Fork before the first GPU call");
    Ok(())
}

#[test]
fn threads_that_start_level_zero_together_lose_nothing() -> Result<()> {
    assert_eq!(kernels_of("threads")?, "400 Increment");
    Ok(())
}

#[test]
fn each_way_out_completes_the_capture() -> Result<()> {
    for way in ["", "close", "exit 0", "_exit", "quick_exit", "exec"] {
        assert_eq!(kernels_of(&format!("open increment 3 {way}"))?, "3 Increment", "{way}");
    }
    for way in ["exec open scramble 1", "failed-exec scramble 1", "scramble-at-exit"] {
        let kernels = kernels_of(&format!("open increment 3 {way}"))?;
        assert_eq!(kernels, "3 Increment, 1 Scramble", "{way}");
    }
    // This handler is older than those of the agent and the library, so it runs after them.
    assert_eq!(kernels_of("scramble-at-exit open increment 3")?, "3 Increment, 1 Scramble");
    Ok(())
}

/// A constructor runs with the dynamic linker's lock, which our threads may need.
#[test]
fn a_library_may_use_the_gpu_while_it_is_loaded() -> Result<()> {
    let library = Program::new("run-constructor.so").source(format!("{PROGRAMS}/constructor.c"));
    let library = library.flag("-shared").flag("-fPIC").link_loader().build()?;
    let sandbox = Sandbox::new()?;
    for options in ["", "--metrics ComputeBasic", "--delay 1", "--duration 1"] {
        let mut command = sandbox.steps(options, "open sleep-ms 200 dlopen")?;
        // The other engine's thread would wait for that lock, traced or not.
        let outcome = command.arg(&library).env("SOFT_DEVICE_ENGINE", "on_sync").end()?.ok();
        if !options.starts_with("--d") {
            outcome.clean().says("Increment 150 ");
        }
    }
    Ok(())
}

#[test]
fn a_program_ends_with_its_last_thread_whatever_its_name() -> Result<()> {
    let sandbox = Sandbox::new()?;
    for (options, steps, kernels) in [
        ("", "open increment 3 pthread_exit worker", "4 kernels"),
        ("", "open increment 3 pthread_exit pti-reader", "4 kernels"),
        ("--metrics ComputeBasic", "open increment 3 pthread_exit pti-drain", "4 kernels"),
        // Here the agent's thread is the one that starts the library's.
        ("--delay 0.3", "open pthread_exit pti-trace", "1 kernel"),
        ("", "open scramble-at-exit pthread_exit worker", "2 kernels"),
        ("", "scramble-at-exit open pthread_exit worker", "2 kernels"),
    ] {
        let mut command = sandbox.steps(options, steps)?;
        // The other engine's thread would keep the program alive, traced or not.
        command.env("SOFT_DEVICE_ENGINE", "on_sync").end()?.clean().says(kernels);
    }
    Ok(())
}

#[test]
fn a_program_may_change_its_folder_environment_and_descriptors() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let steps = "open increment 1 clearenv reuse-descriptors own chdir / increment 2";
    sandbox.steps("--captures kept -o t.csv", steps)?.end()?.clean();
    assert_eq!(sandbox.table("t.csv")?.kernels(), "3 Increment");
    assert_eq!(fs::read(sandbox.path("own"))?, b"");
    Ok(())
}

#[test]
fn a_process_that_outlives_the_command_keeps_its_capture() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let script = r#"(until [ -e go ] || [ ! -d "$PWD" ]; do sleep 0.1; done
                     "$0" open increment 3; touch done) &"#;
    sandbox.script("", script)?.end()?.ok().says("still running").says("captures are kept in");
    fs::write(sandbox.path("go"), "")?;
    eventually("the late process", || sandbox.path("done").exists())?;
    let kept = sandbox.temporary.path().join(&names_in(sandbox.temporary.path())?[0]);
    assert!(sandbox.report(&[kept.to_str().unwrap()])?.stdout.contains("3 kernels"));
    Ok(())
}

#[test]
fn every_path_may_have_spaces() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let folder = tempfile::tempdir_in(workbench::output_dir("run")?)?;
    let (installation, program) = (folder.path().join("a b:c,d"), folder.path().join("my app"));
    prefix::lay_out(&installation)?;
    std::os::unix::fs::symlink(&*STEPS, &program)?;
    fs::copy(STEPS.with_extension("spv"), program.with_extension("spv"))?;
    let setup = Setup::new(Pti::None, Driver::SoftwareEmptyKernels);
    let mut command = sandbox.adopt(setup.command(installation.join("bin/pti-trace"))?);
    command.args(["run", "-o", "my träce.csv", "--captures", "my captures"]).arg(program);
    command.args(["open", "increment", "3"]).end()?.clean();
    assert_eq!(sandbox.table("my träce.csv")?.kernels(), "3 Increment");
    assert_eq!(names_in(&sandbox.path("my captures"))?.len(), 1);

    fs::remove_dir_all(sandbox.path("my captures"))?;
    command.env("TMPDIR", sandbox.path("")).end()?.code(125).says("set TMPDIR to a folder");
    sandbox.steps("", "open increment 3")?.env("TMPDIR", sandbox.path("")).end()?.says("3 kernels");
    Ok(())
}
