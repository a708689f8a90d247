//! The self-test passes where it should, and fails where it should.

use super::Said;
use anyhow::Result;
use std::{fs, process::Command};
use workbench::{Driver, Loader, Program, Pti, Setup, built, output_dir, prefix};

fn self_test_on(setup: Setup, only: &str) -> Result<Command> {
    let mut command = setup.command(prefix::pti_trace()?)?;
    command.args(["doctor", "--self-test", "--device", "0"]);
    command.args((!only.is_empty()).then(|| format!("--only={only}")));
    Ok(command)
}

fn self_test(only: &str) -> Result<Command> {
    self_test_on(Setup::new(Pti::None, Driver::Software), only)
}

/// The profile copies what Intel's driver answers, and has tiles and a clock that wraps. The
/// software device aborts at any misuse.
#[test]
fn every_check_passes_under_the_validation_layer() -> Result<()> {
    let said = Said::by(self_test("")?.envs([
        ("SOFT_DEVICE_PROFILE", "traps_pvc"),
        ("ZE_ENABLE_VALIDATION_LAYER", "1"),
        ("ZE_ENABLE_PARAMETER_VALIDATION", "1"),
    ]))?;
    said.ends_with(0).has("0 failed").has("ok life-backlog 5000 records");
    assert_eq!(said.labelled("SKIP"), ["late-visitable"], "its flag is unknown to that layer");
    Said::by(&mut self_test("late-visitable")?)?.ends_with(0).has("ok late-visitable 2 records");
    said.has("ok cost a launch's call:").has("ok engine-tiles 2 tiles");

    let page = fs::read_to_string(workbench::root().join("docs/doctor.md"))?;
    let passed = said.labelled("ok");
    let checks: Vec<_> = passed.iter().skip_while(|name| **name != "untraced").collect();
    assert!(checks.len() > 50, "{checks:?}");
    for check in checks {
        assert!(page.contains(&format!("`{check}`")), "docs/doctor.md lacks {check}");
    }
    Ok(())
}

#[test]
fn each_device_is_tested() -> Result<()> {
    let mut command = crate::pti_trace(Driver::Software)?;
    let said = Said::by(command.args(["doctor", "--self-test", "--only", " Wait_Fence"]))?;
    said.ends_with(0).has("Self-test of device 0,").has("Self-test of device 1,");
    assert_eq!(said.stdout.matches("  ok   wait-").count(), 2);
    Ok(())
}

#[test]
fn what_an_old_driver_and_loader_lack_is_not_passed() -> Result<()> {
    let setup = Setup::new(Pti::None, Driver::Software).with_loader(Loader::Version("1.9.9"));
    let lacking = "wait-device,event-counter-pool,event-counter,list-graph,engine-tiles,\
                   late-objects,counters-stalls,counters-engines";
    let mut command =
        self_test_on(setup, &format!("{lacking},list-regular,wait-event,counters-time"))?;
    let said =
        Said::by(command.env("SOFT_DEVICE_PROFILE", "old").env("ZE_ENABLE_TRACING_LAYER", "1"))?;
    said.ends_with(0).has("ok list-regular").has("ok wait-event").has("ok counters-time");
    said.has("SKIP event-counter NOT TESTED: the driver is older than Level Zero 1.15");
    assert_eq!(said.labelled("SKIP").join(","), lacking);
    Ok(())
}

/// A shared library that stands in front of another.
fn wrapper(name: &str) -> Program {
    let program = Program::new(&format!("doctor-{name}.so"));
    let program = program.source(format!("cli/tests/cli/doctor/{name}.c"));
    ["-shared", "-fPIC", "-Wl,--no-as-needed", "-ldl"].iter().fold(program, Program::flag)
}

#[test]
fn a_driver_without_in_order_lists_is_tested_all_the_same() -> Result<()> {
    let driver = wrapper("older_driver").flag(built::soft_device()?).build()?;
    let checks = "wait-event,wait-barrier,event-timestamp,event-counter-pool,list-in-order,\
                  list-regular,engine-copy,memory-copy,time-held-back,life-cycles";
    let mut command = self_test(checks)?;
    command.env("ZE_ENABLE_ALT_DRIVERS", driver).env("SOFT_DEVICE_PROFILE", "old");
    let said = Said::by(&mut command)?;
    said.ends_with(0).has("for Level Zero 1.3");
    assert_eq!(said.labelled("SKIP"), ["event-counter-pool", "list-in-order"]);
    Ok(())
}

