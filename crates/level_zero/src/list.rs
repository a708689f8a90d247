//! Command lists and what can be appended to them.

use crate::call::{FOREVER, check};
use crate::device::{Context, Gpu};
use crate::event::Event;
use crate::graph::{ExecutableGraph, Graph};
use crate::handle::created;
use crate::kernel::Kernel;
use crate::memory::{Image, Memory};
use level_zero_sys::*;
use std::ffi::c_void;
use std::ptr::{null, null_mut};

/// A command list, with the events that the next append takes:
/// `list.after(gate).signalling(done).launch(kernel)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct List {
    handle: usize,
    pub is_immediate: bool,
    pub is_in_order: bool,
    signal: Option<Event>,
    wait: Option<Event>,
}
handle_views!(List(ze_command_list_handle_t));

/// The calls that launch a kernel.
#[derive(Clone, Copy, Debug)]
pub enum Launch {
    Plain,
    WithParameters,
    /// With this group size, for a kernel without parameters.
    WithArguments([u32; 3]),
    Cooperative,
    /// With the group counts passed in this memory.
    Indirect(Memory),
}

impl Gpu {
    /// An in-order, asynchronous immediate list.
    pub fn immediate_list(self) -> List {
        self.immediate_list_with(ZE_COMMAND_QUEUE_FLAG_IN_ORDER, ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS)
    }

    pub fn unordered_immediate_list(self) -> List {
        self.immediate_list_with(0, ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS)
    }

    pub fn immediate_list_with(
        self,
        flags: ze_command_queue_flags_t,
        mode: ze_command_queue_mode_t,
    ) -> List {
        let (context, device) = (self.context.raw(), self.device.raw());
        let desc = self.engine.queue_desc(flags, mode);
        let handle = ze_get!(zeCommandListCreateImmediate(context, device, &desc));
        List {
            is_immediate: true,
            ..List::new(handle, flags & ZE_COMMAND_QUEUE_FLAG_IN_ORDER != 0)
        }
    }

    /// An open regular list.
    pub fn regular_list(self, flags: ze_command_list_flags_t) -> List {
        self.create_list(flags, null())
    }

    /// An in-order regular list, filled by `append` and closed.
    pub fn closed_list(self, append: impl FnOnce(List)) -> List {
        self.regular_list(ZE_COMMAND_LIST_FLAG_IN_ORDER).build(append)
    }

    /// An open regular list whose commands can be changed after it is closed.
    pub fn mutable_list(self) -> List {
        self.mutable_list_with(0)
    }

    pub fn mutable_list_with(self, flags: ze_command_list_flags_t) -> List {
        let stype = ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_LIST_EXP_DESC;
        let desc = ze_mutable_command_list_exp_desc_t { stype, ..Default::default() };
        self.create_list(flags, (&raw const desc).cast())
    }

    fn create_list(self, flags: ze_command_list_flags_t, extension: *const c_void) -> List {
        let desc = ze_command_list_desc_t {
            stype: ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC,
            pNext: extension,
            commandQueueGroupOrdinal: self.engine.ordinal,
            flags,
        };
        let handle = ze_get!(zeCommandListCreate(self.context.raw(), self.device.raw(), &desc));
        List::new(handle, flags & ZE_COMMAND_LIST_FLAG_IN_ORDER != 0)
    }
}

/// Calls an append function, with the list before the arguments and its events after them.
macro_rules! try_append {
    ($list:ident.$function:ident($($argument:expr),*)) => {{
        let signal = $list.signal.map_or(null_mut(), Event::raw);
        let mut wait = $list.wait.map(Event::raw);
        let count = u32::from(wait.is_some());
        let waits = wait.as_mut().map_or(null_mut(), std::ptr::from_mut);
        ze!($function($list.raw(), $($argument,)* signal, count, waits))
    }};
}

/// Does the same, and checks the result.
macro_rules! append {
    ($list:ident.$function:ident($($argument:expr),*)) => {
        check(stringify!($function), try_append!($list.$function($($argument),*)))
    };
}

impl List {
    fn new(handle: ze_command_list_handle_t, is_in_order: bool) -> Self {
        let handle = created("list", handle) as usize;
        Self { handle, is_immediate: false, is_in_order, signal: None, wait: None }
    }

    pub fn signalling(self, event: impl Into<Option<Event>>) -> Self {
        Self { signal: event.into(), ..self }
    }

    pub fn after(self, event: impl Into<Option<Event>>) -> Self {
        Self { wait: event.into(), ..self }
    }

    /// Lets `append` fill this regular list, and closes it.
    pub fn build(self, append: impl FnOnce(List)) -> Self {
        append(self);
        self.close();
        self
    }

