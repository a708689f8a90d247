//! A program with a PTI client of its own keeps its records.

use super::programs::queue_program;
use super::sandbox::{Outcome, Sandbox, Start, build_steps};
use anyhow::Result;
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
fn on_our_library_both_get_the_records() -> Result<()> {
    for (steps, kernels) in [
        ("profile open scramble 3 count", "3 Scramble"),
        ("open increment 2 profile scramble 3 count increment 1", "2 Increment, 3 Scramble"),
    ] {
        let (outcome, traced) = run(Pti::Ours, steps)?;
        assert!(
            outcome.says("only the records that this profiler took").stdout.ends_with("took 3\n")
        );
        assert_eq!(traced, kernels);
    }
    Ok(())
}

#[test]
fn each_buffer_reaches_the_callback_of_the_client_that_lent_it() -> Result<()> {
    let (outcome, traced) = run(Pti::Ours, "profile open scramble 3 second-callback count")?;
    assert!(outcome.stdout.ends_with("took 3\n"));
    assert_eq!((outcome.stdout.matches("second callback").count(), &*traced), (1, "3 Scramble"));
    Ok(())
}

#[test]
fn through_the_wheels_forwarder_both_get_the_records() -> Result<()> {
    let functions = "-DFUNCTIONS(X)=X(ptiViewSetCallbacks) X(ptixVersionString)";
    let forwarder = Program::new("libpti_view_forwarder.so").source("packaging/forwarder.c");
    let flags = ["-shared", "-fPIC", "-Wl,--no-as-needed", "-ldl", functions];
    let forwarder = flags.iter().fold(forwarder, Program::flag).link_pti().build()?;
    let client = build_steps("steps-forwarded", |plain| {
        plain.flag("-DOWN_CLIENT").flag(forwarder).link_pti()
    });
    let sandbox = Sandbox::new()?;
    let setup = Setup::new(Pti::Ours, Driver::SoftwareEmptyKernels);
    let mut command = sandbox.run_with(setup.command(prefix::pti_trace()?)?, "");
    command.arg(client).args("open increment 2 profile scramble 3 count".split(' '));
    assert!(command.end()?.clean().says("5 kernels").stdout.ends_with("took 3\n"));
    Ok(())
}

#[test]
fn on_intels_library_or_its_own_clock_the_trace_ends_and_says_so() -> Result<()> {
    for (pti, steps, kernels) in [
        (Pti::Intel, "profile open scramble 3 count", ""),
        (Pti::Intel, "open increment 2 profile scramble 3 count", "2 Increment"),
        (Pti::Ours, "open increment 2 own-clock profile scramble 3 count", "2 Increment"),
    ] {
        let (outcome, traced) = run(pti, steps)?;
        assert!(outcome.says("the trace ends there").stdout.ends_with("took 3\n"), "{steps}");
        assert_eq!(traced, kernels);
    }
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
    let traced = traced.clean().says("the trace ends there").stdout;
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
