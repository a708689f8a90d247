//! A subscriber that keeps what it hears, read by the byte offsets of PTI 1.2.0.

use crate::prelude::*;
use std::ffi::{CStr, c_char};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Mutex, OnceLock};

pub const CONTEXT_CREATED: u32 = 1;
pub const MODULE_LOADED: u32 = 2;
pub const MODULE_UNLOADED: u32 = 3;
pub const APPENDED: u32 = 4;
pub const DISPATCHED: u32 = 5;
pub const COMPLETED: u32 = 6;
pub const HOST_WAIT: u32 = 7;
pub const KERNEL_CREATED: u32 = 8;
pub const KERNEL_DESTROYED: u32 = 9;
pub const API: u32 = 1023;
pub const THREADS: u32 = 1024;
pub const EVENT: u32 = 1025;
pub const ENTER: u32 = 1;
pub const EXIT: u32 = 2;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Heard {
    /// Counts the callbacks of all subscribers.
    pub turn: usize,
    pub thread: u32,
    pub domain: u32,
    pub phase: u32,
    pub api: &'static str,
    pub context: usize,
    pub device: usize,
    pub result: u32,
    pub correlation: u32,
    /// What the instance slot held. Each callback leaves its turn there.
    pub slot: usize,
    pub list_kind: u32,
    pub list: usize,
    pub queue: usize,
    /// Kind, id and name.
    pub operations: Vec<(u32, u64, String)>,
    pub kernel_number: u64,
    pub kernel: usize,
    pub module: usize,
    pub detail: u32,
    pub text: Option<String>,
}

impl Heard {
    pub fn names(&self) -> Vec<&str> {
        self.operations.iter().map(|(_, _, name)| name.as_str()).collect()
    }
}

type Reaction = Box<dyn Fn(&Subscriber, &Heard) + Send + Sync>;
type Callback = extern "C" fn(u32, u32, u32, usize, *const u8, &Subscriber, &mut usize);

pub struct Subscriber {
    pub pti: Pti,
    handle: AtomicUsize,
    heard: Mutex<Vec<Heard>>,
    reaction: OnceLock<Reaction>,
}

macro_rules! call {
    ($pti:expr, $export:literal($($argument:expr => $type:ty),*)) => {{
        // SAFETY: the signature is the header's.
        let function: extern "C" fn($($type),*) -> u32 = unsafe { $pti.export($export) };
        function($($argument),*)
    }};
}

impl Subscriber {
    pub fn try_new(pti: &Pti, has_output: bool, has_callback: bool) -> Result<&'static Self, u32> {
        let this = Self {
            pti: *pti,
            handle: 0.into(),
            heard: Mutex::default(),
            reaction: OnceLock::new(),
        };
        let this: &Self = Box::leak(Box::new(this));
        let (output, callback) =
            (has_output.then_some(&this.handle), has_callback.then_some(hear as Callback));
        match call!(pti, "ptiCallbackSubscribe"(output => Option<&AtomicUsize>, callback => Option<Callback>, this => &Self))
        {
            code::SUCCESS => Ok(this),
            refusal => Err(refusal),
        }
    }

    pub fn new(pti: &Pti) -> &'static Self {
        Self::try_new(pti, true, true).expect("ptiCallbackSubscribe")
    }

    pub fn hearing(&self, domains: &[u32]) -> &Self {
        domains.iter().for_each(|domain| assert_eq!(self.enable(*domain, 1, 1), code::SUCCESS));
        self
    }

    pub fn reacting(&self, reaction: impl Fn(&Self, &Heard) + Send + Sync + 'static) -> &Self {
        assert!(self.reaction.set(Box::new(reaction)).is_ok());
        self
    }

    pub fn enable(&self, domain: u32, enter: u32, exit: u32) -> u32 {
        call!(self.pti, "ptiCallbackEnableDomain"(self.handle.load(SeqCst) => usize, domain => u32, enter => u32, exit => u32))
    }

    pub fn disable(&self, domain: u32) -> u32 {
        call!(self.pti, "ptiCallbackDisableDomain"(self.handle.load(SeqCst) => usize, domain => u32))
    }

    pub fn disable_all(&self) -> u32 {
        call!(self.pti, "ptiCallbackDisableAllDomains"(self.handle.load(SeqCst) => usize))
    }

    pub fn unsubscribe(&self) -> u32 {
        call!(self.pti, "ptiCallbackUnsubscribe"(self.handle.load(SeqCst) => usize))
    }

    pub fn count(&self) -> usize {
        self.heard.lock().unwrap().len()
    }

    pub fn take(&self) -> Vec<Heard> {
        std::mem::take(&mut self.heard.lock().unwrap())
    }
}

fn at<T>(data: *const u8, offset: usize) -> T {
    // SAFETY: the callers pass the offsets and types of the domain's struct.
    unsafe { data.add(offset).cast::<T>().read() }
}

fn text(data: *const u8, offset: usize) -> Option<String> {
    let text: *const c_char = at(data, offset);
    // SAFETY: the field is null or a C string.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into())
}

extern "C" fn hear(
    domain: u32,
    group: u32,
    api: u32,
    context: usize,
    data: *const u8,
    this: &Subscriber,
    slot: &mut usize,
) {
    static TURNS: AtomicUsize = AtomicUsize::new(1);
    assert_eq!((at::<u32>(data, 0), group), (domain, group::LEVEL_ZERO));
    let (turn, api) = (TURNS.fetch_add(1, SeqCst), this.pti.api_name(group, api).unwrap_or(""));
    let slot = std::mem::replace(slot, turn);
    let common =
        Heard { turn, thread: host::thread_id(), domain, api, context, slot, ..Heard::default() };
    let heard = match domain {
        THREADS | EVENT => {
            Heard { phase: at(data, 4), detail: at(data, 8), text: text(data, 16), ..common }
        }
        MODULE_LOADED | MODULE_UNLOADED | KERNEL_CREATED | KERNEL_DESTROYED => Heard {
            phase: at(data, 4),
            result: at(data, 8),
            correlation: at(data, 12),
            kernel_number: at(data, 16),
            kernel: at(data, 24),
            device: at(data, 32),
            module: at(data, 40),
            text: text(data, 48),
            ..common
        },
        _ => Heard {
            list_kind: at(data, 4),
            list: at(data, 8),
            queue: at(data, 16),
            device: at(data, 24),
            phase: at(data, 32),
            result: at(data, 36),
            correlation: at(data, 40),
            operations: (0..at::<u32>(data, 44) as usize)
                .map(|index| at::<*const u8>(data, 48).wrapping_add(32 * index))
                .map(|details| (at(details, 0), at(details, 8), text(details, 24).expect("a name")))
                .collect(),
            ..common
        },
    };
    this.heard.lock().unwrap().push(heard.clone());
    if let Some(reaction) = this.reaction.get() {
        reaction(this, &heard);
    }
}
