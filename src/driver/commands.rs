//! Lists and graphs of our own, and the commands that we add to any list.

use super::calls::*;
use super::events::Ticks;
use super::handles::*;
use super::instance::Driver;
use super::memory::TickBuffer;
use super::queries::ListProperties;
use level_zero_sys::*;
use std::ops::Range;
use std::ptr;
use std::time::Duration;

/// A slice of events as the driver takes it. It only reads them.
fn raw_events(events: &[EventHandle]) -> (u32, *mut ze_event_handle_t) {
    let start = if events.is_empty() { ptr::null() } else { events.as_ptr() };
    (events.len() as u32, start.cast_mut().cast())
}

/// Where a timestamp query in one of the program's lists writes one result.
#[derive(Clone, Copy)]
pub struct QueryDestination(usize);

impl QueryDestination {
    /// # Safety
    /// The driver must have accepted such a query, and this may be used only in a submission of its list.
    pub unsafe fn new(address: usize) -> Self {
        Self(address)
    }
}

impl Driver {
    /// Makes a regular list, or an asynchronous immediate one if an engine index is given.
    pub fn create_list(&self, properties: ListProperties) -> Result<ListHandle> {
        let (context, device) = (properties.context.raw(), properties.device.raw());
        let in_order = |flag| if properties.in_order == Some(true) { flag } else { 0 };
        let Some(index) = properties.index else {
            let description = ze_command_list_desc_t {
                stype: ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC,
                commandQueueGroupOrdinal: properties.ordinal,
                flags: in_order(ZE_COMMAND_LIST_FLAG_IN_ORDER),
                ..Default::default()
            };
            // SAFETY: the description and the output outlive the call.
            return unsafe {
                created(|out| call!(self.zeCommandListCreate(context, device, &description, out)))
            };
        };
        let description = ze_command_queue_desc_t {
            stype: ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
            ordinal: properties.ordinal,
            index,
            flags: in_order(ZE_COMMAND_QUEUE_FLAG_IN_ORDER),
            mode: ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS,
            ..Default::default()
        };
        // SAFETY: the description and the output outlive the call.
        unsafe {
            created(|out| {
                call!(self.zeCommandListCreateImmediate(context, device, &description, out))
            })
        }
    }

    pub fn close_list(&self, list: ListHandle) -> Result<()> {
        // SAFETY: see the module.
        unsafe { call!(self.zeCommandListClose(list.raw())) }
    }

    pub fn destroy_list(&self, list: ListHandle) -> Result<()> {
        // SAFETY: see the module.
        unsafe { call!(self.zeCommandListDestroy(list.raw())) }
    }

    /// Whether an immediate list finishes within the limit. Only for use inside the program's own
    /// call on that list.
    pub fn wait_for_list(&self, list: ListHandle, limit: Duration) -> bool {
        // SAFETY: see the module.
        unsafe {
            attempt!(self.zeCommandListHostSynchronize(list.raw(), limit.as_nanos() as u64)).is_ok()
        }
    }

    /// Holds back the list until `waits` are signalled or, if there are none, all before it is done.
    pub fn append_barrier(
        &self,
        list: ListHandle,
        signal: Option<EventHandle>,
        waits: &[EventHandle],
    ) -> Result<()> {
        let (signal, (count, waits)) =
            (signal.map_or(ptr::null_mut(), EventHandle::raw), raw_events(waits));
        // SAFETY: the events outlive the call.
        unsafe { call!(self.zeCommandListAppendBarrier(list.raw(), signal, count, waits)) }
    }

    pub fn append_signal(&self, list: ListHandle, event: EventHandle) -> Result<()> {
        // SAFETY: see the module.
        unsafe { call!(self.zeCommandListAppendSignalEvent(list.raw(), event.raw())) }
    }

    pub fn append_wait(&self, list: ListHandle, events: &[EventHandle]) -> Result<()> {
        let (count, events) = raw_events(events);
        // SAFETY: the events outlive the call.
        unsafe { call!(self.zeCommandListAppendWaitOnEvents(list.raw(), count, events)) }
    }

    pub fn append_reset(&self, list: ListHandle, event: EventHandle) -> Result<()> {
        // SAFETY: see the module.
        unsafe { call!(self.zeCommandListAppendEventReset(list.raw(), event.raw())) }
    }

