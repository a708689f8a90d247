//! Calls of either library, by name.

pub use harness::prelude::*;
pub use pti_abi::*;
use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;
use std::time::Duration;

pub type Handle = *mut c_void;
pub const NULL: Handle = null_mut();
pub const TIME_BASED: u32 = 2;
pub const TRACE_BASED: u32 = 4;
pub const MILLISECOND: u64 = 1_000_000;

/// A parameter of the counter APIs: each fits into one register.
pub trait Word {
    fn word(self) -> usize;
}

macro_rules! words {
    ($(impl$(<$generic:ident>)? for $type:ty => $convert:expr;)*) => {
        $(impl$(<$generic>)? Word for $type {
            fn word(self) -> usize {
                let convert: fn(Self) -> usize = $convert;
                convert(self)
            }
        })*
    };
}

words! {
    impl for i32 => |number| number as usize;
    impl for u32 => |number| number as usize;
    impl for u64 => |number| number as usize;
    impl for usize => |number| number;
    impl<T> for *mut T => |pointer| pointer as usize;
    impl<T> for *const T => |pointer| pointer as usize;
    impl<T> for &mut T => |place| std::ptr::from_mut(place) as usize;
}

pub fn call_by_name(p: &Probe, name: &str, arguments: &[usize]) -> u32 {
    let [a, b, c, d, e, f, g] = std::array::from_fn(|at| arguments.get(at).copied().unwrap_or(0));
    // SAFETY: in the C calling convention, a function ignores the words beyond its parameters.
    let function: extern "C" fn(usize, usize, usize, usize, usize, usize, usize) -> u32 =
        unsafe { p.export(name) };
    function(a, b, c, d, e, f, g)
}

/// A call's result code.
macro_rules! pti {
    ($p:expr, $name:ident($($argument:expr),*)) => {
        call_by_name($p, stringify!($name), &[$($argument.word()),*])
    };
}

/// A call that must succeed.
macro_rules! ok {
    ($p:expr, $($call:tt)*) => {
        assert_eq!(pti!($p, $($call)*), 0, "{}: {}", stringify!($($call)*), last_error($p))
    };
}

/// A call whose result must be the same on both libraries.
macro_rules! noted {
    ($p:expr, $($call:tt)*) => {
        $p.note(concat!(line!(), " ", stringify!($($call)*)), pti!($p, $($call)*))
    };
}

/// The items of a listing function, whose last parameters are the array and its count.
macro_rules! list {
    ($p:expr, $name:ident($($argument:expr),*) -> $item:ty) => {{
        // A narrower count lies in the low bytes.
        let mut count = 0usize;
        ok!($p, $name($($argument,)* NULL, &mut count));
        let mut items = vec![blank::<$item>(); count];
        ok!($p, $name($($argument,)* items.as_mut_ptr(), &mut count));
        items.truncate(count);
        items
    }};
}

/// The structure that a function fills through its last parameter.
macro_rules! get {
    ($p:expr, $name:ident($($argument:expr),*) -> $item:ident) => {{
        let mut item = $item { _struct_size: size_of::<$item>(), ..blank() };
        ok!($p, $name($($argument,)* &mut item));
        item
    }};
}

pub fn blank<T: Copy>() -> T {
    // SAFETY: only used for C structures of numbers and pointers.
    unsafe { std::mem::zeroed() }
}

pub fn text(text: *const c_char) -> String {
    // SAFETY: the libraries give C strings.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into()
}

pub fn last_error(p: &Probe) -> String {
    if !p.is_ours() {
        return String::new();
    }
    // SAFETY: the signature is the header's.
    text(unsafe { p.export::<extern "C" fn() -> *const c_char>("ptixGetLastError") }())
}

/// A case in which metrics can be switched on. The loader for Windows lacks the call for that, so a
/// program there needs the variable.
pub fn case() -> harness::Case {
    match system() {
        System::Linux => harness::case(),
        System::Windows => harness::case().env("ZET_ENABLE_METRICS", "1"),
    }
}

pub fn ours(body: impl Fn(&Probe)) {
    case().ours(body);
}

pub fn compare(body: impl Fn(&Probe)) {
    case().compare(body);
}

/// The first device, with metrics on.
pub fn open(p: &Probe) -> (Gpu, Handle) {
    let gpu = Gpu::open();
    ok!(p, ptiMetricsEnable(NULL));
    (gpu, gpu.device.raw().cast())
}

