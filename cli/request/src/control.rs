//! The control file, through which `pti-trace pause`, `resume` and `stop` reach a run. Particular to
//! Linux.
//!
//! It is one page of memory that the launcher, its agents and those commands share. Only its owner
//! can open it. Each process of the run holds a lock on one byte, which shows that it is alive. Such
//! a lock lasts as long as the mapping, so an agent keeps no descriptor that the program could close.

use crate::Identity;
use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::ops::Deref;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::{mem, ptr};

/// The size of the shared part. The launcher's answer to a stop follows it, as text.
pub const PAGE_BYTES: usize = 4096;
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
        let (access, file) = (libc::PROT_READ | libc::PROT_WRITE, file.as_raw_fd());
        // SAFETY: the mapping is new.
        unsafe {
            let page = libc::mmap(ptr::null_mut(), PAGE_BYTES, access, libc::MAP_SHARED, file, 0);
            if page == libc::MAP_FAILED {
                return Err(io::Error::last_os_error());
            }
            libc::madvise(page, PAGE_BYTES, libc::MADV_DONTFORK);
            Ok(Self(page.cast()))
        }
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
        unsafe { libc::munmap(self.0.cast_mut().cast(), PAGE_BYTES) };
    }
}

/// How the names of this host's control files begin. Hosts cannot share memory.
pub fn prefix() -> String {
    format!("pti-trace.{}.", Identity::of_this_process().host.replace('/', "_"))
}

/// An open control file.
pub struct Control {
    pub file: File,
    page: Mapping,
}

impl Control {
    /// Sets up a new and empty file, with this process as the launcher.
    pub fn create(mut file: File) -> io::Result<Self> {
        file.write_all(&[0; PAGE_BYTES])?;
        lock(&file, libc::F_OFD_SETLK, LAUNCHERS_BYTE)?;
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
        let flags = libc::O_NOFOLLOW | libc::O_NONBLOCK;
        let file = File::options().read(true).write(true).custom_flags(flags).open(path)?;
        let found = file.metadata()?;
        // SAFETY: it takes no arguments.
        let is_own = found.uid() == unsafe { libc::geteuid() };
        if !(is_own && found.is_file() && found.len() >= PAGE_BYTES as u64) {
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
        self.is_locked(LAUNCHERS_BYTE)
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
                && self.is_locked(*index)
        };
        let seats = self.page.seats.iter().enumerate().filter(is_behind);
        seats.map(|(_, seat)| seat.pid.load(SeqCst)).collect()
    }

    /// Whether the launcher could write the results of a stop, once it has tried.
    pub fn answer(&self) -> Option<bool> {
        Some(self.page.answer.load(SeqCst)).filter(|&answer| answer != 0).map(|answer| answer == 1)
    }

    pub fn set_answer(&self, is_success: bool) {
        self.page.answer.store(if is_success { 1 } else { 2 }, SeqCst);
    }

    /// Takes a seat for this process, until the follower is dropped or the program ends.
    pub fn follow(self) -> Follower {
        let seat = (0..SEATS).find(|&index| lock(&self.file, libc::F_OFD_SETLK, index).is_ok());
        if let Some(seat) = seat.map(|index| &self.page.seats[index]) {
            seat.obeyed.store(0, SeqCst);
            seat.pid.store(std::process::id(), SeqCst);
        }
        Follower { page: self.page, seat }
    }

    fn is_locked(&self, byte: usize) -> bool {
        lock(&self.file, libc::F_OFD_GETLK, byte).is_ok_and(|kind| kind != libc::F_UNLCK)
    }
}

/// A traced process's end of the control file.
pub struct Follower {
    page: Mapping,
    seat: Option<usize>,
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

/// Takes or tests the lock of one byte, without waiting. A test gives the kind of lock that is there.
fn lock(file: &File, command: i32, byte: usize) -> io::Result<i32> {
    // SAFETY: the description is plain data, and writable.
    unsafe {
        let (l_type, l_start) = (libc::F_WRLCK as i16, byte as i64);
        let mut range = libc::flock { l_type, l_start, l_len: 1, ..mem::zeroed() };
        match libc::fcntl(file.as_raw_fd(), command, &raw mut range) {
            0 => Ok(range.l_type.into()),
            _ => Err(io::Error::last_os_error()),
        }
    }
}