    /// Appends a command that writes the events' ticks to the buffer. That launches a kernel, so on
    /// a copy-only list Intel's driver aborts the process. It also takes 64 KiB of device memory
    /// until the list is reset, so it is not for the program's immediate lists.
    pub fn append_tick_query(
        &self,
        list: ListHandle,
        events: &[EventHandle],
        buffer: &TickBuffer,
    ) -> Result<()> {
        let (list, place) = (list.raw(), buffer.address(0..events.len()));
        let (count, events) = raw_events(events);
        // In a graph, Intel's driver takes missing offsets for zeros.
        let offsets = if count > 1 { buffer.offsets().as_ptr() } else { ptr::null() };
        let none = ptr::null_mut();
        // SAFETY: the buffer has room for `count` results, and it and its offsets outlive the command.
        unsafe {
            call!(self.zeCommandListAppendQueryKernelTimestamps(
                list,
                count,
                events,
                place,
                offsets,
                none,
                0,
                none.cast()
            ))
        }
    }

    /// Copies the first entries of one buffer to these entries of another.
    pub fn append_tick_copy(
        &self,
        list: ListHandle,
        from: &TickBuffer,
        (to, entries): (&TickBuffer, Range<usize>),
        signal: EventHandle,
    ) -> Result<()> {
        let (list, bytes) = (list.raw(), entries.len() * size_of::<Ticks>());
        let (from, to) = (from.address(0..entries.len()), to.address(entries));
        // SAFETY: both buffers have that many bytes there.
        unsafe {
            call!(self.zeCommandListAppendMemoryCopy(
                list,
                to,
                from,
                bytes,
                signal.raw(),
                0,
                ptr::null_mut()
            ))
        }
    }

    /// Runs a regular list on an immediate one.
    pub fn append_list(&self, on: ListHandle, list: ListHandle) -> Result<()> {
        let (lists, none) = (&mut list.raw(), ptr::null_mut());
        // SAFETY: the array outlives the call.
        unsafe {
            call!(self.zeCommandListImmediateAppendCommandListsExp(
                on.raw(),
                1,
                lists,
                none,
                0,
                none.cast()
            ))
        }
    }

    pub fn begin_capture(&self, list: ListHandle) -> Result<()> {
        // SAFETY: see the module.
        unsafe { call!(self.zeCommandListBeginGraphCaptureExt(list.raw(), ptr::null())) }
    }

    pub fn end_capture(&self, list: ListHandle) -> Result<GraphHandle> {
        // SAFETY: the output outlives the call.
        unsafe {
            created(|out| call!(self.zeCommandListEndGraphCaptureExt(list.raw(), ptr::null(), out)))
        }
    }

    pub fn instantiate(&self, graph: GraphHandle) -> Result<ExecutableHandle> {
        // SAFETY: the output outlives the call.
        unsafe { created(|out| call!(self.zeGraphInstantiateExt(graph.raw(), ptr::null(), out))) }
    }

    /// Replays a graph of ours on an immediate list.
    pub fn append_graph(&self, list: ListHandle, graph: ExecutableHandle) -> Result<()> {
        let (list, graph, none) = (list.raw(), graph.raw(), ptr::null_mut());
        // SAFETY: it takes no other pointers than null ones.
        unsafe {
            call!(self.zeCommandListAppendGraphExt(list, graph, ptr::null(), none, 0, none.cast()))
        }
    }

    /// Appends a query of one event, whose result goes where one of the program's queries puts it.
    pub fn append_query_for_program(
        &self,
        list: ListHandle,
        event: EventHandle,
        QueryDestination(address): QueryDestination,
    ) -> Result<()> {
        let (list, event, none) = (list.raw(), &mut event.raw(), ptr::null_mut());
        let place = ptr::with_exposed_provenance_mut(address);
        // SAFETY: the event outlives the call, and the device may write there: see `QueryDestination`.
        unsafe {
            call!(self.zeCommandListAppendQueryKernelTimestamps(
                list,
                1,
                event,
                place,
                ptr::null(),
                none,
                0,
                none.cast()
            ))
        }
    }

    /// The graph that an executable was made from. By the specification it is still alive.
    pub fn source_of(&self, executable: ExecutableHandle) -> Result<GraphHandle> {
        // SAFETY: the output outlives the call.
        unsafe {
            created(|out| call!(self.zeExecutableGraphGetSourceGraphExt(executable.raw(), out)))
        }
    }

    pub fn destroy_executable(&self, executable: ExecutableHandle) -> Result<()> {
        // SAFETY: see the module.
        unsafe { call!(self.zeExecutableGraphDestroyExt(executable.raw())) }
    }

    pub fn destroy_graph(&self, graph: GraphHandle) {
        // SAFETY: see the module.
        let _ = unsafe { call!(self.zeGraphDestroyExt(graph.raw())) };
    }
}
