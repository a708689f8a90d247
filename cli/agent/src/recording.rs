//! One recording: a capture, and the client that fills it. A process can have several at once.

use crate::client::Client;
use crate::output::Output;
use crate::panics::lock;
use crate::tracing::{Switch, Tracing};
use crate::{counters, devices, dying, library};
use pti_abi::ptix_loss_reason;
use pti_capture::{End, Record};
use pti_trace_request::{Request, now};
use std::error::Error;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, OnceLock, TryLockError};
use std::time::{Duration, Instant};

/// How long a process is given to end once its capture has, before [`Recording::deliver`] goes on.
const TIME_TO_END: Duration = Duration::from_millis(100);

/// How long [`Recording::seal`] waits for the operations that are in flight.
const TIME_TO_FINISH: Duration = Duration::from_secs(1);

const CUT_SHORT: &str = "The recording was stopped while operations were unfinished.";
const UNCOUNTED: &str =
    "A signal or an exception ended the process before its unfinished operations could be counted.";
const UNCOUNTED_AT_EXIT: &str = "The process exited in the middle of a call, as from a signal \
    handler, so its unfinished operations and last hardware counters could not be read.";

/// A capture and its tracing. Dropping it closes the client and the file.
pub struct Recording {
    request: Arc<Request>,
    pub output: Arc<Output>,
    switch: Switch,
    client: OnceLock<Arc<Client>>,
    /// Held while the library is called in a way that may reach the driver.
    stage: Mutex<Stage>,
    /// Whether the views were on when the stage was last held.
    is_open: AtomicBool,
    /// When the capture was last marked as complete.
    marked: Mutex<Option<Instant>>,
    is_sealed: AtomicBool,
}

enum Stage {
    Waiting,
    Tracing(Box<Tracing>),
    /// Tracing failed to start, or another PTI library came first.
    Refused,
}

impl Recording {
    /// Creates the capture, or says on stderr why that is not possible.
    pub fn create(request: Arc<Request>) -> Option<Self> {
        let output = Arc::new(Output::create(request.clone())?);
        Some(Self {
            request,
            output,
            client: OnceLock::new(),
            stage: Mutex::new(Stage::Waiting),
            is_open: AtomicBool::new(false),
            marked: Mutex::new(None),
            is_sealed: AtomicBool::new(false),
            switch: |_| true,
        })
    }

    /// Makes it record only while `switch` says so.
    pub fn with_switch(self, switch: Switch) -> Self {
        Self { switch, ..self }
    }

    /// Starts tracing unless that has been tried or refused. The capture notes a failure too.
    pub fn start(&self) -> Result<(), String> {
        let mut stage = lock(&self.stage);
        match *stage {
            Stage::Waiting => *stage = Stage::Refused,
            Stage::Tracing(_) => return Ok(()),
            Stage::Refused => return Err("Tracing has been refused.".into()),
        }
        let tracing = self.open().map_err(|reason| format!("Tracing failed to start: {reason}"));
        *stage = Stage::Tracing(tracing.inspect_err(|text| self.output.warn(text))?.into());
        Ok(())
    }

    fn open(&self) -> Result<Tracing, Box<dyn Error>> {
        let client = Client::open(library::load(&self.request)?, self.output.clone())?;
        client.ask_for_details();
        let described = devices::describe();
        self.output.lock().recorder.described_devices = described;
        let client = self.client.get_or_init(|| Arc::new(client));
        let tracing = Tracing::start(client.clone(), self.request.clone(), self.switch);
        self.is_open.store(tracing.is_open(), SeqCst);
        Ok(tracing)
    }

    /// Ends the tracing for good, or keeps it from starting.
    pub fn stop(&self) {
        self.close_window();
        if let Stage::Tracing(tracing) = &mut *lock(&self.stage) {
            tracing.stop_counters();
        }
    }

    fn close_window(&self) {
        match &mut *lock(&self.stage) {
            Stage::Tracing(tracing) => {
                tracing.close_window();
                tracing.flush();
            }
            stage => *stage = Stage::Refused,
        }
    }

    /// Stops, and completes the capture of a process that goes on. Nothing is written after that.
    pub fn seal(&self) {
        let Some(client) = self.client.get().filter(|_| !self.is_sealed()) else { return };
        self.close_window();
        dying::holds_within(TIME_TO_FINISH, || {
            client.flush();
            client.unfinished_operations() == 0
        });
        self.stop();
        let unfinished = client.unfinished_operations();
        client.flush();
        let _no_delivery = lock(&self.marked);
        let mut translator = self.output.lock();
        translator.explain_filter();
        translator.recorder.loss(CUT_SHORT, unfinished, false);
        translator.recorder.end(0);
        self.is_sealed.store(true, SeqCst);
        self.is_open.store(false, SeqCst);
    }

