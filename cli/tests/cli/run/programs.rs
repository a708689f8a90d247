//! Programs that know nothing of PTI, on each runtime.

use super::sandbox::{PROGRAMS, STEPS, Sandbox, Start, names_in};
use anyhow::Result;
use std::{fs, path::PathBuf, process::Command};
use workbench::runtimes::{Adapter, Runtime};
use workbench::{Driver, Loader, Program, Pti, Setup, output_dir, prefix, process, root, samples};

#[test]
fn a_c_program_gives_its_results_and_a_summary_on_stderr() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let program = samples::find("plain")?.build()?;
    let mut outcome = sandbox.run_on(Driver::Software, "")?.arg(program).end()?.clean();
    assert_eq!(outcome.stdout, "Results are correct\n");
    for text in [
        "20 kernels, 20 transfers",
        "Kernel Calls Total Median 95% Max Share",
        "Scramble 10 ",
        "Increment 10 ",
        "Bandwidth",
        "copy pageable to device 10 ",
        "zeCommandListHostSynchronize 10 ",
        "Address Operations Busy Idle Span",
    ] {
        outcome = outcome.says(text);
    }
    assert_eq!((sandbox.files()?, names_in(sandbox.temporary.path())?), (vec![], vec![]));
    Ok(())
}

#[test]
fn each_operation_keeps_its_details() -> Result<()> {
    let sandbox = Sandbox::new()?;
    sandbox.steps("-o t.csv", "open increment 2 transfer close")?.end()?.clean();
    let table = sandbox.table("t.csv")?;
    assert_eq!(table.column("kernel", "groups"), ["1024x1x1"; 2]);
    assert_eq!(table.column("kernel", "group_size"), ["64x1x1"; 2]);
    let copy = ["bytes", "from", "to"].map(|column| table.column("copy", column));
    assert_eq!(copy, [["4096"], ["pageable"], ["device"]]);
    assert_eq!(table.column("fill", "bytes"), ["512"]);
    assert_eq!(table.column("barrier", "queue"), table.distinct("kernel", "queue"));
    let launches = table.0.iter().filter(|row| row["name"] == "zeCommandListAppendLaunchKernel");
    let mut launches: Vec<_> = launches.map(|row| &row["correlation"]).collect();
    launches.sort();
    assert_eq!(launches, table.column("kernel", "correlation"));
    // The agent's own calls are not among the program's, and no wait counts twice.
    let count = |name| table.0.iter().filter(|row| row["name"] == name).count();
    let calls = ["zeDeviceGet", "zeDeviceGetProperties", "zeCommandListHostSynchronize"];
    assert_eq!(calls.map(count), [1, 0, 2]);
    Ok(())
}

#[test]
fn many_buffers_of_records_all_arrive() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let steps = format!("open {}", "increment 1000 ".repeat(20));
    sandbox.steps("", &steps)?.end()?.clean().says("Increment 20,000 ");
    Ok(())
}

#[cfg(feature = "all-suites")]
#[test]
fn a_program_with_address_sanitizer_starts() -> Result<()> {
    let program =
        super::sandbox::build_steps("steps-asan", |plain| plain.flag("-fsanitize=address"));
    let sandbox = Sandbox::new()?;
    let mut command = sandbox.run("")?;
    command.arg(program).args(["open", "increment", "3"]).env("ASAN_OPTIONS", "detect_leaks=0");
    command.end()?.clean().says("Increment 3 ");
    Ok(())
}

#[test]
fn a_loader_that_cannot_start_tracing_late_names_its_variable() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let old =
        Setup::new(Pti::None, Driver::SoftwareEmptyKernels).with_loader(Loader::Version("1.9.9"));
    let mut command = sandbox.run_with(old.command(prefix::pti_trace()?)?, "");
    command.arg(&*STEPS).arg("open");
    command.end()?.ok().says("Tracing failed to start").says("ZE_ENABLE_TRACING_LAYER=1");
    command.env("ZE_ENABLE_TRACING_LAYER", "1").end()?.clean().says("zeKernelCreate 2 ");
    Ok(())
}

fn on_runtime(sandbox: &Sandbox, runtime: Runtime) -> Result<Command> {
    let pti_trace =
        runtime.command(Setup::new(Pti::None, Driver::Software), prefix::pti_trace()?)?;
    Ok(sandbox.run_with(pti_trace, "-o t.csv"))
}

pub fn queue_program() -> Result<PathBuf> {
    let program = Program::new("run-queue").source(format!("{PROGRAMS}/queue.cpp"));
    Runtime::Sycl.prepare(program)?.build()
}

#[test]
fn a_sycl_program_is_traced_on_each_adapter() -> Result<()> {
    let program = queue_program()?;
    for adapter in Adapter::ALL {
        let sandbox = Sandbox::new()?;
        let mut command = on_runtime(&sandbox, Runtime::Sycl)?;
        let outcome = command.arg(&program).envs(adapter.variables()).end()?.clean();
        assert_eq!(outcome.stdout, "3\n");
        let table = sandbox.table("t.csv")?;
        assert_eq!(table.kernels(), "3 AddOne", "{adapter:?}");
        assert_eq!(table.distinct("kernel", "groups"), ["8x1x1"]);
        assert_eq!([table.column("fill", "bytes"), table.column("copy", "bytes")], [["256"]; 2]);
        let calls = table.column("runtime", "name");
        let launches = calls.iter().filter(|name| name.starts_with("urEnqueueKernelLaunch"));
        assert_eq!(launches.count(), 3, "{adapter:?}: {calls:?}");
    }
    Ok(())
}

#[test]
fn a_collective_of_oneccl_gives_a_record() -> Result<()> {
    let program = Program::new("run-collective").source(format!("{PROGRAMS}/collective.cpp"));
    let program = Runtime::OneCcl.prepare(program.link_loader())?.build()?;
    let sandbox = Sandbox::new()?;
    on_runtime(&sandbox, Runtime::OneCcl)?.arg(program).end()?.clean().says("allreduce 1 ");
    assert_eq!(sandbox.table("t.csv")?.column("communication", "bytes"), ["1024"]);
    Ok(())
}

#[test]
fn python_with_ctypes_is_traced_with_its_workers() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let script = root().join(PROGRAMS).join("fill.py");
    sandbox.run("-o t.csv")?.arg("python3").arg(script).end()?.ok().says("5 processes on 1 host");
    assert_eq!(
        sandbox.table("t.csv")?.column("fill", "bytes"),
        ["100", "200", "300", "400", "500"]
    );
    Ok(())
}

#[test]
fn the_demo_prints_a_summary_and_writes_a_timeline() -> Result<()> {
    let timeline = output_dir("demo")?.join("plain.pftrace");
    fs::write(&timeline, "")?;
    let outcome = process::cargo().args(["xtask", "demo", "--trace"]).output()?;
    let (stdout, stderr) = (String::from_utf8(outcome.stdout)?, String::from_utf8(outcome.stderr)?);
    assert!(outcome.status.success() && stdout.ends_with("Results are correct\n"), "{stderr}");
    assert!(stderr.contains("20 kernels") && stderr.contains("plain.pftrace"), "{stderr}");
    assert!(String::from_utf8_lossy(&fs::read(timeline)?).contains("Scramble"));
    Ok(())
}
