//! A client of either PTI library, opened at run time. It states the ABI's numbers and layouts for
//! itself, so that a mistake in the library's own types cannot cancel out.

pub mod additions;
pub mod buffers;
pub mod own;
mod record;

pub use record::*;

use crate::host;
use libloading::Library;
use std::ffi::{CStr, OsStr, c_char};
use std::ptr::{null, null_mut};

/// Values of `pti_result`.
pub mod code {
    pub const SUCCESS: u32 = 0;
    pub const END_OF_BUFFER: u32 = 1;
    pub const NOT_IMPLEMENTED: u32 = 2;
    pub const BAD_ARGUMENT: u32 = 3;
    pub const NO_CALLBACKS: u32 = 4;
    pub const BAD_TIMESTAMP: u32 = 6;
    pub const DRIVER: u32 = 50;
    pub const NO_TRACING: u32 = 51;
    pub const NO_LOCAL_PROFILING: u32 = 52;
}

/// Values of `pti_view_kind`.
pub mod view {
    pub const KERNEL: u32 = 1;
    pub const DRIVER_API: u32 = 3;
    pub const OVERHEAD: u32 = 5;
    pub const RUNTIME_API: u32 = 6;
    pub const EXTERNAL: u32 = 7;
    pub const COPY: u32 = 8;
    pub const FILL: u32 = 9;
    pub const PEER_COPY: u32 = 10;
    pub const SYNCHRONIZATION: u32 = 11;
    pub const COMMUNICATION: u32 = 12;
    pub const LAUNCH_GEOMETRY: u32 = 0x10001;
    pub const RANGE: u32 = 0x10002;
    pub const RANGE_END: u32 = 0x10003;
    pub const CALLER: u32 = 0x10004;
    pub const MEMORY: u32 = 0x10005;
    pub const KERNEL_PROPERTIES: u32 = 0x10006;
    pub const KERNEL_NAME: u32 = 0x10007;
    pub const EXECUTING_DEVICE: u32 = 0x10008;
    pub const SKIP_POLLS: u32 = 0x10009;
    /// The views of the work that a device does.
    pub const OPERATIONS: &[u32] = &[KERNEL, COPY, FILL, PEER_COPY];
}

/// Values of `pti_api_group_id`.
pub mod group {
    pub const LEVEL_ZERO: u32 = 1;
    pub const SYCL: u32 = 3;
    pub const HYBRID: u32 = 4;
    pub const ALL: u32 = 0x7fff_ffff;
}

/// Values of `pti_api_class`.
pub mod class {
    pub const GPU_OPERATIONS: u32 = 1;
    pub const HOST_SYNCHRONIZATION: u32 = 2;
    pub const ALL: u32 = 0x7fff_ffff;
}

/// Values of `ptix_loss_reason`.
pub mod loss {
    pub const ALL: u32 = 0;
    pub const NO_BUFFER: u32 = 1;
    pub const BACKLOG: u32 = 2;
    pub const DRIVER_ERROR: u32 = 3;
    pub const BUILT_BEFORE_TRACING: u32 = 4;
    pub const OVERWRITTEN: u32 = 5;
    pub const NEVER_FINISHED: u32 = 6;
    pub const TOO_MANY_IN_FLIGHT: u32 = 7;
    pub const UNSUPPORTED_OPERATION: u32 = 8;
    pub const INTERNAL_ERROR: u32 = 9;
    /// Perhaps a loss, so neither in `ALL` nor in `REASONS`.
    pub const LIST_SEEN_IN_PART: u32 = 10;
    pub const TOO_MANY_RANGES: u32 = 13;
    pub const REASONS: std::ops::RangeInclusive<u32> = NO_BUFFER..=INTERNAL_ERROR;
}

pub type RequestBuffer = extern "C" fn(*mut *mut u8, *mut usize);
pub type CompleteBuffer = extern "C" fn(*mut u8, usize, usize);
pub type Clock = extern "C" fn() -> u64;

