//! A program with a PTI client of its own keeps its records, and on our library so does `pti-trace`.

use super::programs::queue_program;
use super::sandbox::{Outcome, PROGRAMS, Sandbox, Start, build_steps};
use anyhow::Result;
use itertools::Itertools;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::sync::LazyLock;
use workbench::runtimes::Runtime;
use workbench::{Driver, Program, Pti, Setup, assemble_spirv, prefix, samples};

static CLIENT: LazyLock<PathBuf> =
    LazyLock::new(|| build_steps("steps-client", |plain| plain.flag("-DOWN_CLIENT").link_pti()));

/// How it ended, and the kernels of our trace.
fn run(pti: Pti, steps: &str) -> Result<(Outcome, String)> {
    let sandbox = Sandbox::new()?;
    let pti_trace = Setup::new(pti, Driver::SoftwareEmptyKernels).command(prefix::pti_trace()?)?;
    let mut command = sandbox.run_with(pti_trace, "-o t.csv");
    let outcome = command.arg(&*CLIENT).args(steps.split(' ')).end()?.clean();
    Ok((outcome, sandbox.table("t.csv")?.kernels()))
}

#[test]
fn a_client_that_is_linked_but_never_started_changes_nothing() -> Result<()> {
    for pti in [Pti::Ours, Pti::Intel] {
        assert_eq!(run(pti, "open increment 2")?.1, "2 Increment");
    }
    Ok(())
}

#[test]
fn on_our_library_both_traces_are_whole() -> Result<()> {
    for (steps, kernels) in [
        ("profile open scramble 3 count", "3 Scramble"),
        ("open increment 2 profile scramble 3 count increment 1", "3 Increment, 3 Scramble"),
        ("open record profile replay replay replay count replay", "4 Scramble"),
    ] {
        let (outcome, traced) = run(Pti::Ours, steps)?;
        assert!(outcome.lacks("profiler").stdout.ends_with("took 3\n"), "{steps}");
        assert_eq!(traced, kernels);
    }
    Ok(())
}

/// The lines of a profiler's output. Device records come in no fixed order.
fn sorted(printed: &str) -> Vec<&str> {
    printed.lines().sorted().collect()
}

/// The wheel's `libpti_view.so`, for the functions that Kineto and Proton call.
fn forwarder() -> Result<PathBuf> {
    let functions = "-DFUNCTIONS(X)=X(ptiViewSetCallbacks) X(ptiViewSetTimestampCallback) \
        X(ptiViewEnable) X(ptiViewDisable) X(ptiFlushAllViews) X(ptiViewGetNextRecord) \
        X(ptiCallbackSubscribe) X(ptiCallbackUnsubscribe) X(ptiCallbackEnableDomain) \
        X(ptiCallbackDisableDomain)";
    let forwarder = Program::new("libpti_view_forwarder.so").source("packaging/forwarder.c");
    let flags = ["-shared", "-fPIC", "-Wl,--no-as-needed", "-ldl", functions];
    flags.iter().fold(forwarder, Program::flag).link_pti().build()
}

