//! The node ids and invocation counts of SYCL kernels. The drain works them out, so that they cost
//! the launching thread nothing.

use super::event::SyclTask;
use crate::abi::PTI_INVALID_QUEUE_ID;
use crate::names::Name;
use rustc_hash::FxHashMap;
use std::ptr;

/// A *node* is one kernel as it is submitted from one line. Names and lines are interned, so their
/// addresses tell them apart.
#[derive(Default)]
pub struct Nodes(FxHashMap<(usize, usize), (u64, u32)>);

impl Nodes {
    /// The node's id and its number of runs, this one included. Both are 0 without SYCL.
    #[inline]
    pub fn count_run(&mut self, kernel: Name, task: &SyclTask) -> (u64, u32) {
        if task.queue == PTI_INVALID_QUEUE_ID && task.began == 0 {
            return (0, 0);
        }
        let line = task.source.map_or(0, |source| ptr::from_ref(source).addr());
        let next_id = self.0.len() as u64 + 1;
        let node = self.0.entry((kernel.as_ptr().addr(), line)).or_insert((next_id, 0));
        node.1 = node.1.wrapping_add(1);
        *node
    }
}
