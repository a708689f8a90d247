//! Command lists, and graphs captured from them.

use super::{Event, EventKind, FOREVER, Gpu, Memory, code_of, optional, require};
use anyhow::Result;
use level_zero_sys::*;
use std::ptr::{null, null_mut};

pub struct List {
    pub handle: ze_command_list_handle_t,
    pub gpu: Gpu,
    pub is_immediate: bool,
    pub is_in_order: bool,
}

pub struct Graph(ze_executable_graph_handle_t);

/// What a command signals, and what it waits for.
#[derive(Clone, Copy, Default)]
pub struct Events<'a> {
    pub signal: Option<&'a Event>,
    pub wait: Option<&'a Event>,
}

impl<'a> Events<'a> {
    pub const NONE: Self = Self { signal: None, wait: None };

    pub fn signal(event: &'a Event) -> Self {
        Self { signal: Some(event), wait: None }
    }
}

impl Gpu {
    /// Counter-based events exist only for such lists, so their extension proves it of a driver
    /// that states an older version.
    pub fn has_in_order_lists(self) -> bool {
        let driver = self.device.driver;
        driver.require_api(7).is_ok()
            || driver.require_extension(ZE_EVENT_POOL_COUNTER_BASED_EXP_NAME).is_ok()
    }

    fn require_in_order_lists(self) -> Result<()> {
        require(self.has_in_order_lists(), "the driver has no in-order lists")
    }

    /// One of each asynchronous kind that the driver has.
    pub fn immediate_lists(self) -> Result<Vec<List>> {
        let in_order = self.has_in_order_lists().then(|| self.in_order_list());
        in_order.into_iter().chain([self.out_of_order_list()]).collect()
    }

    /// One of each kind that the driver has.
    pub fn regular_lists(self) -> Result<Vec<List>> {
        let in_order = self.has_in_order_lists().then_some(ZE_COMMAND_LIST_FLAG_IN_ORDER);
        in_order.into_iter().chain([0]).map(|flags| self.regular_list(flags)).collect()
    }

    pub fn in_order_list(self) -> Result<List> {
        self.require_in_order_lists()?;
        self.immediate_list(ZE_COMMAND_QUEUE_FLAG_IN_ORDER, ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS)
    }

    pub fn out_of_order_list(self) -> Result<List> {
        self.immediate_list(0, ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS)
    }

    /// Each append returns when its command has finished.
    pub fn synchronous_list(self) -> Result<List> {
        self.immediate_list(0, ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS)
    }

    fn immediate_list(self, flags: u32, mode: ze_command_queue_mode_t) -> Result<List> {
        let wanted = self.queue_description(flags, mode);
        let handle =
            ze_get!(zeCommandListCreateImmediate(self.context, self.device.handle, &wanted))?;
        let is_in_order = flags & ZE_COMMAND_QUEUE_FLAG_IN_ORDER != 0;
        Ok(List { handle, gpu: self, is_immediate: true, is_in_order })
    }

    /// An in-order one that Intel's driver can copy later.
    pub fn visitable_list(self) -> Result<List> {
        self.device.driver.require_extension(ZE_COMMAND_VISIT_EXT_NAME.to_bytes())?;
        let flags = ZE_COMMAND_LIST_FLAG_IN_ORDER | ZE_COMMAND_LIST_FLAG_ENABLE_CMD_VISITING;
        let list = self.regular_list(flags);
        let code = list.as_ref().err().and_then(code_of);
        let lack = "the validation layer refuses the driver's own flag for such a list";
        require(code != Some(ZE_RESULT_ERROR_INVALID_ENUMERATION), lack)?;
        list
    }

    pub fn regular_list(self, flags: ze_command_list_flags_t) -> Result<List> {
        let is_in_order = flags & ZE_COMMAND_LIST_FLAG_IN_ORDER != 0;
        if is_in_order {
            self.require_in_order_lists()?;
        }
        let wanted = described!(
            ze_command_list_desc_t,
            ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC,
            commandQueueGroupOrdinal: self.engine.ordinal,
            flags,
        );
        let handle = ze_get!(zeCommandListCreate(self.context, self.device.handle, &wanted))?;
        Ok(List { handle, gpu: self, is_immediate: false, is_in_order })
    }
}

impl List {
    pub fn copy(&self, to: Memory, from: Memory, events: Events) -> Result<()> {
        assert_eq!(to.words, from.words);
        append!(self, events, zeCommandListAppendMemoryCopy(to.address, from.address, to.bytes()))
    }

    /// Copies the first `width` words of each row of `pitch` words.
    pub fn copy_region(&self, to: Memory, from: Memory, width: u32, pitch: u32) -> Result<()> {
        assert!(to.words == from.words && width <= pitch);
        let height = to.words as u32 / pitch;
        let region = ze_copy_region_t { width: 4 * width, height, depth: 1, ..Default::default() };
        let (row, slice, events) = (4 * pitch, 4 * pitch * height, Events::NONE);
        append!(
            self,
            events,
            zeCommandListAppendMemoryCopyRegion(
                to.address,
                &region,
                row,
                slice,
                from.address,
                &region,
                row,
                slice
            )
        )
    }

    pub fn fill(&self, to: Memory, pattern: &'static [u8], events: Events) -> Result<()> {
        let (start, size) = (pattern.as_ptr().cast(), pattern.len());
        append!(self, events, zeCommandListAppendMemoryFill(to.address, start, size, to.bytes()))
    }

    pub fn barrier(&self, events: Events) -> Result<()> {
        append!(self, events, zeCommandListAppendBarrier())
    }

    /// Runs a regular list on this immediate one.
    pub fn execute(&self, regular: &List) -> Result<()> {
        self.gpu.device.driver.require_extension(ZE_IMMEDIATE_COMMAND_LIST_APPEND_EXP_NAME)?;
        let (mut regular, events) = (regular.handle, Events::NONE);
        optional(append!(
            self,
            events,
            zeCommandListImmediateAppendCommandListsExp(1, &mut regular)
        ))
    }

    pub fn begin_capture(&self) -> Result<()> {
        self.gpu.device.driver.require_extension(ZE_RECORD_REPLAY_GRAPH_EXT_NAME)?;
        optional(ze!(zeCommandListBeginGraphCaptureExt(self.handle, null())))
    }

    pub fn end_capture(&self) -> Result<Graph> {
        let graph = ze_get!(zeCommandListEndGraphCaptureExt(self.handle, null()))?;
        ze_get!(zeGraphInstantiateExt(graph, null())).map(Graph)
    }

    pub fn replay(&self, graph: &Graph) -> Result<()> {
        let events = Events::NONE;
        append!(self, events, zeCommandListAppendGraphExt(graph.0, null()))
    }

    /// The wait that is made for an immediate list.
    pub fn synchronize(&self) -> Result<()> {
        require(self.gpu.can_wait_for_lists()?, "this loader or driver cannot wait for a list")?;
        ze!(zeCommandListHostSynchronize(self.handle, FOREVER))
    }

    /// Waits for an immediate list in a way that this loader has.
    pub fn finish(&self) -> Result<()> {
        if self.gpu.can_wait_for_lists()? {
            return self.synchronize();
        }
        let event = self.gpu.event(EventKind::Pool)?;
        self.barrier(Events::signal(&event))?;
        event.wait()
    }

    pub fn close(&self) -> Result<()> {
        ze!(zeCommandListClose(self.handle))
    }

    pub fn reset(&self) -> Result<()> {
        ze!(zeCommandListReset(self.handle))
    }

    pub fn destroy(self) -> Result<()> {
        ze!(zeCommandListDestroy(self.handle))
    }
}