#[test]
fn kineto_and_proton_lose_nothing_under_any_name_or_clock() -> Result<()> {
    const KINETO: &str = "Kineto saw Scramble in 1\nKineto saw Scramble in 2\nKineto saw 4 calls\n";
    let proton = Program::new("run-proton.so").source("tests/dist/programs/proton.c");
    let proton = proton.flag("-shared").flag("-fPIC").flag("-ldl").link_loader().build()?;
    let forwarder = forwarder()?;
    assemble_spirv("samples/workload.spvasm", "run-kineto.spv")?;
    let kineto = Program::new("run-kineto").source(format!("{PROGRAMS}/kineto.c")).flag(proton);
    for (name, program) in [
        ("libpti_view.so.1", kineto.clone().link_pti()),
        ("libpti_view.so.0", kineto.clone().link_against(Pti::IntelOld("0.17.0"))),
        ("libpti_view.so", kineto.clone().flag(&forwarder).link_pti()),
    ] {
        let program = program.link_loader().build()?;
        for clock in [None, Some("own-clock")] {
            let sandbox = Sandbox::new()?;
            symlink(&forwarder, sandbox.path("libpti_view.so"))?;
            let pti_trace =
                Setup::new(Pti::OursOld, Driver::Software).command(prefix::pti_trace()?)?;
            let mut command = sandbox.run_with(pti_trace, "-o t.csv");
            command.env("TRITON_XPUPTI_LIB_PATH", sandbox.path("")).arg(&program).args(clock);
            let printed = command.end()?.clean().lacks("profiler").stdout;
            let expected = format!("{KINETO}Proton saw Increment\nProton saw Scramble\n{KINETO}");
            assert_eq!(sorted(&printed), sorted(&expected), "{name} {clock:?}");
            let table = sandbox.table("t.csv")?;
            assert_eq!(table.kernels(), "4 Increment, 5 Scramble", "{name} {clock:?}");
            assert_eq!(table.column("copy", "bytes").len(), 2);
            // The program's clock is decades from ours.
            let starts = table.0.iter().map(|row| row["start_ns"].parse::<u64>().unwrap());
            let span = starts.clone().max().unwrap() - starts.min().unwrap();
            assert!(span < 600_000_000_000, "{name} {clock:?}: {span}");
        }
    }
    Ok(())
}

fn assert_both_trace_a_sycl_program(driver: Driver) -> Result<()> {
    static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
        let program = Program::new("run-queue-client").source(format!("{PROGRAMS}/queue.cpp"));
        Runtime::Sycl.prepare(program.flag("-DOWN_CLIENT").link_pti()).unwrap().build().unwrap()
    });
    let sandbox = Sandbox::new()?;
    let pti_trace = Runtime::Sycl.command(Setup::new(Pti::Ours, driver), prefix::pti_trace()?)?;
    let printed = sandbox.run_with(pti_trace, "-o t.csv").arg(&*PROGRAM).end()?.clean().stdout;
    let counts = ["Kernel: AddOne", ", Call: urEnqueueKernelLaunch", "Runtime Call: "];
    assert_eq!(counts.map(|text| printed.matches(text).count()), [1; 3], "{printed}");
    let table = sandbox.table("t.csv")?;
    let calls = table.column("runtime", "name");
    let launches = calls.iter().filter(|name| name.starts_with("urEnqueueKernelLaunch"));
    assert_eq!((&*table.kernels(), launches.count()), ("3 AddOne", 3), "{driver:?}");
    assert_eq!([table.column("fill", "bytes"), table.column("copy", "bytes")], [["256"]; 2]);
    Ok(())
}

#[test]
fn both_trace_a_sycl_program() -> Result<()> {
    assert_both_trace_a_sycl_program(Driver::Software)
}

#[cfg(feature = "all-suites")]
#[test]
fn both_trace_a_sycl_program_on_intels_driver() -> Result<()> {
    workbench::Emulated::ALL
        .map(Driver::Emulated)
        .into_iter()
        .try_for_each(assert_both_trace_a_sycl_program)
}

#[test]
fn on_intels_library_the_trace_ends_and_says_so() -> Result<()> {
    for (steps, kernels) in [
        ("profile open scramble 3 count", ""),
        ("open increment 2 profile scramble 3 count increment 1", "2 Increment"),
    ] {
        let (outcome, traced) = run(Pti::Intel, steps)?;
        assert!(outcome.says("the trace ends there").stdout.ends_with("took 3\n"), "{steps}");
        assert_eq!(traced, kernels);
    }
    Ok(())
}

/// A copy that the process has from its start is the agent's too. One that comes later is not.
#[test]
fn on_another_copy_of_ours_the_trace_is_whole_or_says_where_it_ends() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let copy = sandbox.path("libpti_view.so.1");
    std::fs::copy(workbench::built::library_dir()?.join("libpti_view.so.1"), &copy)?;
    let (outcome, traced) =
        run(Pti::In(sandbox.path("")), "open increment 2 profile scramble 3 count")?;
    assert!(outcome.stdout.ends_with("took 3\n"));
    assert_eq!(traced, "2 Increment, 3 Scramble");

    let proton = Program::new("run-late-proton.so").source("tests/dist/programs/proton.c");
    let proton = proton.flag("-shared").flag("-fPIC").flag("-ldl").link_loader().build()?;
    std::fs::rename(copy, sandbox.path("libpti_view.so"))?;
    let script = "import ctypes, sys
