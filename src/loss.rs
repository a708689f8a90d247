//! Counts of the records that could not be delivered, by reason.

use crate::abi::ptix_loss_reason;
use std::ffi::CStr;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub use crate::abi::ptix_loss_reason::{
    PTIX_LOSS_BACKLOG as BACKLOG, PTIX_LOSS_BUILT_BEFORE_TRACING as BUILT_BEFORE_TRACING,
    PTIX_LOSS_DRIVER_ERROR as DRIVER_ERROR, PTIX_LOSS_INTERNAL_ERROR as INTERNAL_ERROR,
    PTIX_LOSS_LIST_SEEN_IN_PART as LIST_SEEN_IN_PART, PTIX_LOSS_NEVER_FINISHED as NEVER_FINISHED,
    PTIX_LOSS_NO_BUFFER as NO_BUFFER, PTIX_LOSS_ONECCL_NOT_CONNECTED as ONECCL_NOT_CONNECTED,
    PTIX_LOSS_ONECCL_RAN_FIRST as ONECCL_RAN_FIRST, PTIX_LOSS_OVERWRITTEN as OVERWRITTEN,
    PTIX_LOSS_PROCESS_ENDED as PROCESS_ENDED, PTIX_LOSS_TOO_MANY_IN_FLIGHT as TOO_MANY_IN_FLIGHT,
    PTIX_LOSS_TOO_MANY_RANGES as TOO_MANY_RANGES,
    PTIX_LOSS_UNSUPPORTED_OPERATION as UNSUPPORTED_OPERATION,
};

pub type Reason = ptix_loss_reason;

const REASONS: usize = PROCESS_ENDED as usize + 1;

/// One client's counts.
pub struct Losses {
    counts: [AtomicU64; REASONS],
    /// What [`Self::take_unreported`] has given of each.
    reported: [AtomicU64; REASONS],
    /// The sum at the last [`Self::have_grown`].
    last_sum: AtomicU64,
}

fn reasons() -> impl Iterator<Item = Reason> {
    (1..REASONS as u32).filter_map(|reason| reason.try_into().ok())
}

impl Losses {
    pub const fn new() -> Self {
        let (counts, reported) =
            ([const { AtomicU64::new(0) }; _], [const { AtomicU64::new(0) }; _]);
        Self { counts, reported, last_sum: AtomicU64::new(0) }
    }

    #[cold]
    pub fn count(&self, reason: Reason, records: usize) {
        if records > 0 && self.counts[reason as usize].fetch_add(records as u64, Relaxed) == 0 {
            log::warn!("records may be missing. {}", explain(reason).to_string_lossy());
        }
    }

    pub fn total(&self, reason: Reason) -> u64 {
        match reason {
            Reason::PTIX_LOSS_ALL => {
                reasons().filter(|it| it.is_certain()).map(|it| self.total(it)).sum()
            }
            one => self.counts[one as usize].load(Relaxed),
        }
    }

    /// Whether records were lost since this was last asked.
    pub fn have_grown(&self) -> bool {
        let sum = self.total(Reason::PTIX_LOSS_ALL);
        self.last_sum.swap(sum, Relaxed) != sum
    }

    /// How far each count has grown since this was last asked.
    pub fn take_unreported(&self) -> impl Iterator<Item = (Reason, u64)> {
        let growth = |reason| {
            let now = self.total(reason);
            (reason, now.saturating_sub(self.reported[reason as usize].fetch_max(now, Relaxed)))
        };
        reasons().map(growth).filter(|(_, count)| *count > 0)
    }

    pub fn clear(&self) {
        let all = self.counts.iter().chain(&self.reported).chain([&self.last_sum]);
        all.for_each(|count| count.store(0, Relaxed));
    }
}

pub fn explain(reason: Reason) -> &'static CStr {
    match reason {
        Reason::PTIX_LOSS_ALL | Reason::PTIX_LOSS_FORCE_UINT32 => c"Records were lost: ask for each reason's count.",
        NO_BUFFER => c"The request callback gave no usable buffer: return at least 192 bytes each time.",
        BACKLOG => c"256 MiB of records were waiting for a buffer callback: make the callbacks return sooner.",
        DRIVER_ERROR => c"A driver call needed for timing failed: PTILOG_LEVEL=warn shows which.",
        BUILT_BEFORE_TRACING => {
            c"A command list or graph that was built while tracing was off ran: enable the view before \
              building it, or set PTI_COLLECTION_MODE=0 and, without SYCL, call ptiViewSetCallbacks first."
        }
        OVERWRITTEN => {
            c"An operation's times were overwritten before they could be read: wait for a list, or a \
              graph on a copy engine, before running it again."
        }
        NEVER_FINISHED => {
            c"A list or context was destroyed while its operations were unfinished: wait for them first."
        }
        TOO_MANY_IN_FLIGHT => {
            c"Over a million operations were unfinished or held in regular lists on one device: wait more often."
        }
        UNSUPPORTED_OPERATION => {
            c"Level Zero cannot time the parts of a multiple-kernel launch, of a list or graph nested in another, of a graph \
              made with functions that were looked up by name before ptiViewSetCallbacks, or a command whose shared or mutable \
              event must stay on it or is taken by another tracer: submit the parts one by one, call that first, or use another event."
        }
        LIST_SEEN_IN_PART => {
            c"A command list that was open when tracing began ran, and anything appended to it before \
              then has no record: enable the view before creating it, or set PTI_COLLECTION_MODE=0."
        }
        ONECCL_RAN_FIRST => {
            c"oneCCL ran a collective before this library was loaded, and no longer reports its name or size: \
              load the library earlier, or start the program with INTEL_LIBITTNOTIFY64 set to the library's path."
        }
        ONECCL_NOT_CONNECTED => {
            c"A loaded oneCCL reports to another tool, or was initialised first and has no symbol table, so any \
              collectives have no record: start the program with INTEL_LIBITTNOTIFY64 set to this library's path."
        }
        TOO_MANY_RANGES => c"A range began while 4,096 were open on its thread: end each range that you begin.",
        PROCESS_ENDED => {
            c"Work was submitted or flushed after the system had ended the process's other threads, when nothing \
              is traced or collected: do both before the process ends, and not as a DLL is detached."
        }
        INTERNAL_ERROR => c"An internal error occurred: please report it with the output of PTILOG_LEVEL=debug.",
    }
}
