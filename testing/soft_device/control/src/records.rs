//! What the driver reports about itself.

use std::ffi::c_char;

/// The kinds of command that the ground truth tells apart.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CommandKind {
    Kernel,
    Copy,
    CopyRegion,
    Fill,
    ImageCopy,
    Barrier,
    SignalEvent,
    WaitOnEvents,
    EventReset,
    WriteGlobalTimestamp,
    QueryKernelTimestamps,
    HostFunction,
}

/// One execution of one command. Handles are given as addresses.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Executed<Name = &'static str> {
    pub kind: CommandKind,
    /// The kernel's name; empty for other commands.
    pub name: Name,
    /// The list that the command was appended to.
    pub list: usize,
    /// The queue or immediate list that it was submitted to.
    pub queue: usize,
    pub device: usize,
    /// The bytes copied or filled.
    pub bytes: u64,
    /// Where a [`CommandKind::Copy`] reads, or where a timestamp query writes. Otherwise 0.
    pub address: u64,
    /// The event that the driver was given to signal, or 0.
    pub signal_event: usize,
    /// `CLOCK_MONOTONIC_RAW`, or on Windows `QueryPerformanceCounter`, in nanoseconds.
    pub start_ns: u64,
    pub end_ns: u64,
}

/// [`Executed`] as it crosses the C boundary. The name lives as long as the process.
pub type RawExecuted = Executed<*const c_char>;

impl<Name> Executed<Name> {
    /// The same record with its name in another form.
    pub fn with_name<Other>(self, name: Other) -> Executed<Other> {
        let Self { kind, list, queue, device, bytes, address, signal_event, .. } = self;
        let Self { start_ns, end_ns, .. } = self;
        Executed { kind, name, list, queue, device, bytes, address, signal_event, start_ns, end_ns }
    }
}

/// How many objects have been created and not destroyed.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LiveObjects {
    pub contexts: u64,
    pub allocations: u64,
    pub queues: u64,
    pub lists: u64,
    pub fences: u64,
    pub event_pools: u64,
    pub events: u64,
    pub modules: u64,
    pub kernels: u64,
    pub images: u64,
    pub graphs: u64,
    pub executable_graphs: u64,
    /// The device memory of appended timestamp queries, 64 KiB each in Intel's driver.
    pub query_buffers: u64,
    pub streamers: u64,
    pub query_pools: u64,
    pub queries: u64,
    pub metric_tracers: u64,
    pub metric_decoders: u64,
    pub custom_groups: u64,
    pub custom_metrics: u64,
    /// The metric groups that are activated, on all devices.
    pub active_groups: u64,
}