ctypes.CDLL('libze_loader.so.1').zeInit(1)
ctypes.CDLL(sys.argv[1]).profile(sys.argv[2].encode())";
    let mut command = sandbox.run_on(Driver::Software, "")?;
    command.args(["python3", "-c", script]).arg(proton).arg(&*CLIENT);
    let outcome = command.env("TRITON_XPUPTI_LIB_PATH", sandbox.path("")).end()?.ok();
    let printed = outcome.says("the trace ends there").stdout;
    assert_eq!(sorted(&printed), ["Proton saw Increment", "Proton saw Scramble"]);
    Ok(())
}

#[test]
fn a_client_of_the_older_library_keeps_its_layouts() -> Result<()> {
    assemble_spirv("samples/workload.spvasm", "run-old-client.spv")?;
    let client = Program::new("run-old-client").source("tests/old/programs/client.c");
    let client = client.flag("-DOLD").flag("-DPROGRAM").link_against(Pti::IntelOld("0.17.0"));
    let (client, sandbox) = (client.link_loader().build()?, Sandbox::new()?);
    let setup = Setup::new(Pti::OursOld, Driver::SoftwareEmptyKernels);
    let alone = setup.command(&client)?.end()?.ok().stdout;
    let traced = sandbox.run_with(setup.command(prefix::pti_trace()?)?, "").arg(client).end()?;
    let traced = traced.clean().lacks("profiler").says("Increment").stdout;
    assert!(alone.contains("Increment in") && alone.lines().next() == traced.lines().next());
    Ok(())
}

/// As PyTorch is. Intel's library names itself as SYCL's subscriber when it is loaded.
#[test]
fn a_sycl_program_that_only_links_another_library_has_its_runtime_calls() -> Result<()> {
    let program = queue_program()?;
    for pti in [Pti::Ours, Pti::OursOld, Pti::Intel, Pti::IntelOld("0.17.0")] {
        let sandbox = Sandbox::new()?;
        let setup = Setup::new(Pti::In(pti.library_dirs()?.remove(0)), Driver::Software);
        let mut command =
            sandbox.run_with(Runtime::Sycl.command(setup, prefix::pti_trace()?)?, "-o t.csv");
        let script = format!(r#"LD_PRELOAD="$LD_PRELOAD:{}" exec "$0""#, pti.soname());
        command.args(["sh", "-c", &script]).arg(&program).end()?.clean();
        let table = sandbox.table("t.csv")?;
        assert_eq!(table.kernels(), "3 AddOne", "{pti:?}");
        assert!(table.kinds().contains("runtime"), "{pti:?}");
    }
    Ok(())
}

#[test]
fn a_profiler_on_intels_library_keeps_its_runtime_calls() -> Result<()> {
    let (sandbox, sample) = (Sandbox::new()?, samples::find("vector_sq_add")?);
    let pti_trace =
        sample.command(Setup::new(Pti::Intel, Driver::Software), &prefix::pti_trace()?)?;
    let outcome = sandbox.run_with(pti_trace, "").arg(sample.build()?).end()?.clean();
    assert!(sample.prints.iter().all(|text| outcome.stdout.contains(text)), "{outcome:#?}");
    Ok(())
}

/// They check their own records.
#[test]
fn samples_with_a_profiler_pass_their_checks() -> Result<()> {
    for name in ["vec_sqadd", "callback", "metrics_scope", "vector_sq_add", "omp_vec_add"] {
        let (sandbox, sample) = (Sandbox::new()?, samples::find(name)?);
        let pti_trace =
            sample.command(Setup::new(Pti::Ours, Driver::Software), &prefix::pti_trace()?)?;
        let outcome = sandbox.run_with(pti_trace, "-o t.csv").arg(sample.build()?).end()?.clean();
        assert!(sample.prints.iter().all(|text| outcome.stdout.contains(text)), "{outcome:#?}");
        let kinds = sandbox.table("t.csv")?.kinds();
        assert!(kinds.contains("kernel") || kinds.contains("copy"), "{name}: {kinds}");
    }
    Ok(())
}