    pub fn is_sealed(&self) -> bool {
        self.is_sealed.load(SeqCst)
    }

    /// Opens or closes the window as the switch says. Gives false if another thread is at work here.
    pub fn try_follow_switch(&self) -> bool {
        match self.stage.try_lock().as_deref_mut() {
            Ok(Stage::Tracing(tracing)) => {
                tracing.follow_window();
                self.is_open.store(tracing.is_open(), SeqCst);
                true
            }
            other => !matches!(other, Err(TryLockError::WouldBlock)),
        }
    }

    /// Brings the file up to date. Gives the time at which the window next opens or closes.
    pub fn catch_up(&self, is_exiting: bool) -> u64 {
        if self.is_sealed() {
            return u64::MAX;
        }
        let Stage::Tracing(tracing) = &mut *lock(&self.stage) else { return u64::MAX };
        if is_exiting {
            tracing.stop_counters();
        } else {
            tracing.follow_window();
        }
        tracing.flush();
        if !self.output.flush() && !is_exiting {
            tracing.close_window();
        }
        self.is_open.store(tracing.is_open(), SeqCst);
        tracing.next_change()
    }

    pub fn is_open(&self) -> bool {
        self.is_open.load(SeqCst)
    }

    /// Whether it samples stalls, which may go on for a while after a pause.
    pub fn samples_stalls(&self) -> bool {
        self.request.stalls
    }

    /// Writes out what the program has waited for. It waits for no lock of the program's.
    pub fn deliver(&self) {
        let marked = lock(&self.marked);
        if let Some(client) = self.client.get()
            && !self.is_sealed()
            && marked.is_none_or(|time| time.elapsed() > TIME_TO_END)
        {
            client.deliver();
            self.output.flush();
        }
    }

    /// Keeps the agent and the library off the heap, or lets them back. Safe in a signal handler.
    pub fn avoid_heap(&self, is_avoided: bool) {
        pti_os::avoid_heap(is_avoided);
        // SAFETY: it takes no pointers.
        self.client.get().map(|client| unsafe { client.pti.ptixAvoidHeap(is_avoided.into()) });
    }

    /// Delivers, and marks the capture as ended by this signal, or for 0 by an exit. Nothing is
    /// written during `hold`.
    pub fn end_by_signal(&self, signal: u32, unfinished: Option<u64>, hold: impl FnOnce()) {
        let Some(client) = self.client.get() else { return };
        client.deliver();
        client.count_losses();
        let mut translator = self.output.lock();
        translator.explain_filter();
        let uncounted = if signal == 0 { UNCOUNTED_AT_EXIT } else { UNCOUNTED };
        translator.recorder.loss(uncounted, unfinished.is_none().into(), true);
        translator.recorder.loss(
            counters::UNREAD,
            (signal != 0 && counters::are_wanted(&self.request)).into(),
            true,
        );
        let unfinished = unfinished.unwrap_or(0);
        translator.recorder.write(Record::End(End { time: now(), unfinished, signal }));
        translator.recorder.flush();
        hold();
        drop(translator);
        *lock(&self.marked) = Some(Instant::now());
    }

    /// How many operations have been submitted and have no record yet.
    pub fn unfinished_operations(&self) -> u64 {
        self.client.get().map_or(0, |client| client.unfinished_operations())
    }

    /// Counts the work that was submitted after the process's other threads had been killed, and
    /// ends the capture again. It waits for no lock.
    pub fn count_work_in_shutdown(&self) {
        if let Some(client) = self.client.get()
            && client.lost(ptix_loss_reason::PTIX_LOSS_PROCESS_ENDED) > 0
            && !self.is_sealed()
            && !self.output.is_locked()
        {
            client.count_losses();
            let recorder = &mut self.output.lock().recorder;
            match recorder.last_end {
                Some(end) => recorder.end(end.unfinished),
                None => _ = recorder.flush(),
            }
        }
    }

    /// Marks the capture as complete up to here. Gives the number of unfinished operations.
    pub fn mark_end(&self) -> u64 {
        if self.is_sealed() {
            return 0;
        }
        let unfinished = self.unfinished_operations();
        *lock(&self.marked) = Some(Instant::now());
        let mut translator = self.output.lock();
        translator.explain_filter();
        translator.recorder.end(unfinished);
        unfinished
    }
}
