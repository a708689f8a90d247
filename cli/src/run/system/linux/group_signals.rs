//! Tells a signal to our whole process group from one to us alone.
//!
//! A signal does not say where it was aimed. So an idle process with all signals blocked stands in
//! the group, and what is pending there went to all. Linux signals the newest member first.

use std::fs;
use std::process::{self, Child, Command, Stdio};

/// Watches for signals to the group. Without its process it sees nothing, and so a signal comes
/// twice rather than never.
pub struct GroupSignalDetector {
    process: Option<Child>,
    /// A bit for each signal that went to the group, and that we have yet to take.
    seen: u64,
}

impl GroupSignalDetector {
    /// Starts the idle process. The caller must have blocked all signals.
    pub fn start() -> Self {
        Self { process: idle_process(), seen: 0 }
    }

    /// Whether the signal that we just took went to the group. Forgets any that we never got.
    pub fn saw(&mut self, signal: Option<i32>) -> bool {
        if let Some(new @ 1..) = self.living().and_then(|process| pending_in(process.id())) {
            self.seen |= new;
            self.end();
            self.process = idle_process();
        }
        let saw = signal.is_some_and(|number| self.seen >> (number - 1) & 1 == 1);
        self.seen &= pending_in(process::id()).unwrap_or(0);
        saw
    }

    fn living(&mut self) -> Option<&mut Child> {
        let process = self.process.as_mut()?;
        matches!(process.try_wait(), Ok(None)).then_some(process)
    }

    pub fn end(&mut self) {
        if let Some(process) = self.living() {
            let _ = process.kill().and_then(|()| process.wait());
        }
    }
}

/// Starts a process that does nothing. A copy of ourselves would be hit by `pkill pti-trace`. This
/// one ends with us, as its input does.
fn idle_process() -> Option<Child> {
    let mut cat = Command::new("cat");
    cat.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()
}

fn pending_in(pid: u32) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let set = status.lines().find_map(|line| line.strip_prefix("ShdPnd:"))?;
    u64::from_str_radix(set.trim(), 16).ok()
}
