//! A client of the View API that keeps every record in memory.

use crate::child_check;
use anyhow::{Context, Result};
use pti_abi::{pti_result::PTI_SUCCESS, pti_view_kind::*, *};
use std::sync::{Mutex, OnceLock};
use std::{fmt, mem, ptr};

/// The size of a buffer. It is small, so that a long check fills many.
const BUFFER_WORDS: usize = 8192;

static PTI: OnceLock<Pti> = OnceLock::new();
static RECORDS: Mutex<Option<Records>> = Mutex::new(None);

#[derive(Clone, Debug, PartialEq)]
pub enum What {
    Kernel(String),
    /// A copy, whose direction is a `pti_view_memcpy_type`.
    Copy {
        direction: u32,
        bytes: u64,
    },
    PeerCopy {
        bytes: u64,
    },
    Fill {
        value: u64,
        bytes: u64,
    },
}

impl fmt::Display for What {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Kernel(name) => write!(formatter, "the kernel {name}"),
            Self::Copy { direction, bytes } => {
                let place = |index| ["heap", "host", "device", "shared"][index as usize % 4];
                let (from, to) = (place(direction / 4), place(direction % 4));
                write!(formatter, "a copy of {bytes} bytes from {from} to {to} memory")
            }
            Self::PeerCopy { bytes } => write!(formatter, "a copy of {bytes} bytes to a peer"),
            Self::Fill { value, bytes } => {
                write!(formatter, "a fill of {bytes} bytes with {value:#x}")
            }
        }
    }
}

/// Where an operation ran.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Site {
    pub context: usize,
    pub queue: usize,
    pub uuid: [u8; 16],
    /// Its group, and its place there.
    pub engine: (u32, u32),
}

/// The record of a kernel, a copy or a fill.
#[derive(Clone)]
pub struct Operation {
    pub what: What,
    pub site: Site,
    pub id: u64,
    pub correlation: u32,
    pub thread: u32,
    pub append: u64,
    pub submit: u64,
    pub start: u64,
    pub end: u64,
    /// How many calls had been delivered before it.
    pub calls_before: usize,
}

pub struct Call {
    pub name: String,
    pub correlation: u32,
    pub thread: u32,
    pub start: u64,
    pub end: u64,
    /// Its external id, from a record that came before it.
    pub external_id: Option<u64>,
}

pub struct Synchronization {
    /// A `pti_view_synchronization_type`.
    pub kind: u32,
    pub start: u64,
    pub end: u64,
}

/// The records, in the order of their delivery.
#[derive(Default)]
pub struct Records {
    pub operations: Vec<Operation>,
    pub calls: Vec<Call>,
    pub synchronizations: Vec<Synchronization>,
    pub geometry: Vec<ptix_view_record_launch_geometry>,
    external: Option<pti_view_record_external_correlation>,
}