#[test]
fn each_fault_of_a_library_fails_a_check() -> Result<()> {
    let folder = output_dir("doctor-wrong-library")?;
    prefix::lay_out(&folder)?;
    fs::remove_file(folder.join("lib/libpti_view.so.1"))?;
    fs::copy(wrapper("wrong_library").link_pti().build()?, folder.join("lib/libpti_view.so.1"))?;
    let with = |fault, check| {
        let setup = Setup::new(Pti::Ours, Driver::Software);
        let mut command = setup.command(folder.join("bin/pti-trace"))?;
        command.args(["doctor", "--self-test", "--device", "0", "--only", check]);
        Said::by(command.env("FAULT", fault))
    };
    with("none", "wait-event")?.ends_with(0).has("ok wait-event 12 records");
    for (fault, check, words) in [
        ("drops one", "wait-event", "4 operations ran, but 3 have a record"),
        ("name", "list-regular", "pti::SelfTest: its record is of the kernel self_test"),
        ("engine", "engine-compute", "it ran on engine (0, 1), not (0, 0)"),
        ("bytes", "memory-copy", "its record is of a copy of 16384 bytes"),
        ("correlation", "view-correlation", "no call with a kernel's correlation id"),
        ("too short", "time-duration", "at best, a kernel's record covers"),
        ("too short", "time-own-pool", "by the program's event, and"),
        ("too long", "wait-fence", "after the return of the wait for it"),
        ("starts when submitted", "time-held-back", "before the signal that it awaited"),
        ("stays on", "life-cycles", "2 operations ran, but 3 have a record"),
        ("silent loss", "late-regular", "is not counted as built before tracing"),
        ("no completions", "view-callbacks", "was announced 0 times"),
        ("counters' id", "counters-kernel", "has no value of"),
    ] {
        let said = with(fault, check)?;
        said.ends_with(1).has(words).has("The same calls work without the library");
        assert_eq!(said.lacks("unflushed").labelled("FAIL"), [check]);
    }
    let said = with("crash", "wait-event")?;
    said.ends_with(1).has("FAIL tracing it crashed (Aborted) while flushing");
    Ok(())
}

#[test]
fn settings_that_give_up_a_promise_fail_no_check() -> Result<()> {
    let said = Said::by(
        self_test("view-correlation,late-timestamps,late-graph")?
            .envs([("PTI_VIEW_DRIVER_API", "0"), ("PTIX_COPY_OLD_WORK", "1")]),
    )?;
    said.ends_with(0).has("ok view-correlation").has("ok late-timestamps").has("ok late-graph");
    Ok(())
}

#[test]
fn kernels_that_do_nothing_fail_before_any_tracing() -> Result<()> {
    let said =
        Said::by(&mut self_test_on(Setup::new(Pti::None, Driver::SoftwareEmptyKernels), "")?)?;
    said.ends_with(1).has("FAIL untraced").has("as if no kernel had run");
    said.has("more NOT TESTED: the device fails without tracing").lacks("ok wait-");
    Ok(())
}

#[test]
fn a_failing_driver_call_is_laid_at_the_right_door() -> Result<()> {
    let with_failing = |call: &str, check| {
        Said::by(self_test(check)?.env("SOFT_DEVICE_FAIL", format!("{call}:0:0x70000001")))
    };
    let said = with_failing("zeEventQueryKernelTimestamp", "wait-list")?;
    said.ends_with(1).has("FAIL wait-list the library lost 4 records");
    said.has("The same calls work without the library");
    let said = with_failing("zeFenceHostSynchronize", "wait-fence")?;
    said.ends_with(1).has("FAIL wait-fence zeFenceHostSynchronize gave 0x70000001 (device lost)");
    said.has("Without the library it fails too, so suspect the driver.");
    with_failing("zeModuleCreate", "untraced")?.ends_with(1).has("the driver's compiler");
    Ok(())
}

#[test]
fn a_clock_that_lies_fails_the_checks_of_times() -> Result<()> {
    let mut command = self_test("time-clock")?;
    let said = Said::by(command.env("SOFT_DEVICE_CLOCK_DRIFT_PPM", "-600000"))?;
    said.ends_with(1)
        .has("FAIL time-clock the device's clock runs at 0.")
        .has("times its stated frequency");
    // The clock wraps several times within one kernel.
    let mut command = self_test("time-own-pool")?;
    let said = Said::by(command.env("SOFT_DEVICE_KERNEL_CLOCK_BITS", "10"))?;
    said.ends_with(1).has("FAIL time-own-pool");
    Ok(())
}

