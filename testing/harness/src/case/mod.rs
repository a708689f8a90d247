//! Runs a closure in a child process.
//!
//! The child is the test binary, started again for the same test. It passes through the test
//! function from the top, takes the outcomes of the earlier cases from the parent's files, runs the
//! closure whose turn it is, and exits. So a test may hold many cases, in loops too, and the code
//! around them must do the same on each pass.

mod on_windows;
mod probe;
mod process;

pub use on_windows::{require_function, require_linux, system};
pub use probe::Probe;
pub use process::{End, Outcome, run};

use crate::{Difference, device::NEEDS_SOFTWARE_DEVICE, host};
use on_windows::NEEDS_LINUX;
use soft_device_control::settings;
use std::cell::Cell;
use std::ffi::{OsStr, OsString};
use std::fmt::Debug;
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs, thread};
use workbench::{Driver, Emulated, Loader, Setup, System, packages, windows};

/// The number of the case that a child is to run.
const TURN: &str = "PTI_TEST_TURN";
/// The folder of the test's outcomes.
const FOLDER: &str = "PTI_TEST_FOLDER";
/// Names a folder with our library built for AddressSanitizer, for all cases to use.
pub const SANITIZED_LIBRARY: &str = "PTI_TEST_SANITIZED_LIBRARY";
/// The variable whose value, `b580` or `lnl`, moves each case to that emulated GPU, unless the case
/// chooses or sets up a driver.
pub const EMULATED_GPU: &str = "PTI_TEST_GPU";
/// Parts the test runner's own output from the case's.
const STDOUT_MARK: &str = "--- the case starts ---\n";

/// The time after which a case has hung. Nearly all take a fraction of a second.
const TIMEOUT: Duration = Duration::from_secs(60);
/// How long to watch a hang that is expected.
const EXPECTED_HANG: Duration = Duration::from_secs(2);

type Preparation = Box<dyn Fn(&mut Command)>;

/// The conditions under which a closure runs.
pub struct Case {
    setup: Setup,
    /// The case has not chosen a driver, so [`EMULATED_GPU`] may.
    is_portable: bool,
    variables: Vec<(OsString, OsString)>,
    preparations: Vec<Preparation>,
    timeout: Duration,
    may_log: bool,
    finds_dispatcher: bool,
    /// Intel's 0.x, if both libraries are opened as `libpti_view.so.0`.
    old_release: Option<&'static str>,
}

/// The default conditions: the software device with empty kernels that last 5 µs, behind the newest
/// loader.
pub fn case() -> Case {
    let setup = Setup::new(workbench::Pti::Ours, Driver::SoftwareEmptyKernels);
    Case {
        setup,
        is_portable: true,
        variables: vec![],
        preparations: vec![],
        timeout: TIMEOUT,
        may_log: false,
        finds_dispatcher: false,
        old_release: None,
    }
    .env(settings::KERNEL_NS, "5000")
}

/// [`Case::compare`] under the default conditions.
pub fn compare(body: impl Fn(&Probe)) {
    case().compare(body);
}

/// [`Case::ours`] under the default conditions.
pub fn ours(body: impl Fn(&Probe)) -> Outcome {
    case().ours(body)
}

/// [`Case::ours`] on Intel's driver, as each emulated product. Not for CI.
pub fn on_each_emulated_gpu(body: impl Fn(&Probe)) {
    for product in Emulated::ALL {
        case().emulated(product).ours(&body);
    }
}

/// The software device's settings that the emulated GPU has too, with its names for them.
const SHARED_SETTINGS: [(&str, &str); 2] = [
    (settings::KERNEL_NS, emulated_gpu_control::settings::KERNEL_NS),
    (settings::GROUND_TRUTH, emulated_gpu_control::settings::GROUND_TRUTH),
];

