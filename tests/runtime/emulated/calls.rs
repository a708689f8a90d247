//! SYCL's objects, through `programs/sycl_calls.cpp`.

use crate::function;
use harness::prelude::*;
use std::env;

/// Names the built library.
pub const LIBRARY: &str = "PTI_TEST_SYCL_CALLS";
pub const KERNEL: &str = "Square";

macro_rules! call {
    ($name:ident($($argument:expr => $type:ty),*) $(-> $result:ty)?) => {{
        let library = env::var_os(LIBRARY).unwrap();
        type Signature = extern "C" fn($($type),*) $(-> $result)?;
        // SAFETY: the signature is that in `sycl_calls.cpp`, with `usize` for a pointer.
        let function = unsafe { function::<Signature>(library, stringify!($name)) };
        function($($argument),*)
    }};
}

#[derive(Clone, Copy)]
pub struct Queue(usize);
pub struct Kernel(usize);
/// When it is dropped, the runtime may use its Level Zero event for other work.
pub struct Event(usize);
pub struct Graph(usize);
#[derive(Clone, Copy)]
pub struct ExecutableGraph(usize);

impl Queue {
    pub fn new(is_in_order: bool, has_profiling: bool) -> Self {
        Self(call!(queue_new(is_in_order => bool, has_profiling => bool) -> usize))
    }

    pub fn in_order() -> Self {
        Self::new(true, false)
    }

    pub fn wait(self) {
        call!(queue_wait(self.0 => usize));
    }

    pub fn host_memory(self, size: usize) -> Memory {
        let start = call!(host_memory(self.0 => usize, size => usize) -> usize);
        // SAFETY: SYCL has allocated that much, and it is never freed.
        unsafe { Memory::at(start as _, size) }
    }

    pub fn kernel(self) -> Kernel {
        let (spirv, name) = (empty_kernel_spirv(KERNEL), format!("{KERNEL}\0"));
        let (code, size, name) = (spirv.as_ptr(), size_of_val(spirv.as_slice()), name.as_ptr());
        Kernel(
            call!(kernel_new(self.0 => usize, code => *const u32, size => usize, name => *const u8) -> usize),
        )
    }

    pub fn launch(self, kernel: &Kernel, after: Option<&Event>) -> Event {
        let after = after.map_or(0, |event| event.0);
        Event(call!(launch(self.0 => usize, kernel.0 => usize, after => usize) -> usize))
    }

    pub fn copy(self, to: Memory, from: Memory) -> Event {
        let (to, from, size) = (to.raw() as usize, from.raw() as usize, from.size());
        Event(call!(copy(self.0 => usize, to => usize, from => usize, size => usize) -> usize))
    }

    pub fn fill(self, to: Memory, value: u8) -> Event {
        let (to, size) = (to.raw() as usize, to.size());
        Event(call!(fill(self.0 => usize, to => usize, value => u8, size => usize) -> usize))
    }

    /// Records a native graph. SYCL 2025.3 has none.
    pub fn capture(self, work: impl FnOnce()) -> (Graph, ExecutableGraph) {
        let graph = call!(graph_begin(self.0 => usize) -> usize);
        work();
        (Graph(graph), ExecutableGraph(call!(graph_finish(graph => usize) -> usize)))
    }

    pub fn replay(self, graph: ExecutableGraph) -> Event {
        Event(call!(replay(self.0 => usize, graph.0 => usize) -> usize))
    }
}

impl Event {
    pub fn wait(&self) {
        call!(event_wait(self.0 => usize));
    }

    pub fn is_complete(&self) -> bool {
        call!(event_is_complete(self.0 => usize) -> bool)
    }

    pub fn length_ns(&self) -> u64 {
        call!(event_length_ns(self.0 => usize) -> u64)
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        call!(event_delete(self.0 => usize));
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        call!(kernel_delete(self.0 => usize));
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        call!(graph_delete(self.0 => usize));
    }
}