pub fn groups(p: &Probe, device: Handle) -> Vec<pti_metrics_group_properties_t> {
    list!(p, ptiMetricsGetMetricGroups(device) -> pti_metrics_group_properties_t)
}

pub struct Group {
    pub device: Handle,
    pub handle: Handle,
    pub metrics: Vec<pti_metric_properties_t>,
}

impl Group {
    pub fn find(p: &Probe, device: Handle, name: &str, kind: u32) -> Self {
        let found = groups(p, device)
            .into_iter()
            .find(|group| text(group._name) == name && group._type == kind);
        Self::of(p, device, &found.expect(name))
    }

    pub fn basic(p: &Probe, device: Handle) -> Self {
        Self::find(p, device, "ComputeBasic", TIME_BASED)
    }

    pub fn of(p: &Probe, device: Handle, group: &pti_metrics_group_properties_t) -> Self {
        let mut metrics = vec![blank::<pti_metric_properties_t>(); group._metric_count as usize];
        ok!(p, ptiMetricsGetMetricsProperties(group._handle, metrics.as_mut_ptr()));
        Self { device, handle: group._handle, metrics }
    }

    pub fn parameters(&self) -> pti_metrics_group_collection_params_t {
        pti_metrics_group_collection_params_t { _group_handle: self.handle, ..blank() }
    }

    pub fn configure(&self, p: &Probe) -> u32 {
        pti!(p, ptiMetricsConfigureCollection(self.device, &mut self.parameters(), 1))
    }

    pub fn start(&self, p: &Probe) {
        assert_eq!(self.configure(p), 0, "{}", last_error(p));
        ok!(p, ptiMetricsStartCollection(self.device));
    }

    /// Lets the period in progress end first.
    pub fn stop(&self, p: &Probe) {
        assert!(p.device().sample_ahead(2 * MILLISECOND));
        if !p.is_ours() {
            // Intel's can stop before its thread has read what is there.
            let reads = || p.device().call_count("zetMetricStreamerReadData");
            let before = reads();
            host::wait_at_most(Duration::from_secs(2), || reads() > before + 1);
        }
        ok!(p, ptiMetricsStopCollection(self.device));
    }

    pub fn values(&self, p: &Probe) -> Vec<u64> {
        list!(p, ptiMetricsGetCalculatedData(self.device, self.handle) -> u64)
    }

    /// Takes all the rows that are waiting.
    pub fn read(&self, p: &Probe) -> (Vec<ptix_metrics_row>, Vec<u64>) {
        let mut count = 0u32;
        ok!(p, ptixMetricsRead(self.device, self.handle, NULL, NULL, &mut count));
        let (mut rows, mut values) = (
            vec![blank::<ptix_metrics_row>(); count as usize],
            vec![0u64; count as usize * self.metrics.len()],
        );
        ok!(
            p,
            ptixMetricsRead(
                self.device,
                self.handle,
                rows.as_mut_ptr(),
                values.as_mut_ptr(),
                &mut count
            )
        );
        assert_eq!(count as usize, rows.len());
        (rows, values)
    }

    pub fn status(&self, p: &Probe) -> ptix_metrics_status {
        get!(p, ptixMetricsGetStatus(self.device, self.handle) -> ptix_metrics_status)
    }

    pub fn column(&self, values: &[u64], name: &str) -> Vec<u64> {
        let at = self.metrics.iter().position(|metric| text(metric._name) == name).expect(name);
        values.chunks_exact(self.metrics.len()).map(|row| row[at]).collect()
    }

    pub fn work_groups(&self, values: &[u64]) -> u64 {
        self.column(values, "GPGPU_THREADGROUP_COUNT").iter().sum()
    }
}

/// Runs a kernel of that name with each of these numbers of work-groups.
pub fn run(gpu: Gpu, name: &str, sizes: &[u32]) {
    let (list, kernel) = (gpu.immediate_list(), gpu.kernel(name));
    sizes.iter().for_each(|&size| list.launch_by(Launch::Plain, kernel, [size, 1, 1]));
    list.wait();
}

pub fn assert_nothing_is_left(p: &Probe) {
    let live = p.device().live_objects();
    let counts =
        [live.streamers, live.query_pools, live.queries, live.metric_tracers, live.metric_decoders];
    assert_eq!(
        (counts, live.custom_groups, live.custom_metrics, live.active_groups),
        ([0; 5], 0, 0, 0)
    );
}
