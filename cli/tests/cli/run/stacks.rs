//! `--stacks`: who asked for the work, in C and in Python.

use super::recorded::{Recorded, all};
use super::sandbox::{PROGRAMS, STEPS, Sandbox, Start, build_steps};
use anyhow::Result;
use itertools::Itertools;
use pti_capture::{CallKind, Frame, Record, Stack};
use std::collections::HashMap;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;
use workbench::{Program, packages, root};

const OPTIONS: &str = "--stacks --captures kept";

/// A frame's function, file and line.
type Place = (String, String, u32);

struct Stacks<'a> {
    recorded: &'a Recorded,
    frames: HashMap<u32, &'a Frame>,
    stacks: HashMap<u32, &'a Stack>,
}

impl<'a> Stacks<'a> {
    /// Checks that each stack is there once, and before its first use.
    fn of(recorded: &'a Recorded) -> Self {
        let mut stacks = HashMap::new();
        for record in &recorded.records {
            match record {
                Record::Stack(stack) => assert!(stacks.insert(stack.id, stack).is_none()),
                Record::Operation(operation) => assert!(stacks.contains_key(&operation.stack)),
                _ => {}
            }
        }
        assert!(stacks.values().map(|stack| (stack.python, stack.native)).all_unique());
        Self { recorded, stacks, frames: all!(recorded, Frame).map(|it| (it.id, it)).collect() }
    }

    fn from(&self, innermost: u32) -> Vec<Place> {
        let text = |name| self.recorded.name(name).to_owned();
        let frames =
            std::iter::successors(self.frames.get(&innermost), |it| self.frames.get(&it.caller));
        frames.map(|frame| (text(frame.function), text(frame.file), frame.line)).collect()
    }

    fn native(&self, stack: u32) -> Vec<Place> {
        self.from(self.stacks[&stack].native)
    }

    fn python(&self, stack: u32) -> Vec<Place> {
        self.from(self.stacks[&stack].python)
    }

    /// The line of `main` in a native stack.
    fn line_of_main(&self, stack: u32) -> String {
        let (_, file, line) = self.native(stack).into_iter().find(|it| it.0 == "main").unwrap();
        std::fs::read_to_string(file).unwrap().lines().nth(line as usize - 1).unwrap().into()
    }
}

#[test]
fn launches_copies_waits_and_allocations_have_named_native_stacks() -> Result<()> {
    let sandbox = Sandbox::new()?;
    sandbox.steps(OPTIONS, "open increment 3 transfer record replay")?.end()?.clean();
    let recorded = Recorded::of(&sandbox)?;
    let stacks = Stacks::of(&recorded);
    let operations = all!(recorded, Operation).map(|it| it.stack).collect_vec();
    assert_eq!(operations.iter().unique().count(), 5);
    let steps =
        ["increment", "increment", "increment", "transfer", "transfer", "transfer", "replay"];
    for (&stack, step) in operations.iter().zip_eq(steps) {
        assert!(stacks.line_of_main(stack).contains(step), "{:?}", stacks.native(stack));
        assert_eq!(stacks.python(stack), []);
    }
    assert!(stacks.line_of_main(all!(recorded, Allocation).next().unwrap().stack).contains("open"));
    for call in all!(recorded, Call) {
        let name = recorded.name(call.name);
        let is_work = ["Append", "Execute", "Alloc", "ModuleCreate", "KernelCreate"]
            .iter()
            .any(|part| name.contains(part));
        assert_eq!(call.stack != 0, is_work || call.kind() == CallKind::Wait, "{name}");
    }
    let modules = all!(recorded, Module).map(|it| String::from_utf8_lossy(&it.path));
    let files = modules.map(|path| path.rsplit('/').next().unwrap().to_owned());
    assert_eq!(files.sorted().collect_vec(), ["libc.so.6", "steps"]);
    sandbox.report(&["kept"])?.clean();
    Ok(())
}

#[test]
fn without_the_option_there_are_no_stacks() -> Result<()> {
    let sandbox = Sandbox::new()?;
    sandbox.steps("--captures kept", "open increment 1")?.end()?.clean();
    assert_eq!(all!(Recorded::of(&sandbox)?, Frame).count(), 0);
    Ok(())
}

#[test]
fn a_process_that_is_killed_gets_its_names_too() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let mut running = sandbox.steps(OPTIONS, "open increment 1 await raise 9")?.start()?;
    let has_kernel = |it: Recorded| all!(it, Operation).next().is_some();
    super::sandbox::eventually("the kernel", || Recorded::of(&sandbox).is_ok_and(has_kernel))?;
    running.printed("waiting")?;
    running.end()?;
    let recorded = Recorded::of(&sandbox)?;
    let kernel = all!(recorded, Operation).next().unwrap();
    assert!(Stacks::of(&recorded).line_of_main(kernel.stack).contains("increment"));
    assert_eq!(all!(recorded, End).count(), 0);
    Ok(())
}

