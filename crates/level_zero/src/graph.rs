//! Graphs: commands that are captured from an immediate list, to be replayed.

use level_zero_sys::*;
use std::ptr::null;

handle!(Graph(ze_graph_handle_t));
handle!(ExecutableGraph(ze_executable_graph_handle_t));

impl Graph {
    pub fn instantiate(self) -> ExecutableGraph {
        ExecutableGraph::new(ze_get!(zeGraphInstantiateExt(self.raw(), null())))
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