    pub fn close(self) {
        ze_ok!(zeCommandListClose(self.raw()));
    }

    pub fn create_clone(self) -> Self {
        Self::new(ze_get!(zeCommandListCreateCloneExp(self.raw())), self.is_in_order)
    }

    pub fn reset(self) {
        ze_ok!(zeCommandListReset(self.raw()));
    }

    pub fn wait(self) {
        ze_ok!(zeCommandListHostSynchronize(self.raw(), FOREVER));
    }

    pub fn destroy(self) {
        ze_ok!(zeCommandListDestroy(self.raw()));
    }

    pub fn launch(self, kernel: Kernel) {
        self.launch_by(Launch::Plain, kernel, [1, 1, 1]);
    }

    pub fn try_launch(self, kernel: Kernel) -> ze_result_t {
        try_append!(self.zeCommandListAppendLaunchKernel(kernel.raw(), &group_count([1, 1, 1])))
    }

    pub fn try_copy(self, to: Memory, from: Memory) -> ze_result_t {
        let to = to.first(from.size());
        try_append!(self.zeCommandListAppendMemoryCopy(to.raw(), from.raw(), from.size()))
    }

    pub fn try_fill(self, to: Memory, pattern: &[u8]) -> ze_result_t {
        let (length, pattern) = (pattern.len(), pattern.as_ptr().cast());
        try_append!(self.zeCommandListAppendMemoryFill(to.raw(), pattern, length, to.size()))
    }

    /// Gives the next command of a mutable list an id. It may be switched between `kernels`.
    pub fn next_command_id(
        self,
        flags: ze_mutable_command_exp_flags_t,
        kernels: &[ze_kernel_handle_t],
    ) -> u64 {
        let stype = ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_ID_EXP_DESC;
        let desc = ze_mutable_command_id_exp_desc_t { stype, pNext: null(), flags };
        if kernels.is_empty() {
            return ze_get!(zeCommandListGetNextCommandIdExp(self.raw(), &desc));
        }
        let (count, kernels) = (kernels.len() as u32, kernels.as_ptr().cast_mut());
        ze_get!(zeCommandListGetNextCommandIdWithKernelsExp(self.raw(), &desc, count, kernels))
    }

    pub fn launch_by(self, call: Launch, kernel: Kernel, groups: [u32; 3]) {
        let (count, raw) = (group_count(groups), kernel.raw());
        match call {
            Launch::Plain => append!(self.zeCommandListAppendLaunchKernel(raw, &count)),
            Launch::WithParameters => {
                append!(self.zeCommandListAppendLaunchKernelWithParameters(raw, &count, null()))
            }
            // SAFETY: there are no values.
            Launch::WithArguments(size) => unsafe {
                self.launch_with_arguments(kernel, groups, size, &mut [])
            },
            Launch::Cooperative => {
                append!(self.zeCommandListAppendLaunchCooperativeKernel(raw, &count))
            }
            Launch::Indirect(memory) => {
                memory.write(groups.map(u32::to_ne_bytes).as_flattened());
                append!(self.zeCommandListAppendLaunchKernelIndirect(raw, memory.raw().cast()))
            }
        }
    }

    /// Launches by the call that takes the group size and the arguments too.
    ///
    /// # Safety
    /// Each pointer must lead to a value that [`Kernel::set_argument`] may be given.
    pub unsafe fn launch_with_arguments(
        self,
        kernel: Kernel,
        groups: [u32; 3],
        [x, y, z]: [u32; 3],
        arguments: &mut [*mut c_void],
    ) {
        let size = ze_group_size_t { groupSizeX: x, groupSizeY: y, groupSizeZ: z };
        let values = if arguments.is_empty() { null_mut() } else { arguments.as_mut_ptr() };
        let (kernel, count) = (kernel.raw(), group_count(groups));
        append!(self.zeCommandListAppendLaunchKernelWithArguments(
            kernel,
            count,
            size,
            values,
            null()
        ));
    }

    /// Copies all of `from`.
    pub fn copy(self, to: Memory, from: Memory) {
        check("zeCommandListAppendMemoryCopy", self.try_copy(to, from));
    }

    pub fn copy_with_parameters(self, to: Memory, from: Memory) {
        let (to, size, from) = (to.first(from.size()).raw(), from.size(), from.raw());
        append!(self.zeCommandListAppendMemoryCopyWithParameters(to, from, size, null()));
    }

