//! How long `pti-trace report` takes over ten million records, and how much memory. Each runs once.

use crate::report::{Table, verdict};
use anyhow::{Result, ensure};
use pti_capture::*;
use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

/// Each measurement is named after the extension that it writes.
pub const ALL: [&str; 3] = ["report-pftrace", "report-json", "report-csv"];

const RECORDS: u64 = 10_000_000;
const TARGET_SECONDS: f64 = 30.0;
const TARGET_MB: f64 = 500.0;

/// Runs the measurements whose names contain `filter`. Without any, there is no table.
pub fn table(filter: &str) -> Result<Option<Table>> {
    let chosen: Vec<_> = ALL.into_iter().filter(|name| name.contains(filter)).collect();
    if chosen.is_empty() {
        return Ok(None);
    }
    let program = workbench::built::package("pti-trace")?.join("pti-trace");
    let folder = tempfile::tempdir_in(workbench::output_dir("bench-conversion")?)?;
    let capture = folder.path().join("long.pticap");
    write_capture(&capture)?;
    let caption = format!(
        "`pti-trace report` on ten million records, a capture of {:.0} MB",
        megabytes(&capture)?
    );
    let mut table =
        Table::new(&caption, &["Format", "Wall", "CPU", "Peak memory", "Output", "Target"]);
    for name in chosen {
        eprintln!("Measuring {name}");
        let output = folder.path().join(name.replace('-', "."));
        let Cost { wall, cpu, memory } =
            measure(Command::new(&program).arg("report").arg(&capture).arg("-o").arg(&output))?;
        let target = format!("under {TARGET_SECONDS} s and {TARGET_MB} MB");
        table.push([
            format!("`{}`", name.replace("report-", ".")),
            format!("{wall:.1} s"),
            format!("{cpu:.1} s"),
            format!("{memory:.0} MB"),
            format!("{:.0} MB", megabytes(&output)?),
            verdict(&target, wall < TARGET_SECONDS && memory < TARGET_MB),
        ]);
        fs::remove_file(output)?;
    }
    Ok(Some(table))
}

/// Launches from two threads on two queues, each a call and a kernel. As from the library, the
/// records come in batches, and those of kernels after those of their calls.
fn write_capture(path: &Path) -> Result<()> {
    const BATCH: u64 = 2500;
    const START: u64 = 1_800_000_000_000_000_000;
    let process = Process { host: b"host".into(), pid: 100, start: START, ..Process::default() };
    let mut writer = Writer::new(File::create(path)?, process)?;
    writer.write(&Record::Device(Device { id: 1, ..Device::default() }))?;
    for id in [1, 2] {
        writer.write(&Record::Queue(Queue { id, device: 1, ..Queue::default() }))?;
    }
    let function = writer.name(b"urEnqueueKernelLaunch")?;
    let template = |n| {
        format!(
            "at::native::xpu::VectorizedElementwiseKernel<4, Functor{n}<float>, at::detail::Array<char*, 3> >"
        )
    };
    let names =
        (0..200).map(|n| writer.name(template(n).as_bytes())).collect::<Result<Vec<_>, _>>()?;
    let geometry = Geometry {
        groups_x: 4096,
        groups_y: 1,
        groups_z: 1,
        size_x: 256,
        size_y: 1,
        size_z: 1,
        local_memory_bytes: 0,
    };
    for first in (0..RECORDS / 2).step_by(BATCH as usize) {
        let launches = (0..2).flat_map(|lane| (first + lane..first + BATCH).step_by(2));
        let calls = launches.map(|launch| Call {
            kind: CallKind::Runtime.into(),
            name: function,
            thread: 100 + (launch % 2) as u32,
            correlation: launch as u32 + 1,
            start: START + launch * 5003,
            duration: 4000 + launch % 997,
            ..Call::default()
        });
        let kernels = calls.clone().map(|call| Operation {
            kind: OperationKind::Kernel.into(),
            name: names[call.correlation as usize % names.len()],
            queue: call.thread - 99,
            thread: call.thread,
            correlation: call.correlation,
            start: call.start + 50_000,
            duration: call.duration,
            since_append: Some(49_000),
            since_submit: Some(49_000),
            geometry: Some(geometry),
            ..Operation::default()
        });
        calls
            .map(Record::Call)
            .chain(kernels.map(Record::Operation))
            .try_for_each(|record| writer.write(&record))?;
    }
    writer.write(&Record::End(End::default()))?;
    Ok(writer.flush()?)
}

/// Seconds, and megabytes.
struct Cost {
    wall: f64,
    cpu: f64,
    memory: f64,
}

fn measure(command: &mut Command) -> Result<Cost> {
    let start = Instant::now();
    let pid = command.stdout(Stdio::null()).spawn()?.id() as libc::pid_t;
    let mut status = 0;
    // SAFETY: zeros are a valid `rusage`, and the child is ours to wait for.
    let (waited, usage) = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        (libc::wait4(pid, &mut status, 0, &mut usage), usage)
    };
    ensure!(waited == pid && status == 0, "{command:?} failed");
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    Ok(Cost {
        wall: start.elapsed().as_secs_f64(),
        cpu: seconds(usage.ru_utime) + seconds(usage.ru_stime),
        memory: usage.ru_maxrss as f64 * 1024.0 / 1e6,
    })
}

fn megabytes(file: &Path) -> Result<f64> {
    Ok(fs::metadata(file)?.len() as f64 / 1e6)
}
