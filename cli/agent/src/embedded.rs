//! Recordings that a program starts and stops by itself, as `pti_rs.profile()` does.
//!
//! The program opens the agent itself, which leaves its stand-ins out of every other library's
//! reach. Like the request, these exports are no public interface.

use crate::panics::{guarded, lock};
use crate::recording::Recording;
use pti_os::{Background, Pause};
use pti_trace_request::{Request, system::string_of};
use std::collections::BTreeMap;
use std::ffi::{CStr, c_char};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

const PERIOD: Duration = Duration::from_millis(100);

/// The recordings that are running, by their numbers.
static RUNNING: Mutex<BTreeMap<u64, Recording>> = Mutex::new(BTreeMap::new());
static THREAD: Background = Background::new("pti-profile");

/// Starts a recording into `folder`, and gives its number. `request` is what
/// `pti-trace run --embedded=request` prints. After a failure it gives 0, and fills `error`.
///
/// # Safety
/// `request` and `folder` must be C strings, and `error` writable for `room` bytes.
#[unsafe(no_mangle)]
unsafe extern "C" fn ptixRecordingStart(
    request: *const c_char,
    folder: *const c_char,
    error: *mut u8,
    room: usize,
) -> u64 {
    // SAFETY: the caller's duty.
    let (request, folder, error) = unsafe {
        let error = std::slice::from_raw_parts_mut(error, room);
        (CStr::from_ptr(request), CStr::from_ptr(folder), error)
    };
    let started = guarded(|| start(&request.to_string_lossy(), folder));
    started.unwrap_or(Err("The agent has failed.".into())).unwrap_or_else(|reason| {
        error.fill(0);
        error.iter_mut().zip(reason.bytes()).for_each(|(place, byte)| *place = byte);
        0
    })
}

/// Adds a sentence to the summary of a running recording.
///
/// # Safety
/// `text` must be a C string.
#[unsafe(no_mangle)]
unsafe extern "C" fn ptixRecordingWarn(number: u64, text: *const c_char) {
    // SAFETY: the caller's duty.
    let text = unsafe { CStr::from_ptr(text) }.to_string_lossy();
    guarded(|| lock(&RUNNING).get(&number).map(|recording| recording.output.warn(&text)));
}

/// Completes the capture without waiting for the device. Gives the number of unfinished operations.
#[unsafe(no_mangle)]
extern "C" fn ptixRecordingStop(number: u64) -> u64 {
    let recording = lock(&RUNNING).remove(&number);
    recording.and_then(|recording| guarded(|| stop(recording))).unwrap_or(0)
}

fn start(variables: &str, folder: &CStr) -> Result<u64, String> {
    static NEXT_NUMBER: AtomicU64 = AtomicU64::new(1);
    let value =
        |name: &str| variables.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('='));
    let request = Request::read(|name| value(name).map(Into::into))
        .ok_or("The agent and pti-trace are of different releases.")?;
    let request = Request { folder: string_of(folder.to_bytes().into()).into(), ..request };
    let recording = Recording::create(Arc::new(request)).ok_or("No capture can be made.")?;
    // This fails in a forked child, which so never meets a lock that its parent's thread held.
    recording.start()?;
    let number = NEXT_NUMBER.fetch_add(1, SeqCst);
    THREAD.start(tick).map_err(|error| format!("No thread can be started: {error}"))?;
    lock(&RUNNING).insert(number, recording);
    THREAD.wake();
    Ok(number)
}

fn stop(recording: Recording) -> u64 {
    recording.stop();
    let (unfinished, output) = (recording.mark_end(), recording.output.clone());
    // Closing the client delivers the records that another thread has made in the meantime.
    drop(recording);
    output.lock().recorder.end(unfinished);
    unfinished
}

/// Moves the records and the samples of counters into the captures.
fn tick() -> Pause {
    let running = lock(&RUNNING);
    running.values().for_each(|recording| _ = recording.catch_up(false));
    if running.is_empty() { Pause::UntilStarted } else { Pause::For(PERIOD) }
}
