//! The cheapest client that reads every record: it reuses its buffers, counts, and checks
//! each kernel's length.

use crate::workloads::KERNEL_NS;
use harness::client::{Pti, code, view};
use parking_lot::Mutex;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const BUFFER_BYTES: usize = 1 << 20;
const VIEW_KINDS: usize = 16;
/// The offset of a kernel's start time, which its end time follows.
const KERNEL_TIMES: usize = 104;
/// Half the length of a stall on the emulated GPU, so a time that encloses one is found.
const TOLERANCE_NS: u64 = 1_000;

static READER: OnceLock<Pti> = OnceLock::new();
static SPARE_BUFFERS: Mutex<Vec<usize>> = Mutex::new(Vec::new());
static COUNTS: Mutex<[u64; VIEW_KINDS]> = Mutex::new([0; VIEW_KINDS]);
static MISTIMED: AtomicU64 = AtomicU64::new(0);

pub fn count_from(pti: Pti) {
    READER.get_or_init(|| pti);
    assert_eq!(pti.set_callbacks(Some(request), Some(complete)), code::SUCCESS);
}

pub fn count(kind: u32) -> u64 {
    COUNTS.lock()[kind as usize]
}

/// The kernels whose length is not the one that they have on the emulated GPU.
pub fn mistimed() -> u64 {
    MISTIMED.load(Relaxed)
}

pub fn forget() {
    MISTIMED.store(0, Relaxed);
    COUNTS.lock().fill(0);
}

extern "C" fn request(buffer: *mut *mut u8, size: *mut usize) {
    let fresh = || vec![0_u64; BUFFER_BYTES / 8].leak().as_mut_ptr() as usize;
    let address = SPARE_BUFFERS.lock().pop().unwrap_or_else(fresh);
    // SAFETY: the library passes two valid outputs.
    unsafe { (*buffer, *size) = (address as *mut u8, BUFFER_BYTES) };
}

extern "C" fn complete(buffer: *mut u8, _size: usize, used: usize) {
    let (mut counts, mut mistimed) = ([0; VIEW_KINDS], 0);
    READER.get().expect("`count_from` has run").for_each_record(buffer, used, |record| {
        // SAFETY: every record starts with its kind, and the buffer is aligned.
        let kind = unsafe { *record.cast::<u32>() };
        counts[kind as usize] += 1;
        if kind == view::KERNEL {
            // SAFETY: a kernel's record has these fields.
            let [start, end] = unsafe { *record.add(KERNEL_TIMES).cast::<[u64; 2]>() };
            mistimed += u64::from(end.wrapping_sub(start).abs_diff(KERNEL_NS) > TOLERANCE_NS);
        }
    });
    MISTIMED.fetch_add(mistimed, Relaxed);
    COUNTS.lock().iter_mut().zip(counts).for_each(|(total, count)| *total += count);
    SPARE_BUFFERS.lock().push(buffer as usize);
}