impl Case {
    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        match SHARED_SETTINGS.iter().find(|(software, _)| *software == name) {
            Some((_, emulated)) => self.variables.push((emulated.into(), value.as_ref().into())),
            None => self.is_portable &= !name.starts_with("SOFT_DEVICE_"),
        }
        self.variables.push((name.into(), value.as_ref().into()));
        self
    }

    pub fn driver(mut self, driver: Driver) -> Self {
        self.setup.driver = driver;
        Self { is_portable: false, ..self }
    }

    /// Runs the case on Intel's driver and the emulated GPU. Not for CI.
    pub fn emulated(self, product: Emulated) -> Self {
        self.driver(Driver::Emulated(product))
    }

    /// Keeps the case on the software device, whatever [`EMULATED_GPU`] says.
    pub fn software_only(self) -> Self {
        Self { is_portable: false, ..self }
    }

    /// Whether the case will run on the emulated GPU.
    pub fn is_emulated(&self) -> bool {
        matches!(self.setup().driver, Driver::Emulated(_))
    }

    pub fn loader(mut self, loader: Loader) -> Self {
        self.setup.loader = loader;
        self
    }

    /// Makes the case a client of `libpti_view.so.0`: ours, or that release of Intel's.
    pub fn old(self, release: &'static str) -> Self {
        Self { old_release: Some(release), ..self }
    }

    /// Puts XPTI's dispatcher where either library finds it.
    pub fn with_dispatcher(self) -> Self {
        Self { finds_dispatcher: true, ..self }
    }

    /// Changes the child's command, and keeps it on Linux. It runs in the parent alone, so it may
    /// build things.
    pub fn prepare(mut self, change: impl Fn(&mut Command) + 'static) -> Self {
        self.preparations.push(Box::new(change));
        self
    }

    pub fn timeout(self, seconds: u64) -> Self {
        Self { timeout: Duration::from_secs(seconds), ..self }
    }

    /// Allows output on stderr, which otherwise fails a run on our library.
    pub fn may_log(self) -> Self {
        Self { may_log: true, ..self }
    }

    /// Sets `PTILOG_LEVEL`.
    pub fn log(self, level: &str) -> Self {
        self.env("PTILOG_LEVEL", level).may_log()
    }

    /// Runs `body` on our library. It must finish, and nothing may be printed.
    pub fn ours(&self, body: impl Fn(&Probe)) -> Outcome {
        let outcome = self.launch(true, self.timeout, &body);
        if is_parent() {
            assert!(outcome.end == End::Success, "on our library, {self}{outcome}");
            assert_eq!(outcome.stdout, "", "our library printed to stdout");
            assert!(self.may_log || outcome.stderr.is_empty(), "it logged unasked: {outcome}");
        }
        outcome
    }

    /// Runs `body` on Intel's library. It must finish.
    pub fn intel(&self, body: impl Fn(&Probe)) -> Outcome {
        let outcome = self.launch(false, self.timeout, &body);
        let passed = !is_parent() || outcome.end == End::Success;
        assert!(passed, "on Intel's library, {self}{outcome}");
        outcome
    }

    /// Runs `body` on both libraries. It must finish on both, with the same notes.
    pub fn compare(&self, body: impl Fn(&Probe)) {
        let (intel, ours) = (self.intel(&body).notes, self.ours(&body).notes);
        let same = intel.iter().zip(&ours).take_while(|(intel, ours)| intel == ours).count();
        let show = |notes: &[String]| {
            notes[same..].iter().take(8).fold(String::new(), |all, note| all + "  " + note + "\n")
        };
        assert!(
            intel == ours,
            "{self}the libraries differ after {same} equal notes\nIntel's ({}):\n{}ours ({}):\n{}",
            intel.len(),
            show(&intel),
            ours.len(),
            show(&ours),
        );
    }

    /// Runs `body` on both libraries. It must finish on ours, and crash or hang on Intel's.
    pub fn fatal_to_intel(&self, difference: Difference, end: End, body: impl Fn(&Probe)) {
        let timeout = if end == End::Hang { EXPECTED_HANG } else { self.timeout };
        let outcome = self.launch(false, timeout, &body);
        let as_documented = !is_parent() || outcome.end == end;
        assert!(as_documented, "{difference:?}: expected {end:?} on Intel's library, {outcome}");
        self.ours(body);
    }

    fn setup(&self) -> Setup {
        let product = env::var(EMULATED_GPU).ok().filter(|_| self.is_portable);
        let emulated = |name: String| Driver::Emulated(Emulated::named(&name).expect(EMULATED_GPU));
        Setup { driver: product.map_or(self.setup.driver, emulated), ..self.setup.clone() }
    }

    fn library(&self, is_ours: bool) -> workbench::Pti {
        match (self.old_release, is_ours) {
            (None, true) => workbench::Pti::Ours,
            (None, false) => workbench::Pti::Intel,
            (Some(_), true) => workbench::Pti::OursOld,
            (Some(release), false) => workbench::Pti::IntelOld(release),
        }
    }

    fn launch(&self, is_ours: bool, timeout: Duration, body: &dyn Fn(&Probe)) -> Outcome {
        let (turn, folder) = TEST.with(|test| (test.next_turn(), test.folder.clone()));
        let stem = folder.join(turn.to_string());
        match env::var(TURN) {
            Ok(wanted) if wanted == turn.to_string() => {
                print!("{STDOUT_MARK}");
                on_windows::skip_on_missing_functions();
                let file = self.old_release.map_or(host::LIBRARY, |_| host::OLD_LIBRARY);
                let probe = Probe::new(is_ours, file, &stem.with_extension("notes"));
                if catch_unwind(AssertUnwindSafe(|| body(&probe))).is_err() {
                    // Exit handlers could wait for a paused GPU.
                    host::exit_at_once(101)
                }
                host::exit(0)
            }
            Ok(_) => Outcome::read(&stem, End::Success),
            Err(_) => {
                let mut outcome = self.run_where_possible(|binary, setup| {
                    let system = setup.system;
                    let mut command = self.command(binary, setup, is_ours);
                    command.env(TURN, turn.to_string()).env(FOLDER, &folder);
                    process::run_into(&mut command, timeout, &stem).ended_on(system)
                });
                let stdout = outcome.stdout.split_once(STDOUT_MARK).map(|parts| parts.1.to_owned());
                assert!(stdout.is_some() || outcome.end == End::Hang, "no case ran: {outcome}");
                outcome.stdout = stdout.unwrap_or_default();
                outcome
            }
        }
    }

    /// Runs the case where the variables ask for. If it cannot run there, this says so, and runs it
    /// under its own conditions on Linux, so that the test still gets an outcome.
    fn run_where_possible(&self, run: impl Fn(&Path, Setup) -> Outcome) -> Outcome {
        if system() == System::Windows {
            match self.run_on_windows(&run) {
                Ok(outcome) => return outcome,
                Err(reason) => TEST.with(|test| test.report_skip("Windows", &reason)),
            }
        }
        let binary = env::current_exe().expect("the test binary has a path");
        let outcome = run(&binary, self.setup());
        if self.is_portable && outcome.end == End::Failure(NEEDS_SOFTWARE_DEVICE) {
            TEST.with(|test| test.report_skip("the emulated GPU", outcome.last_message()));
            return run(&binary, self.setup.clone());
        }
        outcome
    }

    /// The outcome on Windows, or why there can be none.
    fn run_on_windows(&self, run: impl Fn(&Path, Setup) -> Outcome) -> Result<Outcome, String> {
        let binary = on_windows::binary_with(&test_name()).ok_or("the test is for Linux")?;
        let setup = self.setup();
        if !self.preparations.is_empty() {
            return Err("a case prepares a Linux process".into());
        }
        if !matches!(setup.driver, Driver::SoftwareEmptyKernels | Driver::None) {
            return Err(format!("a case needs the driver {:?}", setup.driver));
        }
        if matches!(setup.loader, Loader::Version(version) if version != packages::DEFAULT_LOADER) {
            return Err("a case needs another loader".into());
        }
        let outcome = run(binary, setup.on_windows());
        match outcome.end {
            End::Failure(NEEDS_LINUX) => Err(outcome.last_message().into()),
            _ => Ok(outcome),
        }
    }

    fn command(&self, binary: &Path, setup: Setup, is_ours: bool) -> Command {
        let sanitized = env::var_os(SANITIZED_LIBRARY).filter(|_| is_ours);
        let pti = match &sanitized {
            Some(folder) => workbench::Pti::In(folder.into()),
            None => self.library(is_ours),
        };
        let mut setup = Setup { pti, ..setup };
        if self.finds_dispatcher {
            let is_linux = setup.system == System::Linux;
            let folder = if is_linux { packages::xpti() } else { windows::xpti() };
            setup.library_dirs.push(folder.expect("the dispatcher is fetched"));
        }
        let mut command = setup.command(binary).expect("set-up");
        // With one thread the runner prints no warning about a long test into the case's output.
        command.args([&test_name(), "--exact", "--nocapture", "--test-threads=1"]);
        command.env_remove("PTILOG_LEVEL").envs(self.variables.iter().cloned());
        if let Some(folder) = sanitized {
            command.env("LD_PRELOAD", PathBuf::from(folder).join("libasan.so"));
        }
        for prepare in &self.preparations {
            prepare(&mut command);
        }
        command
    }
}

