//! The cheapest client that reads every record: it reuses its buffers, and counts.

use harness::client::{Pti, code};
use parking_lot::Mutex;
use std::sync::OnceLock;

const BUFFER_BYTES: usize = 1 << 20;
const VIEW_KINDS: usize = 16;

static READER: OnceLock<Pti> = OnceLock::new();
static SPARE_BUFFERS: Mutex<Vec<usize>> = Mutex::new(Vec::new());
static COUNTS: Mutex<[u64; VIEW_KINDS]> = Mutex::new([0; VIEW_KINDS]);

pub fn count_from(pti: Pti) {
    READER.get_or_init(|| pti);
    assert_eq!(pti.set_callbacks(Some(request), Some(complete)), code::SUCCESS);
}

pub fn count(kind: u32) -> u64 {
    COUNTS.lock()[kind as usize]
}

pub fn forget() {
    COUNTS.lock().fill(0);
}

extern "C" fn request(buffer: *mut *mut u8, size: *mut usize) {
    let fresh = || vec![0_u64; BUFFER_BYTES / 8].leak().as_mut_ptr() as usize;
    let address = SPARE_BUFFERS.lock().pop().unwrap_or_else(fresh);
    // SAFETY: the library passes two valid outputs.
    unsafe { (*buffer, *size) = (address as *mut u8, BUFFER_BYTES) };
}

extern "C" fn complete(buffer: *mut u8, _size: usize, used: usize) {
    let mut counts = [0; VIEW_KINDS];
    READER.get().expect("`count_from` has run").for_each_record(buffer, used, |record| {
        // SAFETY: every record starts with its kind, and the buffer is aligned.
        counts[unsafe { *record.cast::<u32>() } as usize] += 1;
    });
    COUNTS.lock().iter_mut().zip(counts).for_each(|(total, count)| *total += count);
    SPARE_BUFFERS.lock().push(buffer as usize);
}
