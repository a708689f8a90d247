//! A client that is opened with `ptixClientOpen`. Its buffers must each come back to it once.

use super::{Pti, Record, Records, code};
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::ptr::null_mut;
use std::sync::Arc;

/// `ptix_client_desc`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Description {
    pub size: u32,
    pub layout: u32,
    pub request: Option<extern "C" fn(&mut *mut u8, &mut usize, &Account)>,
    pub complete: Option<extern "C" fn(*mut u8, usize, usize, &Account)>,
    pub timestamp: Option<extern "C" fn(&Account) -> u64>,
    pub user_data: &'static Account,
}

/// How a client is to behave.
#[derive(Clone)]
pub struct Habits {
    pub buffer_size: usize,
    pub has_old_layout: bool,
    /// How far its clock is ahead of that of the ground truth.
    pub clock_offset: u64,
    /// It runs at the start of each delivery.
    pub on_delivery: Option<Arc<dyn Fn() + Send + Sync>>,
    /// Records are counted and not kept.
    pub only_counts: bool,
}

impl Default for Habits {
    fn default() -> Self {
        let (has_old_layout, clock_offset, on_delivery, only_counts) = Default::default();
        Self { buffer_size: 1 << 16, has_old_layout, clock_offset, on_delivery, only_counts }
    }
}

/// What its callbacks share.
pub struct Account {
    pti: Pti,
    habits: Habits,
    lent: Mutex<BTreeMap<usize, Vec<u64>>>,
    records: Mutex<(Vec<Record>, u64)>,
}

#[derive(Clone, Copy)]
pub struct Client {
    pub handle: usize,
    account: &'static Account,
}

extern "C" fn request(buffer: &mut *mut u8, size: &mut usize, account: &Account) {
    let mut memory = vec![u64::MAX; account.habits.buffer_size.div_ceil(8)];
    (*buffer, *size) = (memory.as_mut_ptr().cast(), account.habits.buffer_size);
    account.lent.lock().insert(buffer.addr(), memory);
}

extern "C" fn complete(buffer: *mut u8, _: usize, used: usize, account: &Account) {
    let Habits { has_old_layout, on_delivery, only_counts, .. } = &account.habits;
    on_delivery.iter().for_each(|hook| hook());
    let _memory = account.lent.lock().remove(&buffer.addr()).expect("it lent the buffer");
    // SAFETY: the signature is the header's.
    let next: extern "C" fn(u32, *mut u8, usize, &mut *mut u8) -> u32 =
        unsafe { account.pti.export("ptixViewGetNextRecord") };
    let (mut record, (records, count)) = (null_mut(), &mut *account.records.lock());
    while next((*has_old_layout).into(), buffer, used, &mut record) == code::SUCCESS {
        *count += 1;
        // SAFETY: the address comes from `ptixViewGetNextRecord`.
        records.extend((!only_counts).then(|| unsafe { Record::read(record, *has_old_layout) }));
    }
}

extern "C" fn timestamp(account: &Account) -> u64 {
    crate::host::raw_clock() + account.habits.clock_offset
}

impl Description {
    pub fn new(pti: Pti, habits: Habits) -> Self {
        let (layout, (lent, records)) = (habits.has_old_layout.into(), Default::default());
        Self {
            size: size_of::<Self>() as u32,
            layout,
            request: Some(request),
            complete: Some(complete),
            timestamp: Some(timestamp),
            user_data: Box::leak(Box::new(Account { pti, habits, lent, records })),
        }
    }

    /// The client, or the code of the refusal.
    pub fn open(self) -> Result<Client, u32> {
        let (mut handle, account) = (0, self.user_data);
        match account.pti.client_open(Some(&self), Some(&mut handle)) {
            code::SUCCESS => Ok(Client { handle, account }),
            refusal => Err(refusal),
        }
    }
}

impl Client {
    #[track_caller]
    pub fn open(pti: Pti, views: &[u32], habits: Habits) -> Self {
        let client = Description::new(pti, habits).open().expect("ptixClientOpen");
        views.iter().for_each(|&view| client.switch(view, true));
        client
    }

    #[track_caller]
    pub fn switch(self, view: u32, on: bool) {
        assert_eq!(
            self.account.pti.client_enable_view(self.handle, on.into(), view),
            code::SUCCESS
        );
    }

    /// The records that have been delivered since the last call, without a flush.
    pub fn delivered(self) -> Records {
        Records(std::mem::take(&mut self.account.records.lock().0))
    }

    /// How many records have been delivered in all.
    pub fn count(self) -> u64 {
        self.account.records.lock().1
    }

    /// Flushes, and takes the records delivered since the last call.
    #[track_caller]
    pub fn take(self) -> Records {
        assert_eq!(self.account.pti.client_flush(self.handle), code::SUCCESS);
        self.delivered()
    }

    /// Closes it, and takes its last records.
    #[track_caller]
    pub fn close(self) -> Records {
        assert_eq!(self.account.pti.client_close(self.handle), code::SUCCESS);
        assert_eq!(self.account.lent.lock().len(), 0, "buffers are still out");
        self.delivered()
    }

    pub fn lost(self, reason: u32) -> u64 {
        let mut count = u64::MAX;
        let result = self.account.pti.client_lost_records(self.handle, reason, Some(&mut count));
        assert_eq!(result, code::SUCCESS);
        count
    }

    pub fn unfinished(self) -> u64 {
        let mut count = u64::MAX;
        assert_eq!(
            self.account.pti.client_unfinished(self.handle, Some(&mut count)),
            code::SUCCESS
        );
        count
    }
}