#[derive(Clone, Copy)]
pub struct Client(pub &'static Pti);

impl Client {
    /// Loads the library and gives it the callbacks, the first time.
    pub fn start() -> Result<Self> {
        if let Some(pti) = PTI.get() {
            return Ok(Self(pti));
        }
        let opened = child_check::open_library()?;
        let pti = PTI.get_or_init(|| opened);
        child_check::doing("starting the library");
        // SAFETY: the callbacks agree on how a buffer is allocated.
        pti.check(unsafe { pti.ptiViewSetCallbacks(Some(provide), Some(consume)) })?;
        Ok(Self(pti))
    }

    /// Whether tracing can begin after the program has made its objects.
    pub fn can_start_late(self) -> bool {
        // SAFETY: takes no arguments.
        unsafe { self.0.ptiViewGPULocalAvailable() == PTI_SUCCESS }
    }

    pub fn switch(self, views: &[pti_view_kind], on: bool) -> Result<()> {
        child_check::doing(if on { "enabling the views" } else { "disabling the views" });
        for &view in views {
            let view = view as u32;
            // SAFETY: they take no pointers.
            self.0.check(unsafe {
                if on { self.0.ptiViewEnable(view) } else { self.0.ptiViewDisable(view) }
            })?;
        }
        Ok(())
    }

    pub fn enable_geometry(self) -> Result<()> {
        // SAFETY: takes no pointers.
        Ok(self.0.check(unsafe { self.0.ptixViewEnableLaunchGeometry(1) })?)
    }

    pub fn now(self) -> u64 {
        // SAFETY: takes no arguments.
        unsafe { self.0.ptiViewGetTimestamp() }
    }

    pub fn push_external_id(self, id: u64) -> Result<()> {
        let kind = pti_view_external_kind::PTI_VIEW_EXTERNAL_KIND_CUSTOM_0 as u32;
        // SAFETY: takes no pointers.
        Ok(self.0.check(unsafe { self.0.ptiViewPushExternalCorrelationId(kind, id) })?)
    }

    /// Flushes, and tells how many operations there are to take.
    pub fn flush(self) -> Result<usize> {
        child_check::doing("flushing");
        // SAFETY: takes no arguments.
        self.0.check(unsafe { self.0.ptiFlushAllViews() }).context("the flush failed")?;
        Ok(with_records(|records| records.operations.len()))
    }

    pub fn take(self) -> Result<Records> {
        self.flush()?;
        Ok(with_records(mem::take))
    }

    /// Each reason for which records were lost, with their number and the library's explanation.
    pub fn losses(self) -> Result<Vec<(ptix_loss_reason, u64, String)>> {
        let mut losses = Vec::new();
        for reason in (1..).map_while(|raw| ptix_loss_reason::try_from(raw).ok()) {
            let mut count = 0;
            // SAFETY: the count outlives the call, and the string is static.
            let explanation = unsafe {
                self.0.check(self.0.ptixViewGetLostRecords(reason as u32, &mut count))?;
                text(self.0.ptixLossReasonToString(reason as u32))
            };
            if count > 0 {
                losses.push((reason, count, explanation.into_owned()));
            }
        }
        Ok(losses)
    }
}

fn with_records<T>(work: impl FnOnce(&mut Records) -> T) -> T {
    work(RECORDS.lock().expect("no holder panics").get_or_insert_default())
}

type Buffer = [u64; BUFFER_WORDS];

unsafe extern "C" fn provide(buffer: *mut *mut u8, size: *mut usize) {
    let new: *mut Buffer = Box::into_raw(Box::new([0; BUFFER_WORDS]));
    // SAFETY: the library passes places to write to.
    unsafe { (*buffer, *size) = (new.cast(), size_of::<Buffer>()) };
}

unsafe extern "C" fn consume(buffer: *mut u8, _: usize, used: usize) {
    let pti = PTI.get().expect("it is set before the callbacks");
    let mut record = ptr::null_mut();
    // SAFETY: the buffer is one from `provide`, which comes back once, with whole records.
    with_records(|records| unsafe {
        while pti.ptiViewGetNextRecord(buffer, used, &mut record) == PTI_SUCCESS {
            records.add(pti, record);
        }
        drop(Box::from_raw(buffer.cast::<Buffer>()));
    });
}

impl Records {
    /// # Safety
    /// `base` must begin a record of the kind that it states.
    unsafe fn add(&mut self, pti: &Pti, base: *const pti_view_record_base) {
        macro_rules! operation {
            ($record:ident, $id:ident, $uuid:ident, $what:expr) => {
                self.operations.push(Operation {
                    what: $what,
                    site: Site {
                        context: $record._context_handle as usize,
                        queue: $record._queue_handle as usize,
                        uuid: $record.$uuid,
                        engine: ($record._engine_ordinal, $record._engine_index),
                    },
                    id: $record.$id,
                    correlation: $record._correlation_id,
                    thread: $record._thread_id,
                    append: $record._append_timestamp,
                    submit: $record._submit_timestamp,
                    start: $record._start_timestamp,
                    end: $record._end_timestamp,
                    calls_before: self.calls.len(),
                })
            };
        }
        // SAFETY: each record is read as the struct of its kind, and its strings are the library's.
        unsafe {
            match pti_view_kind::try_from((*base)._view_kind) {
                Ok(PTI_VIEW_DEVICE_GPU_KERNEL) => {
                    let kernel = &*base.cast::<pti_view_record_kernel_v2>();
                    let what = What::Kernel(text(kernel._name).into());
                    operation!(kernel, _kernel_id, _device_uuid, what);
                }
                Ok(PTI_VIEW_DEVICE_GPU_MEM_COPY) => {
                    let copy = &*base.cast::<pti_view_record_memory_copy_v2>();
                    let what = What::Copy { direction: copy._memcpy_type, bytes: copy._bytes };
                    operation!(copy, _mem_op_id, _device_uuid, what);
                }
                Ok(PTI_VIEW_DEVICE_GPU_MEM_COPY_P2P) => {
                    let copy = &*base.cast::<pti_view_record_memory_copy_p2p_v2>();
                    operation!(copy, _mem_op_id, _src_uuid, What::PeerCopy { bytes: copy._bytes });
                }
                Ok(PTI_VIEW_DEVICE_GPU_MEM_FILL) => {
                    let fill = &*base.cast::<pti_view_record_memory_fill_v2>();
                    let what = What::Fill { value: fill._value_for_set, bytes: fill._bytes };
                    operation!(fill, _mem_op_id, _device_uuid, what);
                }
                Ok(PTI_VIEW_EXTERNAL_CORRELATION) => self.external = Some(*base.cast()),
                Ok(PTI_VIEW_DRIVER_API) => {
                    let call = &*base.cast::<pti_view_record_api>();
                    let mut name = ptr::null();
                    pti.ptiViewGetApiIdName(call._api_group, call._api_id, &mut name);
                    let external = self.external.take();
                    let own = external.filter(|ids| ids._correlation_id == call._correlation_id);
                    self.calls.push(Call {
                        name: text(name).into(),
                        correlation: call._correlation_id,
                        thread: call._thread_id,
                        start: call._start_timestamp,
                        end: call._end_timestamp,
                        external_id: own.map(|ids| ids._external_id),
                    });
                }
                Ok(PTI_VIEW_DEVICE_SYNCHRONIZATION) => {
                    let wait = &*base.cast::<pti_view_record_synchronization>();
                    let (start, end) = (wait._start_timestamp, wait._end_timestamp);
                    let kind = wait._synch_type;
                    self.synchronizations.push(Synchronization { kind, start, end });
                }
                Err(()) if (*base)._view_kind == PTIX_VIEW_LAUNCH_GEOMETRY => {
                    self.geometry.push(*base.cast());
                }
                _ => {}
            }
        }
    }
}
