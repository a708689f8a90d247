//! Names the native frames in the captures, once the command has ended.

use crate::terminal::say;
use pti_capture::Process;
use pti_stacks::Namer;
use pti_trace_request::Identity;
use std::path::{Path, PathBuf};

/// A capture whose process still runs keeps the addresses alone, since only the agent may write it.
pub fn name_frames(captures: &[PathBuf], may_still_run: bool) {
    let host = Identity::of_this_process().host;
    let still_runs = |process: &Process| {
        may_still_run
            && process.host == host.as_bytes()
            && Path::new("/proc").join(process.pid.to_string()).exists()
    };
    let mut namer = Namer::default();
    for capture in captures {
        // The report tells of a capture that cannot be read.
        let _ = namer.add(capture, still_runs);
    }
    for (capture, error) in namer.finish() {
        say(format_args!(
            "warning: cannot add the names of frames to {}: {error}",
            capture.display()
        ));
    }
}