/// An open PTI library. It is never closed.
#[derive(Clone, Copy)]
pub struct Pti(&'static Library);

/// Defines a method for each export, which panics if the library lacks it.
macro_rules! exports {
    ($($method:ident = $export:ident($($parameter:ident: $type:ty),*) -> $result:ty;)*) => {
        impl Pti {$(
            #[doc = concat!("`", stringify!($export), "`.")]
            #[allow(clippy::not_unsafe_ptr_arg_deref)]
            pub fn $method(self, $($parameter: $type),*) -> $result {
                let function: extern "C" fn($($type),*) -> $result =
                    // SAFETY: the signature is the header's.
                    unsafe { self.export(stringify!($export)) };
                function($($parameter),*)
            }
        )*}
    };
}

exports! {
    set_callbacks = ptiViewSetCallbacks(request: Option<RequestBuffer>, complete: Option<CompleteBuffer>) -> u32;
    enable = ptiViewEnable(kind: u32) -> u32;
    disable = ptiViewDisable(kind: u32) -> u32;
    local_available = ptiViewGPULocalAvailable() -> u32;
    flush = ptiFlushAllViews() -> u32;
    next_record = ptiViewGetNextRecord(buffer: *mut u8, valid_bytes: usize, record: Option<&mut *mut u8>) -> u32;
    push_external_id = ptiViewPushExternalCorrelationId(kind: u32, id: u64) -> u32;
    pop_external_id = ptiViewPopExternalCorrelationId(kind: u32, id: Option<&mut u64>) -> u32;
    timestamp = ptiViewGetTimestamp() -> u64;
    set_clock = ptiViewSetTimestampCallback(clock: Option<Clock>) -> u32;
    get_api_name = ptiViewGetApiIdName(group: u32, id: u32, name: Option<&mut *const c_char>) -> u32;
    filter_driver_api = ptiViewEnableDriverApi(enable: u32, group: u32, id: u32) -> u32;
    filter_runtime_api = ptiViewEnableRuntimeApi(enable: u32, group: u32, id: u32) -> u32;
    filter_driver_class = ptiViewEnableDriverApiClass(enable: u32, class: u32, group: u32) -> u32;
    filter_runtime_class = ptiViewEnableRuntimeApiClass(enable: u32, class: u32, group: u32) -> u32;
    get_lost_records = ptixViewGetLostRecords(reason: u32, count: Option<&mut u64>) -> u32;
    get_unfinished = ptixViewGetUnfinishedOperations(count: Option<&mut u64>) -> u32;
    enable_launch_geometry = ptixViewEnableLaunchGeometry(enable: u32) -> u32;
    client_open = ptixClientOpen(description: Option<&own::Description>, client: Option<&mut usize>) -> u32;
    client_close = ptixClientClose(client: usize) -> u32;
    client_enable_view = ptixClientEnableView(client: usize, enable: u32, kind: u32) -> u32;
    client_enable_api = ptixClientEnableApi(client: usize, enable: u32, group: u32, id: u32) -> u32;
    client_enable_api_class = ptixClientEnableApiClass(client: usize, enable: u32, class: u32, group: u32) -> u32;
    client_set_tag_callback = ptixClientSetTagCallback(client: usize, callback: Option<extern "C" fn(u32, usize) -> u32>, data: usize) -> u32;
    range_push = ptixRangePush(domain: *const c_char, name: *const c_char) -> u32;
    range_pop = ptixRangePop() -> u32;
    range_mark = ptixRangeMark(domain: *const c_char, name: *const c_char) -> u32;
    control_subscribe = ptixControlSubscribe(callback: Option<extern "C" fn(u32, usize)>, range: *const c_char, data: usize) -> u32;
    control_unsubscribe = ptixControlUnsubscribe(callback: Option<extern "C" fn(u32, usize)>, data: usize) -> u32;
    client_flush = ptixClientFlush(client: usize) -> u32;
    client_lost_records = ptixClientGetLostRecords(client: usize, reason: u32, count: Option<&mut u64>) -> u32;
    client_unfinished = ptixClientGetUnfinishedOperations(client: usize, count: Option<&mut u64>) -> u32;
}

impl Pti {
    /// Opens a PTI library by path or file name.
    pub fn open(file: impl AsRef<OsStr>) -> Self {
        // SAFETY: a PTI library's constructor only sets environment variables.
        let library = unsafe { Library::new(file) }.expect("the PTI library opens");
        Self(Box::leak(Box::new(library)))
    }

    /// Whether it is our library and not Intel's.
    pub fn is_ours(self) -> bool {
        // SAFETY: the symbol is not used.
        unsafe { self.0.get::<*const ()>(b"ptixVersionString") }.is_ok()
    }

    /// Whether it reports a version before 1.0, and so must write the layouts of that time.
    pub fn is_old(self) -> bool {
        self.string("ptiVersionString").starts_with("0.")
    }

    /// Any export.
    ///
    /// # Safety
    /// `F` must be its function pointer type.
    pub unsafe fn export<F: Copy>(self, name: &str) -> F {
        // SAFETY: the caller's duty.
        let get = |library: Self| unsafe { library.0.get::<F>(name.as_bytes()) };
        let found = match get(self) {
            // On Windows, the 0.x front does not offer the additions of the library behind it.
            Err(_) if name.starts_with("ptix") && self.is_ours() => get(Self::open(host::LIBRARY)),
            found => found,
        };
        *found.unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// Installs the callbacks of [`buffers`] and enables the views.
    pub fn start(self, views: &[u32]) {
        assert_eq!(buffers::install(self), code::SUCCESS, "ptiViewSetCallbacks");
        self.enable_all(views);
    }

    pub fn enable_all(self, views: &[u32]) {
        for &kind in views {
            assert_eq!(self.enable(kind), code::SUCCESS, "ptiViewEnable({kind})");
        }
    }

    pub fn disable_all(self, views: &[u32]) {
        for &kind in views {
            assert_eq!(self.disable(kind), code::SUCCESS, "ptiViewDisable({kind})");
        }
    }

    /// Flushes, and takes the records delivered since the last call.
    pub fn take(self) -> Records {
        assert_eq!(self.flush(), code::SUCCESS, "ptiFlushAllViews");
        buffers::take_records()
    }

    /// Starts, runs `program`, disables the views and takes the records.
    pub fn trace(self, views: &[u32], program: impl FnOnce()) -> Records {
        self.start(views);
        program();
        self.disable_all(views);
        self.take()
    }

    /// Calls `visit` with the address of each record in a returned buffer.
    pub fn for_each_record(self, buffer: *mut u8, used: usize, mut visit: impl FnMut(*const u8)) {
        // SAFETY: the signature is the header's. One look-up serves the whole buffer.
        let next: extern "C" fn(*mut u8, usize, &mut *mut u8) -> u32 =
            unsafe { self.export("ptiViewGetNextRecord") };
        let mut record = null_mut();
        loop {
            match next(buffer, used, &mut record) {
                code::SUCCESS => visit(record),
                result => return assert_eq!(result, code::END_OF_BUFFER, "ptiViewGetNextRecord"),
            }
        }
    }

    pub fn api_name(self, group: u32, id: u32) -> Result<&'static str, u32> {
        let mut name = null();
        match self.get_api_name(group, id, Some(&mut name)) {
            // SAFETY: the name is a static C string.
            code::SUCCESS => Ok(unsafe { text(name) }),
            error => Err(error),
        }
    }

    /// The id of a Level Zero function.
    pub fn driver_api_id(self, name: &str) -> u32 {
        (1..1000)
            .find(|&id| self.api_name(group::LEVEL_ZERO, id) == Ok(name))
            .unwrap_or_else(|| panic!("{name} has no id"))
    }

    /// The answer of an export such as `ptiResultTypeToString`.
    pub fn value_name(self, export: &str, value: u32) -> &'static str {
        // SAFETY: these exports all take an enumerator and give a static C string.
        unsafe { text(self.export::<extern "C" fn(u32) -> *const c_char>(export)(value)) }
    }

    /// The answer of an export such as `ptiVersionString`.
    pub fn string(self, export: &str) -> String {
        // SAFETY: these exports all take nothing and give a C string, which is copied at once.
        unsafe { text(self.export::<extern "C" fn() -> *const c_char>(export)()) }.to_owned()
    }

    pub fn last_error(self) -> String {
        self.string("ptixGetLastError")
    }

    pub fn lost(self, reason: u32) -> u64 {
        let mut count = u64::MAX;
        assert_eq!(self.get_lost_records(reason, Some(&mut count)), code::SUCCESS);
        count
    }

    /// Each reason for which records were lost, with the count.
    pub fn losses(self) -> Vec<(u32, u64)> {
        loss::REASONS.map(|reason| (reason, self.lost(reason))).filter(|l| l.1 > 0).collect()
    }
}

/// # Safety
/// `pointer` must be null or a C string that lives as long as the result is used.
unsafe fn text(pointer: *const c_char) -> &'static str {
    assert!(!pointer.is_null(), "the library gave a null string");
    // SAFETY: the caller's duty.
    unsafe { CStr::from_ptr(pointer) }.to_str().expect("the library's strings are UTF-8")
}
