//! Several ranks under `mpirun`, and the placeholders that keep their files apart.

use super::sandbox::{STEPS, Sandbox, Start, names_in};
use anyhow::Result;
use std::fs;
use std::process::Command;
use workbench::runtimes::{Runtime, mpiexec};
use workbench::{Driver, Pti, Setup, prefix};

/// Rank 0 runs one kernel, and rank 1 two.
const RANK: [&str; 3] = ["sh", "-c", r#"exec "$0" open increment $((PMI_RANK + 1))"#];
const TWO_HERE: [&str; 6] = ["-launcher", "fork", "-hosts", "127.0.0.1", "-n", "2"];

fn with_mpi(program: std::path::PathBuf) -> Result<Command> {
    let setup = Setup::new(Pti::None, Driver::SoftwareEmptyKernels);
    let mut command = Runtime::OneCcl.command(setup, program)?;
    command.env("I_MPI_HYDRA_IFACE", "lo").env("I_MPI_PIN", "0");
    Ok(command)
}

fn host() -> Result<String> {
    Ok(fs::read_to_string("/proc/sys/kernel/hostname")?.trim().to_owned())
}

#[test]
fn under_mpirun_each_rank_has_its_file_and_report_merges_them() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let mut command = sandbox.adopt(with_mpi(mpiexec()?)?);
    command.args(TWO_HERE).arg(prefix::pti_trace()?);
    command.args(["run", "-o", "%h/rank%r.csv", "--captures", "kept"]).args(RANK).arg(&*STEPS);
    command.end()?.clean();
    let host = host()?;
    for (rank, kernels) in [(0, "1 Increment"), (1, "2 Increment")] {
        assert_eq!(sandbox.table(&format!("{host}/rank{rank}.csv"))?.kernels(), kernels);
    }
    sandbox.report(&["kept", "-o", "all.csv"])?;
    let merged = sandbox.table("all.csv")?;
    assert_eq!(merged.column("kernel", "rank"), ["0", "1", "1"]);
    assert_eq!(merged.distinct("kernel", "host"), [host]);
    Ok(())
}

#[test]
fn around_mpirun_the_name_chooses_between_one_timeline_and_several() -> Result<()> {
    let sandbox = Sandbox::new()?;
    for name in ["all.csv", "%r.csv"] {
        let mut command = sandbox.run_with(with_mpi(prefix::pti_trace()?)?, &format!("-o {name}"));
        command.arg(mpiexec()?).args(TWO_HERE).args(RANK).arg(&*STEPS).end()?.clean();
    }
    assert_eq!(sandbox.files()?, ["0.csv", "1.csv", "all.csv"]);
    assert_eq!(sandbox.table("all.csv")?.column("kernel", "rank"), ["0", "1", "1"]);
    assert_eq!(sandbox.table("1.csv")?.column("kernel", "rank"), ["1", "1"]);
    Ok(())
}

#[test]
fn the_rank_comes_from_any_launcher_and_the_innermost_wins() -> Result<()> {
    for variable in ["OMPI_COMM_WORLD_RANK", "PALS_RANKID", "PMIX_RANK", "RANK", "SLURM_PROCID"] {
        let sandbox = Sandbox::new()?;
        let mut command = sandbox.steps("-o %r.csv --captures of%r", "open increment 1")?;
        command.env("SLURM_PROCID", "9").env(variable, "5").end()?.clean();
        assert_eq!(sandbox.files()?, ["5.csv", "of5"], "{variable}");
    }
    Ok(())
}

#[test]
fn each_process_can_have_its_file() -> Result<()> {
    let sandbox = Sandbox::new()?;
    sandbox.steps("-o %p.csv", "fork open increment 1")?.end()?.clean();
    assert_eq!(sandbox.files()?.len(), 2);
    for file in sandbox.files()? {
        assert_eq!(sandbox.table(&file)?.column("kernel", "pid"), [file.trim_end_matches(".csv")]);
    }
    Ok(())
}

/// Process ids repeat between hosts.
#[test]
fn a_process_id_stands_for_the_rank_only_with_the_host() -> Result<()> {
    for (name, has_rank) in [("%p.csv", true), ("%h-%p.csv", false)] {
        let sandbox = Sandbox::new()?;
        sandbox.steps(&format!("-o {name}"), "open")?.env("PMI_RANK", "1").end()?.ok();
        assert_eq!(sandbox.files()?[0].ends_with(".rank1.csv"), has_rank, "{name}");
    }
    Ok(())
}

#[test]
fn no_rank_overwrites_anothers_file() -> Result<()> {
    let host = host()?;
    for (name, files) in [
        ("t.csv", "t.csv t.rank1.csv".to_owned()),
        ("%h.csv", format!("{host}.csv {host}.rank1.csv")),
        ("%q{JOB}.csv", "job.csv job.rank1.csv".into()),
        ("%q{JOB}/../t.csv", "job t.csv t.rank1.csv".into()),
        ("%%r.csv", "%r.csv %r.rank1.csv".into()),
        ("%q{PMI_RANK}.csv", "0.csv 1.csv".into()),
    ] {
        let sandbox = Sandbox::new()?;
        for rank in ["0", "1"] {
            let mut command = sandbox.steps(&format!("-o {name}"), "open increment 1")?;
            command.env("PMI_RANK", rank).env("JOB", "job").end()?.clean();
        }
        assert_eq!(names_in(&sandbox.path(""))?.join(" "), files);
    }
    Ok(())
}
