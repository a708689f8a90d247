//! The control file, through which `pti-trace pause`, `resume` and `stop` reach a run.
//!
//! It begins with one page of memory that the launcher, its agents and those commands share. Only
//! its owner can open it. Each process of the run holds a lock on one byte, which shows that it is
//! alive. Two texts follow the page, with a zero between them: the launcher's command line, and its
//! answer to a stop.

use crate::system::{self, KeptLocks};
use std::env;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::ops::Deref;
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

/// The size of the shared part.
const PAGE_BYTES: usize = 4096;
pub const SUFFIX: &str = ".control";

/// The byte that the launcher locks. Those of the seats come before it.
const LAUNCHERS_BYTE: usize = SEATS;
/// Further processes follow the orders too, but nobody waits for them.
const SEATS: usize = 500;

/// What a run is told to do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Resume = 1,
    Pause = 2,
    /// No other can follow it.
    Stop = 3,
}

/// An action with its serial number, so that a later order is greater.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub struct Order(pub u32);

impl Order {
    /// None before the first order.
    pub fn action(self) -> Option<Action> {
        [None, Some(Action::Resume), Some(Action::Pause), Some(Action::Stop)][self.0 as usize % 4]
    }
}

#[repr(C)]
struct Page {
    launcher: AtomicU32,
    order: AtomicU32,
    /// 0 until the launcher has answered a stop, and then 1 for success and 2 for failure.
    answer: AtomicU32,
    seats: [Seat; SEATS],
}

/// The place of one traced process.
#[repr(C)]
struct Seat {
    pid: AtomicU32,
    /// The last order that has taken effect in it.
    obeyed: AtomicU32,
}

const _: () = assert!(size_of::<Page>() <= PAGE_BYTES);

/// The page in this process. A forked child does not have it.
struct Mapping(*const Page);

// SAFETY: the page holds only atomics.
unsafe impl Send for Mapping {}
// SAFETY: as above.
unsafe impl Sync for Mapping {}

impl Mapping {
    fn new(file: &File) -> io::Result<Self> {
        Ok(Self(system::map(file, PAGE_BYTES)?.cast()))
    }
}

impl Deref for Mapping {
    type Target = Page;

    fn deref(&self) -> &Page {
        // SAFETY: it is mapped, the file is never made shorter, and any bytes are a valid page.
        unsafe { &*self.0 }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: nothing borrows it any more.
        unsafe { system::unmap(self.0.cast_mut().cast(), PAGE_BYTES) };
    }
}

/// How the names of this host's control files begin. Hosts cannot share memory.
pub fn prefix() -> String {
    format!("pti-trace.{}.", system::host_name().replace('/', "_"))
}

/// An open control file.
pub struct Control {
    file: File,
    page: Mapping,
}

impl Control {
    /// Sets up a new and empty file, with this process as the launcher.
    pub fn create(mut file: File) -> io::Result<Self> {
        file.write_all(&[0; PAGE_BYTES])?;
        let words = Vec::from_iter(env::args_os().map(|word| word.display().to_string()));
        file.write_all((words.join(" ") + "\0").as_bytes())?;
        system::lock_byte(&file, LAUNCHERS_BYTE)?;
        let page = Mapping::new(&file)?;
        page.launcher.store(std::process::id(), SeqCst);
        Ok(Self { file, page })
    }

    /// Opens a control file of this user's, on this host.
    pub fn open(path: &Path) -> io::Result<Self> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if !(name.starts_with(&prefix()) && name.ends_with(SUFFIX)) {
            return Err(ErrorKind::NotFound.into());
        }
        let file = system::open_own(path)?;
        let found = file.metadata()?;
        if !(found.is_file() && found.len() >= PAGE_BYTES as u64) {
            return Err(ErrorKind::PermissionDenied.into());
        }
        Ok(Self { page: Mapping::new(&file)?, file })
    }

    /// The launcher's process id. It is 0 while the file is being set up.
    pub fn launcher(&self) -> u32 {
        self.page.launcher.load(SeqCst)
    }

    /// Whether the launcher, which must be another process, is still there.
    pub fn is_running(&self) -> bool {
        system::is_byte_locked(&self.file, LAUNCHERS_BYTE)
    }

    pub fn order(&self) -> Order {
        Order(self.page.order.load(SeqCst))
    }

    /// Gives an order, unless the run has been stopped.
    pub fn give(&self, action: Action) -> Option<Order> {
        let after = |last: u32| (last | 3) + 1 + action as u32;
        let next = |last| (Order(last).action() != Some(Action::Stop)).then(|| after(last));
        self.page.order.fetch_update(SeqCst, SeqCst, next).ok().map(after).map(Order)
    }

    /// The processes in which this order has yet to take effect.
    pub fn behind(&self, order: Order) -> Vec<u32> {
        let is_behind = |(index, seat): &(usize, &Seat)| {
            seat.pid.load(SeqCst) != 0
                && Order(seat.obeyed.load(SeqCst)) < order
                && system::is_byte_locked(&self.file, *index)
        };
        let seats = self.page.seats.iter().enumerate().filter(is_behind);
        seats.map(|(_, seat)| seat.pid.load(SeqCst)).collect()
    }

    /// The launcher's command line.
    pub fn command_line(&self) -> io::Result<String> {
        self.text(0)
    }

    /// Whether the launcher could write the results of a stop, once it has tried.
    pub fn answer(&self) -> Option<bool> {
        Some(self.page.answer.load(SeqCst)).filter(|&answer| answer != 0).map(|answer| answer == 1)
    }

    /// What the launcher says of those results.
    pub fn answer_text(&self) -> io::Result<String> {
        self.text(1)
    }

    /// Answers a stop. Only the launcher may, and only once.
    pub fn set_answer(&self, is_success: bool, text: &str) {
        let _ = (&self.file).write_all(text.as_bytes());
        self.page.answer.store(if is_success { 1 } else { 2 }, SeqCst);
    }

    fn text(&self, index: usize) -> io::Result<String> {
        let (mut file, mut texts) = (&self.file, String::new());
        file.seek(SeekFrom::Start(PAGE_BYTES as u64))?;
        file.read_to_string(&mut texts)?;
        Ok(texts.split('\0').nth(index).unwrap_or_default().into())
    }

    /// Takes a seat for this process, until the follower is dropped or the program ends.
    pub fn follow(self) -> Follower {
        let seat = (0..SEATS).find(|&index| system::lock_byte(&self.file, index).is_ok());
        if let Some(seat) = seat.map(|index| &self.page.seats[index]) {
            seat.obeyed.store(0, SeqCst);
            seat.pid.store(std::process::id(), SeqCst);
        }
        Follower { page: self.page, seat, _locks: KeptLocks::of(self.file) }
    }
}

/// A traced process's end of the control file.
pub struct Follower {
    page: Mapping,
    seat: Option<usize>,
    _locks: KeptLocks,
}

impl Follower {
    pub fn order(&self) -> Order {
        Order(self.page.order.load(SeqCst))
    }

    /// Tells the commands that this order has taken effect here.
    pub fn confirm(&self, order: Order) {
        self.seat.inspect(|&index| self.page.seats[index].obeyed.store(order.0, SeqCst));
    }
}