#[test]
fn an_unknown_python_gives_a_note_and_the_native_stack() -> Result<()> {
    let source = format!("{PROGRAMS}/future_python.c");
    let program = build_steps("steps-future-python", |it| it.source(source).flag("-rdynamic"));
    let sandbox = Sandbox::new()?;
    let outcome = sandbox.run(OPTIONS)?.arg(program).args(["open", "increment", "1"]).end()?;
    outcome.ok().says("only native frames").says("Python 3.99.0.");
    let recorded = Recorded::of(&sandbox)?;
    let kernel = all!(recorded, Operation).next().unwrap();
    assert!(Stacks::of(&recorded).line_of_main(kernel.stack).contains("increment"));
    Ok(())
}

fn helper(name: &str) -> Program {
    Program::new(name).source(format!("{PROGRAMS}/stacks.c")).link_loader()
}

static LIBRARY: LazyLock<PathBuf> =
    LazyLock::new(|| helper("run-stacks.so").flag("-shared").flag("-fPIC").build().unwrap());

/// Runs `stacks.py`, and holds each stack against the one that Python itself has seen.
fn check_python(interpreter: impl FnOnce(&mut Command) -> &mut Command) -> Result<()> {
    let sandbox = Sandbox::new()?;
    let mut command = sandbox.run(OPTIONS)?;
    interpreter(&mut command).arg(root().join(PROGRAMS).join("stacks.py")).arg(&*LIBRARY);
    let outcome = command.env("WORKLOAD", &*STEPS).env("PYTHONUTF8", "1").end()?.clean();
    let expected: HashMap<u64, Vec<Place>> = serde_json::from_str(&outcome.stdout)?;
    let recorded = Recorded::of(&sandbox)?;
    let stacks = Stacks::of(&recorded);
    assert!(expected.len() > 100 && all!(recorded, Operation).count() == expected.len());
    for fill in all!(recorded, Operation) {
        assert_eq!(stacks.python(fill.stack), expected[&fill.bytes], "{command:?}");
        let native = stacks.native(fill.stack);
        assert!(native[0].0 == "fill" && native[0].1.ends_with("stacks.c"), "{native:?}");
        assert!(native.iter().any(|frame| frame.0.contains("ffi_call")), "{native:?}");
    }
    let distinct = all!(recorded, Operation).map(|it| stacks.stacks[&it.stack].python).unique();
    assert_eq!(distinct.count(), expected.values().unique().count());
    Ok(())
}

fn check_static_and_shared(release: &str) -> Result<()> {
    static EMBEDDER: LazyLock<PathBuf> = LazyLock::new(|| helper("run-embedder").build().unwrap());
    let prefix = packages::python(release)?;
    check_python(|command| command.arg(prefix.join("bin/python")))?;
    // Its package has no shared library.
    if release.starts_with("3.15") {
        return Ok(());
    }
    let version =
        release.split('.').take(2).join(".") + if release.ends_with('t') { "t" } else { "" };
    let library = prefix.join(format!("lib/libpython{version}.so.1.0"));
    check_python(|command| command.arg(&*EMBEDDER).arg(library).env("PYTHONHOME", &prefix))
}

#[test]
fn python_stacks_are_those_that_python_sees() -> Result<()> {
    check_static_and_shared("3.12.15")
}

#[cfg(feature = "all-suites")]
#[test]
fn so_are_those_of_every_release() -> Result<()> {
    packages::PYTHONS.into_iter().try_for_each(check_static_and_shared)
}

#[cfg(feature = "all-suites")]
#[test]
fn dpnp_has_its_lines_and_one_busy_gpu() -> Result<()> {
    use workbench::runtimes::{Runtime, dpnp_python};
    use workbench::{Driver, Pti, Setup, prefix};
    const SCRIPT: &str = "import dpnp, numpy
a = dpnp.asarray(numpy.ones(1000, dtype='f4'))
b = a + a
print(dpnp.asnumpy(b)[0])";
    let (sandbox, setup) = (Sandbox::new()?, Setup::new(Pti::None, Driver::Software));
    let mut command =
        sandbox.run_with(Runtime::Sycl2026.command(setup, prefix::pti_trace()?)?, OPTIONS);
    let outcome = command.arg(dpnp_python()?).args(["-c", SCRIPT]).end()?.ok();
    assert_eq!(outcome.stdout, "2.0\n");
    let recorded = Recorded::of(&sandbox)?;
    let stacks = Stacks::of(&recorded);
    let work =
        all!(recorded, Operation).filter(|it| it.kind() != pti_capture::OperationKind::Barrier);
    let lines = work.map(|it| stacks.python(it.stack).pop().unwrap().2).sorted().dedup();
    assert_eq!(lines.collect_vec(), [2, 3, 4]);
    assert!(all!(recorded, Queue).map(|queue| queue.device).all_equal());
    let kernel = all!(recorded, Operation).find(|it| it.kernel != 0).unwrap();
    assert!(stacks.native(kernel.stack).iter().any(|frame| frame.0.starts_with("sycl::")));
    Ok(())
}
