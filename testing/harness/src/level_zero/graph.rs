//! Native graphs.

use super::{List, handle};
use crate::{ze_get, ze_ok};
use level_zero_sys::*;
use std::ptr::null;

handle!(Graph(ze_graph_handle_t));
handle!(ExecutableGraph(ze_executable_graph_handle_t));

impl List {
    /// Captures what `append` appends to this immediate list.
    pub fn capture(self, append: impl FnOnce()) -> Graph {
        ze_ok!(zeCommandListBeginGraphCaptureExt(self.raw(), null()));
        append();
        let graph: ze_graph_handle_t = ze_get!(zeCommandListEndGraphCaptureExt(self.raw(), null()));
        Graph(graph as usize)
    }
}

impl Graph {
    pub fn instantiate(self) -> ExecutableGraph {
        let graph: ze_executable_graph_handle_t =
            ze_get!(zeGraphInstantiateExt(self.raw(), null()));
        ExecutableGraph(graph as usize)
    }

    pub fn destroy(self) {
        ze_ok!(zeGraphDestroyExt(self.raw()));
    }
}

impl ExecutableGraph {
    pub fn destroy(self) {
        ze_ok!(zeExecutableGraphDestroyExt(self.raw()));
    }
}
