//! Clients that are linked against Intel's libraries: alone, preloaded, and two in one process.

use crate::LAST_RELEASE;
use anyhow::Result;
use harness::itt::{Domain, ONECCL, UNSIGNED_64};
use harness::prelude::*;
use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_LOCAL, RTLD_NOW};
use std::ffi::{CStr, OsString, c_char, c_int};
use std::path::{Path, PathBuf};
use std::{env, fs, sync::OnceLock};
use workbench::process::stdout_of;
use workbench::{Driver, Program, Setup, assemble_spirv, built};

const OLD: workbench::Pti = workbench::Pti::IntelOld(LAST_RELEASE);
const NEW: workbench::Pti = workbench::Pti::Intel;

const AS_OLD: &str = "0.17.0 DEVICE; allreduce on 30; Square in 168 bytes";
const AS_NEW: &str = "1.2.0 Device; allreduce on 30; Square in 184 bytes";

fn client(name: &str, pti: &workbench::Pti) -> Program {
    let program = Program::new(name).source("tests/old/programs/client.c");
    let program = program.link_against(pti.clone()).reused();
    if *pti == OLD { program.flag("-DOLD") } else { program }
}

/// A program with a run path to Intel's library. `LD_LIBRARY_PATH` comes before a RUNPATH, and
/// after an RPATH.
fn program(name: &str, pti: &workbench::Pti, has_rpath: bool) -> Result<PathBuf> {
    assemble_spirv("samples/workload.spvasm", &format!("{name}.spv"))?;
    let tags = if has_rpath { "disable" } else { "enable" };
    let path = format!("-Wl,--{tags}-new-dtags,-rpath,{}", pti.library_dirs()?[0].display());
    client(name, pti).flag("-DPROGRAM").flag(path).link_loader().build()
}

/// What it says of its kernel, and whether a library of Intel's was in the process.
fn run(program: &Path, search: workbench::Pti, preload: &[&str]) -> Result<(String, bool)> {
    let setup = Setup::new(search, Driver::SoftwareEmptyKernels);
    let output = stdout_of(setup.command(program)?.env("LD_PRELOAD", ours(preload)?))?;
    Ok((output.lines().next().unwrap_or_default().to_owned(), output.contains("intel_pti-")))
}

fn ours(files: &[&str]) -> Result<OsString> {
    let folder = built::old_library_dir()?;
    Ok(env::join_paths(files.iter().map(|file| folder.join(file)))?)
}

#[test]
fn an_old_program_finds_ours_on_the_search_path() -> Result<()> {
    let program = program("old-with-runpath", &OLD, false)?;
    let report = || "0.17.0 DEVICE; Increment in 168 bytes".to_owned();
    assert_eq!(run(&program, OLD, &[])?, (report(), true));
    assert_eq!(run(&program, workbench::Pti::OursOld, &[])?, (report(), false));
    Ok(())
}

#[test]
fn a_preload_replaces_intels_old_library_whatever_the_search_path_holds() -> Result<()> {
    let program = program("old-with-rpath", &OLD, true)?;
    for search in [OLD, NEW] {
        for preload in [&["libpti_view.so.0"][..], &["libpti_view.so.0", "libpti_view.so.1"]] {
            let expected = ("0.17.0 DEVICE; Increment in 168 bytes".to_owned(), false);
            assert_eq!(run(&program, search.clone(), preload)?, expected, "{preload:?}");
        }
    }
    Ok(())
}

#[test]
fn a_new_program_is_unchanged_by_an_inherited_preload() -> Result<()> {
    let program = program("new-with-rpath", &NEW, true)?;
    let report = || "1.2.0 Device; Increment in 184 bytes".to_owned();
    assert_eq!(run(&program, NEW, &["libpti_view.so.0", "libpti_view.so.1"])?, (report(), false));
    // The program's own dependency is looked for before that of a preloaded library.
    assert_eq!(run(&program, NEW, &["libpti_view.so.0"])?, (report(), true));
    Ok(())
}

/// A case in which both kinds of client can be opened.
fn with_clients() -> harness::Case {
    case().old(LAST_RELEASE).prepare(|command| {
        for (name, pti) in [("old_client.so", OLD), ("new_client.so", NEW)] {
            command.env(name, client(name, &pti).flag("-shared").flag("-fPIC").build().unwrap());
        }
    })
}

