//! Buffer callbacks that keep accounts: each buffer must come back once, with its own size.

use super::{Pti, Record, Records};
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

/// What the request callback hands over.
#[derive(Clone, Copy, Debug)]
pub enum Offer {
    Bytes(usize),
    /// A null pointer with this size.
    Null(usize),
}

/// One call of the completion callback.
#[derive(Clone, Debug)]
pub struct Delivery {
    pub address: usize,
    pub size: usize,
    pub used: usize,
    pub records: Vec<Record>,
    /// False if the request callback never handed this buffer over.
    pub was_offered: bool,
}

type Hook = Arc<dyn Fn() + Send + Sync>;

struct Accounts {
    offer: Offer,
    requests: usize,
    /// The buffers that the library holds, by address. `u64` gives the alignment.
    lent: BTreeMap<usize, (Vec<u64>, usize)>,
    deliveries: Vec<Delivery>,
    /// Records by view kind, if they are counted instead of kept.
    counts: Option<BTreeMap<u32, u64>>,
    on_request: Option<Hook>,
    on_delivery: Option<Hook>,
}

static READER: OnceLock<Pti> = OnceLock::new();
static ACCOUNTS: Mutex<Accounts> = Mutex::new(Accounts {
    offer: Offer::Bytes(1 << 16),
    requests: 0,
    lent: BTreeMap::new(),
    deliveries: Vec::new(),
    counts: None,
    on_request: None,
    on_delivery: None,
});

/// Installs the callbacks, and gives the result of `ptiViewSetCallbacks`.
pub fn install(pti: Pti) -> u32 {
    READER.get_or_init(|| pti);
    pti.set_callbacks(Some(request), Some(complete))
}

/// Answers all later requests in this way.
pub fn offer(offer: Offer) {
    ACCOUNTS.lock().offer = offer;
}

/// Runs `hook` at the start of each later request.
pub fn on_request(hook: impl Fn() + Send + Sync + 'static) {
    ACCOUNTS.lock().on_request = Some(Arc::new(hook));
}

/// Runs `hook` at the start of each later delivery.
pub fn on_delivery(hook: impl Fn() + Send + Sync + 'static) {
    ACCOUNTS.lock().on_delivery = Some(Arc::new(hook));
}

/// From now on, counts records and keeps none.
pub fn only_count() {
    ACCOUNTS.lock().counts = Some(BTreeMap::new());
}

/// How many records of this kind have come since [`only_count`].
pub fn count(kind: u32) -> u64 {
    ACCOUNTS.lock().counts.as_ref().and_then(|counts| counts.get(&kind).copied()).unwrap_or(0)
}

pub fn requests() -> usize {
    ACCOUNTS.lock().requests
}

/// How many buffers the library holds.
pub fn lent() -> usize {
    ACCOUNTS.lock().lent.len()
}

pub fn take_deliveries() -> Vec<Delivery> {
    std::mem::take(&mut ACCOUNTS.lock().deliveries)
}

pub fn take_records() -> Records {
    let deliveries = take_deliveries();
    let stranger = deliveries.iter().find(|delivery| !delivery.was_offered);
    assert!(stranger.is_none(), "a buffer came back that was not lent: {stranger:?}");
    Records(deliveries.into_iter().flat_map(|delivery| delivery.records).collect())
}

fn run_hook(select: fn(&Accounts) -> &Option<Hook>) {
    let hook = select(&ACCOUNTS.lock()).clone();
    if let Some(hook) = hook {
        hook();
    }
}

#[allow(clippy::not_unsafe_ptr_arg_deref)]
pub extern "C" fn request(buffer: *mut *mut u8, size: *mut usize) {
    run_hook(|accounts| &accounts.on_request);
    let mut accounts = ACCOUNTS.lock();
    accounts.requests += 1;
    let answer = match accounts.offer {
        Offer::Null(size) => (std::ptr::null_mut(), size),
        Offer::Bytes(size) => {
            // Real clients do not zero their buffers.
            let mut memory = vec![0xa5a5_a5a5_a5a5_a5a5; size.div_ceil(8).max(1)];
            let start = memory.as_mut_ptr().cast::<u8>();
            accounts.lent.insert(start as usize, (memory, size));
            (start, size)
        }
    };
    // SAFETY: the library passes two valid outputs.
    unsafe { (*buffer, *size) = answer };
}

pub extern "C" fn complete(buffer: *mut u8, size: usize, used: usize) {
    run_hook(|accounts| &accounts.on_delivery);
    let reader = READER.get().expect("`install` has run");
    let mut accounts = ACCOUNTS.lock();
    let memory = accounts.lent.remove(&(buffer as usize));
    assert!(used <= size && memory.as_ref().is_none_or(|lent| lent.1 == size), "wrong sizes");
    if let Some(counts) = &mut accounts.counts {
        return reader.for_each_record(buffer, used, |record| {
            // SAFETY: every record starts with its kind, and the buffer is aligned.
            *counts.entry(unsafe { *record.cast() }).or_default() += 1;
        });
    }
    let (mut records, is_old) = (Vec::new(), reader.is_old());
    reader.for_each_record(buffer, used, |record| {
        // SAFETY: the address comes from `ptiViewGetNextRecord`.
        records.push(unsafe { Record::read(record, is_old) })
    });
    let was_offered = memory.is_some() || buffer.is_null();
    let address = buffer as usize;
    accounts.deliveries.push(Delivery { address, size, used, records, was_offered });
}
