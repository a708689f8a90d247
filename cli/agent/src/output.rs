//! The way into this process's capture, for every thread.

use crate::panics::lock;
use crate::recorder::Recorder;
use crate::system::{self, Walker};
use crate::translate::Translator;
use pti_capture::{Omission, Record};
use pti_trace_request::Request;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard, TryLockError};

/// The translator and its recorder, behind one lock.
pub struct Output {
    translator: Mutex<Translator>,
    uses: AtomicU64,
    /// Takes stacks, if they were asked for. It does without the lock.
    pub walker: Option<Walker>,
}

impl Output {
    /// Creates the capture, or says on stderr why that is not possible.
    pub fn create(request: Arc<Request>) -> Option<Self> {
        let mut recorder = Recorder::create(&request)?;
        if request.omits_work() {
            recorder.write(Record::Omission(Omission {}));
        }
        let (walker, stacks) = request.stacks.then(system::stack_walker).flatten().unzip();
        recorder.stacks = stacks;
        let translator = Translator::new(recorder, request);
        Some(Self { translator: Mutex::new(translator), uses: AtomicU64::new(0), walker })
    }

    /// Takes the lock. So do the buffer callbacks: never hold it around a call that may run them.
    pub fn lock(&self) -> MutexGuard<'_, Translator> {
        self.uses.fetch_add(1, SeqCst);
        lock(&self.translator)
    }

    pub fn is_locked(&self) -> bool {
        matches!(self.translator.try_lock(), Err(TryLockError::WouldBlock))
    }

    /// A number that grows for as long as something is being written.
    pub fn progress(&self) -> u64 {
        self.uses.load(SeqCst)
    }

    /// Adds a note that the summary always shows.
    pub fn warn(&self, text: &str) {
        self.lock().recorder.note(text, false);
    }

    /// Adds a note that the summary shows if there are no GPU operations.
    pub fn explain_if_empty(&self, text: &str) {
        self.lock().recorder.note(text, true);
    }

    /// Writes out what is buffered, and says whether the file still takes records.
    pub fn flush(&self) -> bool {
        lock(&self.translator).recorder.flush()
    }
}
