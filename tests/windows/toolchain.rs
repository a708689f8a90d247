//! The cross compilers and Wine, on which the other tests rest.

use anyhow::Result;
use workbench::process::stdout_of;
use workbench::{Driver, Program, Pti, Setup, samples, windows};

#[test]
fn a_program_of_either_abi_calls_intels_library() -> Result<()> {
    let program = |name| {
        Program::new(name).source("tests/windows/programs/version.c").link_against(Pti::Intel)
    };
    let setup = Setup::new(Pti::Intel, Driver::None).on_windows();
    for program in
        [program("version-mingw.exe").for_windows(), program("version-msvc.exe").for_windows_msvc()]
    {
        assert_eq!(stdout_of(&mut setup.command(program.build()?)?)?.trim_end(), "1.2.0");
    }
    Ok(())
}

#[test]
fn the_software_device_runs_kernels() -> Result<()> {
    let sample = samples::find("vec_sqadd")?;
    let for_intel = |program: Program| program.link_against(Pti::Intel).for_windows();
    let program = sample.build_as("vec_sqadd-intel.exe", for_intel)?;
    let setup = Setup::new(Pti::Intel, Driver::Software).on_windows();
    let printed = stdout_of(&mut setup.command(program)?)?;
    assert!(sample.prints.iter().all(|text| printed.contains(text)), "{printed}");
    Ok(())
}

#[test]
fn python_gets_its_arguments_whole() -> Result<()> {
    let mut python = windows::wine(windows::python()?)?;
    python.args(["-c", "import sys; print(sys.platform, ascii(sys.argv[1]))", "a é"]);
    assert_eq!(stdout_of(&mut python)?.trim_end(), r"win32 'a \xe9'");
    Ok(())
}