struct Client(Library);

impl Client {
    fn open(age: &str, scope: c_int) -> Self {
        let file = env::var_os(format!("{age}_client.so")).unwrap();
        // SAFETY: it is our own library.
        Self(unsafe { Library::open(Some(file), RTLD_NOW | scope) }.unwrap())
    }

    fn start(&self) -> u32 {
        // SAFETY: the signature is that in `client.c`.
        unsafe { self.0.get::<extern "C" fn() -> u32>(b"start") }.unwrap()()
    }

    fn describe(&self) -> String {
        // SAFETY: the signature is that in `client.c`, and the text is a C string.
        unsafe {
            let describe = self.0.get::<extern "C" fn() -> *const c_char>(b"describe").unwrap();
            CStr::from_ptr(describe()).to_string_lossy().into()
        }
    }
}

/// A collective and a kernel.
fn work(p: &Probe) {
    static CCL: OnceLock<Domain> = OnceLock::new();
    let (gpu, ccl) = (Gpu::open(), CCL.get_or_init(|| Domain::new(p, ONECCL).connect()));
    ccl.task(c"allreduce", || ccl.add(c"comm_id", UNSIGNED_64, &[30]));
    let list = gpu.immediate_list();
    list.launch(gpu.kernel("Square"));
    list.wait();
    assert_eq!(p.flush(), code::SUCCESS);
}

#[test]
fn an_old_and_a_new_client_each_read_their_own_records_in_any_order() {
    for scope in [RTLD_LOCAL, RTLD_GLOBAL] {
        for ages in [["old", "new"], ["new", "old"]] {
            with_clients().ours(|p| {
                let clients = ages.map(|age| Client::open(age, scope));
                for client in &clients {
                    assert_eq!(client.start(), code::SUCCESS);
                    work(p);
                }
                let expected = match (ages[0], scope) {
                    ("old", _) => [AS_OLD, AS_NEW],
                    (_, RTLD_LOCAL) => [AS_NEW, AS_OLD],
                    // The old one is bound to `libpti_view.so.1`, which keeps its fields in place.
                    _ => [AS_NEW, AS_NEW],
                };
                assert_eq!(clients.each_ref().map(Client::describe), expected);
            });
        }
    }
}

fn tracer_threads() -> usize {
    let threads = fs::read_dir("/proc/self/task").unwrap();
    let names = threads.filter_map(|task| fs::read(task.ok()?.path().join("comm")).ok());
    names.filter(|name| name.starts_with(b"pti-drain")).count()
}

#[test]
fn pytorch_and_proton_share_one_tracer() {
    let preloaded = with_clients().prepare(|command| {
        command.env("LD_PRELOAD", ours(&["libpti_view.so.0"]).unwrap());
    });
    for case in [with_clients(), preloaded] {
        case.ours(|p| {
            let (kineto, proton) = (Client::open("old", RTLD_LOCAL), Pti::open("libpti_view.so"));
            assert_eq!(kineto.start(), code::SUCCESS);
            work(p);
            // The views that the other has enabled serve this one too.
            proton.start(&[]);
            work(p);
            let records = buffers::take_records();
            assert_eq!((proton.is_old(), records.names()), (false, vec!["Square"]));
            assert_eq!(kineto.describe(), AS_OLD);
            // A thread names itself once it runs.
            host::wait_until(|| tracer_threads() > 0);
            assert_eq!(tracer_threads(), 1);
        });
    }
}

#[test]
fn on_top_of_intels_new_library_an_old_client_is_refused() {
    let case = with_clients().prepare(|command| {
        let mut search = vec![built::old_library_dir().unwrap()];
        search.extend(NEW.library_dirs().unwrap());
        command.env("LD_PRELOAD", search[1].join("libpti_view.so.1"));
        command.env("LD_LIBRARY_PATH", env::join_paths(search).unwrap());
    });
    case.ours(|_| {
        let old = Pti::open("libpti_view.so.0");
        assert_eq!((old.is_ours(), buffers::install(old)), (false, 200));
    });
}
