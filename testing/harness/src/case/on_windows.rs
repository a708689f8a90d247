//! Moves cases to Windows. The parent stays the Linux test binary, and the child is the same test
//! target, built for Windows and run under Wine.

use crate::host;
use level_zero_sys::ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::LazyLock;
use std::{env, panic};
use workbench::process::stdout_of;
use workbench::{System, windows};

/// The variable whose value `windows` moves each case there, if it can run there.
const SYSTEM: &str = "PTI_TEST_SYSTEM";

/// The status of a child that has met something which only Linux offers.
pub(super) const NEEDS_LINUX: i32 = 78;

/// The system that this run of the tests is for. It is the same in the parent and in every child,
/// also in one that had to stay on Linux.
pub fn system() -> System {
    match env::var(SYSTEM).as_deref() {
        Err(_) | Ok("linux") => System::Linux,
        Ok("windows") => System::Windows,
        Ok(other) => panic!("{SYSTEM} is `{other}`; choose linux or windows"),
    }
}

/// Ends a case on Windows, from any of its threads. The parent reports the skip with this reason.
pub fn require_linux(reason: &str) {
    if cfg!(windows) {
        eprintln!("{reason}");
        host::exit_at_once(NEEDS_LINUX)
    }
}

/// Skips a case on Windows, whose loader is old, if that lacks the function.
pub fn require_function(name: &str) {
    macro_rules! is_missing {
        ($($function:ident $parameters:tt -> $result:ty;)*) => {
            match name {
                $(stringify!($function) => level_zero::loader().$function.is_none(),)*
                _ => false,
            }
        };
    }
    if cfg!(windows) && level_zero_sys::for_each_function!(is_missing) {
        require_linux(&format!("the loader lacks {name}"));
    }
}

/// Applies [`require_function`] to the calls of the crate `level_zero`, which panic with a
/// [`level_zero::Refusal`].
pub(super) fn skip_on_missing_functions() {
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        let refusal = format!(" gave {ZE_RESULT_ERROR_UNSUPPORTED_FEATURE:#x}");
        if let Some((function, _)) = panic.payload_as_str().and_then(|it| it.split_once(&refusal)) {
            require_function(function);
        }
        report(panic);
    }));
}

/// This test target's Windows binary, if it has the test.
pub(super) fn binary_with(test: &str) -> Option<&'static Path> {
    static BINARY: LazyLock<(PathBuf, String)> = LazyLock::new(|| {
        let binary = build();
        let tests = stdout_of(windows::wine(&binary).expect("Wine").arg("--list"));
        (binary, tests.expect("the tests are listed"))
    });
    let (binary, tests) = &*BINARY;
    tests.lines().any(|line| line.strip_suffix(": test") == Some(test)).then_some(binary)
}

fn build() -> PathBuf {
    let own = env::current_exe().expect("the test binary has a path");
    let file = own.file_name().expect("it is a file").to_string_lossy();
    let (target, _hash) = file.rsplit_once('-').expect("Cargo has named it");
    let mut cargo = windows::cargo("build").expect("the toolchain for Windows");
    cargo.args(["--test", target, "--message-format=json-render-diagnostics"]);
    let output = cargo.stderr(Stdio::inherit()).output().expect("Cargo starts");
    assert!(output.status.success(), "the tests do not build for Windows");
    let messages = String::from_utf8_lossy(&output.stdout);
    let (_, rest) = messages.rsplit_once(r#""executable":""#).expect("Cargo names the binary");
    rest.split('"').next().expect("a split has a first part").into()
}