impl std::fmt::Display for Case {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (Setup { driver, loader, .. }, intel) = (self.setup(), self.library(false));
        let loader = if system() == System::Windows { &system() as &dyn Debug } else { &loader };
        writeln!(f, "with {intel:?}, {driver:?}, {loader:?} and {:?}:", self.variables)
    }
}

fn is_parent() -> bool {
    env::var_os(TURN).is_none()
}

fn test_name() -> String {
    thread::current().name().expect("a case starts on its test's thread").to_owned()
}

/// The state of the test that runs on this thread.
struct Test {
    turns: Cell<u32>,
    has_skipped: Cell<bool>,
    folder: PathBuf,
}

thread_local!(static TEST: Test = Test::new());

impl Test {
    fn new() -> Self {
        let folder = env::var_os(FOLDER).map_or_else(
            || workbench::output_dir(&format!("cases/{}", host::thread_id())),
            |folder| Ok(folder.into()),
        );
        let folder = folder.expect("the target folder is writable");
        Self { turns: Cell::new(0), has_skipped: Cell::new(false), folder }
    }

    fn report_skip(&self, place: &str, reason: &str) {
        if !self.has_skipped.replace(true) {
            // Not `eprintln!`, which a test would hold back.
            let _ = writeln!(io::stderr(), "SKIPPED on {place}: {}: {reason}", test_name());
        }
    }

    fn next_turn(&self) -> u32 {
        self.turns.replace(self.turns.get() + 1)
    }
}

impl Drop for Test {
    fn drop(&mut self) {
        if is_parent() {
            // Leftovers are harmless: the files are rewritten before they are read.
            let _ = fs::remove_dir_all(&self.folder);
        }
    }
}