#[test]
fn a_check_that_hangs_is_stopped() -> Result<()> {
    // On this engine only a wait that blocks runs anything, so a program that polls never ends.
    let mut command = self_test("wait-event-query")?;
    let said = Said::by(command.env("SOFT_DEVICE_ENGINE", "on_sync").args(["--time-limit", "4"]))?;
    said.ends_with(1).has("FAIL wait-event-query it hung, and was stopped after 4s while");
    Ok(())
}

#[test]
fn bad_options_are_refused() -> Result<()> {
    Said::by(&mut self_test("wiat")?)?.ends_with(2).has("no such check; there are untraced, wait-");
    Said::by(self_test("cost")?.arg("--time-limit=0"))?.ends_with(2).has("a number of seconds");
    let mut command = crate::pti_trace(Driver::SoftwareEmptyKernels)?;
    let said = Said::by(command.args(["doctor", "--self-test", "--device", "2"]))?;
    said.ends_with(1).has("there is no device 2; the last one is 1");
    Ok(())
}

#[cfg(feature = "all-suites")]
#[test]
fn every_check_passes_on_the_other_profiles() -> Result<()> {
    for profile in ["bmg", "pvc", "old", "traps", "traps_dg2"] {
        Said::by(self_test("")?.env("SOFT_DEVICE_PROFILE", profile))?.ends_with(0);
    }
    Ok(())
}

#[cfg(feature = "all-suites")]
#[test]
fn every_check_passes_on_the_emulated_gpus() -> Result<()> {
    let lacking =
        "engine-tiles,memory-peer,counters-time,counters-kernel,counters-stalls,counters-engines";
    for product in workbench::Emulated::ALL {
        let mut command = self_test_on(Setup::new(Pti::None, Driver::Emulated(product)), "")?;
        let said = Said::by(command.env("EMULATED_GPU_SELF_TEST", "1"))?;
        said.ends_with(0).has("ok life-backlog 5000 records").has("ok time-own-counter");
        assert_eq!(said.labelled("SKIP").join(","), lacking);
    }
    Ok(())
}

/// Without hardware Intel's driver builds the kernel and takes the commands, but runs none.
#[cfg(feature = "all-suites")]
#[test]
fn it_ends_cleanly_on_intels_driver_for_gpus_that_are_not_emulated() -> Result<()> {
    use std::os::unix::fs::symlink;

    // That driver needs its own `ld.so`, in the probes too, so a copy of the program names it.
    let (folder, program) = (output_dir("doctor-offline")?, "bin/pti-trace");
    prefix::lay_out(&folder)?;
    let mut bytes = fs::read(folder.join(program))?;
    let usual = b"/lib64/ld-linux-x86-64.so.2";
    let at = bytes.windows(usual.len()).position(|window| window == usual).expect("it is dynamic");
    bytes[at..at + 8].copy_from_slice(b"./ld.so\0");
    let permissions = fs::metadata(folder.join(program))?.permissions();
    fs::remove_file(folder.join(program))?;
    fs::write(folder.join(program), bytes)?;
    fs::set_permissions(folder.join(program), permissions)?;

    // None of these waits for an in-order list, after which that driver spins on each timestamp.
    let first_steps = "wait-event,wait-fence,event-timestamp,event-mapped,event-counter-pool-ts,\
                       event-counter-ts,list-regular,list-graph,late-visitable";
    for product in ["pvc", "dg2"] {
        let offline = crate::pti_trace(Driver::Offline(product))?;
        let _ = fs::remove_file(folder.join("ld.so"));
        symlink(offline.get_program(), folder.join("ld.so"))?;
        let self_test = |only: &[&str]| {
            let mut command = Command::new(folder.join(program));
            command.envs(offline.get_envs().filter_map(|(name, value)| Some((name, value?))));
            command.env("LD_LIBRARY_PATH", offline.get_args().nth(1).expect("--library-path's"));
            Said::by(command.current_dir(&folder).args(["doctor", "--self-test"]).args(only))
        };
        let said = self_test(&[])?;
        said.ends_with(1).has("ok tracing a Level Zero call gave its record").has("Result:");
        said.has("FAIL untraced after the wait").has("as if no kernel had run");
        let said = self_test(&["--only", first_steps])?;
        let checks = said.stdout.split_once("Self-test").expect("it has that heading").1;
        let unrun = super::said::squeezed(checks).matches("as if no kernel had run").count();
        assert_eq!(unrun, first_steps.split(',').count(), "{checks}");
    }
    Ok(())
}
