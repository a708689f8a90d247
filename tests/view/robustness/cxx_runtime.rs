//! The library brings no C++ runtime of its own, and catches exceptions with the client's.

use anyhow::Result;
use workbench::{Driver, Program, Pti, Setup, process::stdout_of};

const UNHARMED: &str = "\
plain: thrown, 0 alive, 0 uncaught, none current
stored: thrown, 0 alive, 0 uncaught, none current
rethrown: thrown, 1 alive, 0 uncaught, one current
afterwards: thrown, 0 alive, 0 uncaught, none current
";

fn client(name: &str, flags: &str) -> Program {
    let program = Program::new(name).source("tests/view/programs/throwing_client.cpp");
    flags.split_whitespace().fold(program, Program::flag).link_pti()
}

/// Python loads our library first, and then the client with `RTLD_LOCAL`.
fn run_as_plugin(client: Program) -> Result<String> {
    let script = "import ctypes, sys
runtimes = lambda: {line.split()[-1] for line in open('/proc/self/maps') if '++' in line or 'libgcc' in line}
before = runtimes()
ctypes.CDLL('libpti_view.so.1'), ctypes.CDLL('libpti_view.so.0')
assert runtimes() == before, runtimes()
sys.exit(ctypes.CDLL(sys.argv[1]).throw_from_callbacks())";
    let mut python = Setup::new(Pti::OursOld, Driver::None).command("python3")?;
    stdout_of(python.args(["-c", script]).arg(client.flag("-shared").flag("-fPIC").build()?))
}

#[test]
fn a_programs_runtime_is_left_as_after_its_own_catch() -> Result<()> {
    for (name, flags) in [("throws", ""), ("throws-static", "-static-libstdc++ -static-libgcc")] {
        let program = client(name, flags).build()?;
        let printed = stdout_of(&mut Setup::new(Pti::Ours, Driver::None).command(program)?)?;
        assert_eq!(printed, UNHARMED, "{name}");
    }
    Ok(())
}

#[test]
fn so_is_a_runtime_that_is_loaded_after_the_library() -> Result<()> {
    for (name, flags) in [("throws.so", ""), ("throws-static.so", "-static-libstdc++")] {
        assert_eq!(run_as_plugin(client(name, flags))?, UNHARMED, "{name}");
    }
    Ok(())
}

/// Nothing outside the client can reach such a runtime's count of uncaught exceptions.
#[test]
fn the_exception_of_a_hidden_runtime_is_destroyed() -> Result<()> {
    let flags = "-DHIDDEN_RUNTIME -static-libstdc++ -static-libgcc -Wl,--exclude-libs,ALL";
    let printed = run_as_plugin(client("throws-hidden.so", flags))?;
    assert_eq!(printed.matches("thrown, 0 alive").count(), 2, "{printed}");
    Ok(())
}