    pub fn copy_from_context(self, to: Memory, context: Context, from: Memory) {
        let (to, size, from) = (to.first(from.size()).raw(), from.size(), from.raw());
        append!(self.zeCommandListAppendMemoryCopyFromContext(to, context.raw(), from, size));
    }

    /// Copies a box of bytes between two arrays whose rows are `pitch` bytes apart.
    pub fn copy_region(self, to: Memory, from: Memory, size: [u32; 3], pitch: u32) {
        let [width, height, depth] = size;
        let region = &ze_copy_region_t { width, height, depth, ..Default::default() };
        let (slice, rows) = (pitch * height, height as usize * depth as usize);
        let reach = rows.checked_sub(1).map_or(0, |last| last * pitch as usize + width as usize);
        let (to, from) = (to.first(reach).raw(), from.first(reach).raw());
        append!(self.zeCommandListAppendMemoryCopyRegion(
            to, region, pitch, slice, from, region, pitch, slice
        ));
    }

    /// Fills all of `to`.
    pub fn fill(self, to: Memory, pattern: &[u8]) {
        check("zeCommandListAppendMemoryFill", self.try_fill(to, pattern));
    }

    pub fn fill_with_parameters(self, to: Memory, pattern: &[u8]) {
        let (length, pattern, size, to) =
            (pattern.len(), pattern.as_ptr().cast(), to.size(), to.raw());
        append!(self.zeCommandListAppendMemoryFillWithParameters(
            to,
            pattern,
            length,
            size,
            null()
        ));
    }

    pub fn copy_image(self, to: Image, from: Image) {
        append!(self.zeCommandListAppendImageCopy(to.raw(), from.raw()));
    }

    pub fn copy_image_region(self, to: Image, from: Image, size: [u32; 2]) {
        let region = &image_region(size);
        append!(self.zeCommandListAppendImageCopyRegion(to.raw(), from.raw(), region, region));
    }

    pub fn read_image(self, to: Memory, from: Image, size: [u32; 2]) {
        let region = &image_region(size);
        append!(self.zeCommandListAppendImageCopyToMemory(to.raw(), from.raw(), region));
    }

    pub fn write_image(self, to: Image, from: Memory, size: [u32; 2]) {
        let region = &image_region(size);
        append!(self.zeCommandListAppendImageCopyFromMemory(to.raw(), from.raw(), region));
    }

    pub fn barrier(self) {
        append!(self.zeCommandListAppendBarrier());
    }

    pub fn memory_barrier(self, memory: Memory) {
        let mut start = memory.raw().cast_const();
        append!(self.zeCommandListAppendMemoryRangesBarrier(1, &memory.size(), &mut start));
    }

    pub fn signal_event(self, event: Event) {
        ze_ok!(zeCommandListAppendSignalEvent(self.raw(), event.raw()));
    }

    pub fn wait_on_event(self, event: Event) {
        ze_ok!(zeCommandListAppendWaitOnEvents(self.raw(), 1, &mut event.raw()));
    }

    pub fn reset_event(self, event: Event) {
        ze_ok!(zeCommandListAppendEventReset(self.raw(), event.raw()));
    }

    /// Has the device write the event's `ze_kernel_timestamp_result_t`.
    pub fn query_timestamps(self, to: Memory, event: Event) {
        let (events, to) = (&mut event.raw(), to.first(size_of::<ze_kernel_timestamp_result_t>()));
        append!(self.zeCommandListAppendQueryKernelTimestamps(1, events, to.raw(), null()));
    }

    /// Runs a regular list through this immediate one.
    pub fn execute(self, list: List) {
        append!(self.zeCommandListImmediateAppendCommandListsExp(1, &mut list.raw()));
    }

    pub fn execute_with_parameters(self, list: List) {
        let lists = &mut list.raw();
        append!(self.zeCommandListImmediateAppendCommandListsWithParameters(1, lists, null()));
    }

    /// Captures what `append` appends to this immediate list.
    pub fn capture(self, append: impl FnOnce()) -> Graph {
        ze_ok!(zeCommandListBeginGraphCaptureExt(self.raw(), null()));
        append();
        Graph::new(ze_get!(zeCommandListEndGraphCaptureExt(self.raw(), null())))
    }

    pub fn replay(self, graph: ExecutableGraph) {
        append!(self.zeCommandListAppendGraphExt(graph.raw(), null()));
    }
}

fn group_count([x, y, z]: [u32; 3]) -> ze_group_count_t {
    ze_group_count_t { groupCountX: x, groupCountY: y, groupCountZ: z }
}

fn image_region([width, height]: [u32; 2]) -> ze_image_region_t {
    ze_image_region_t { width, height, depth: 1, ..Default::default() }
}
