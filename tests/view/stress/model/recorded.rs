//! The program's regular lists and graphs.

use super::events::{Signaller, State};
use super::memory::Cells;
use super::program::{LANE_EVENTS, Program};
use harness::prelude::*;

pub const LISTS: usize = 4;
const MOST_COMMANDS: usize = 4;

pub struct RegularList {
    list: List,
    /// The slot that its last command signals.
    slot: Option<usize>,
}

pub struct CapturedGraph {
    source: Option<Graph>,
    executable: ExecutableGraph,
    /// The events of its fork and join, which are the lanes' too.
    events: Vec<Event>,
    copy_only: bool,
    last_lane: usize,
}

/// The cells of each regular list, and then the graph's.
pub fn cells(gpu: Gpu) -> Vec<Cells> {
    (0..=LISTS).map(|_| Cells::new(gpu, MOST_COMMANDS)).collect()
}

impl Program<'_> {
    /// Work that is built while tracing is off has two kernels of one name, and nothing else.
    fn fill_work(&mut self, list: List, owner: usize, can_launch: bool) {
        self.p.note("bytes of recorded work", self.work_cells[owner].digest());
        self.work_cells[owner].free_all();
        if !self.is_tracing {
            return (0..2).for_each(|_| list.launch(self.old_kernel));
        }
        for _ in 0..self.random.usize(1..=MOST_COMMANDS) {
            let cell = self.work_cells[owner].take();
            self.append_operation(list, can_launch.then_some(None), cell, None);
        }
    }

    pub fn build_list(&mut self) {
        let index = self.index(LISTS);
        self.settle();
        let slot = LANE_EVENTS + index;
        let old = self.lists[index].take().map(|old| old.list);
        let needs_order = self.slots[slot].kind.is_counter_based();
        // Intel's driver ties a pool event to the counter of the in-order list that it was last
        // appended to, so its state would not outlast this.
        if !needs_order {
            self.slots[slot].event.reset();
            self.slots[slot].state = State::Clear;
        }
        let list = match old {
            Some(list) if self.is_tracing && !needs_order && self.random.bool() => {
                list.reset();
                list
            }
            _ => {
                old.into_iter().for_each(List::destroy);
                let visiting = if self.has_extensions && self.random.bool() {
                    ZE_COMMAND_LIST_FLAG_ENABLE_CMD_VISITING
                } else {
                    0
                };
                let order = if needs_order || self.random.bool() {
                    ZE_COMMAND_LIST_FLAG_IN_ORDER
                } else {
                    0
                };
                self.gpu.regular_list(order | visiting)
            }
        };
        self.fill_work(list, index, true);
        let slot = (self.is_tracing && self.random.bool()).then_some(slot);
        if let Some(slot) = slot.map(|slot| &mut self.slots[slot]) {
            list.signalling(slot.event).launch(slot.kernel);
            if needs_order {
                slot.state = State::Bound;
            }
        }
        list.close();
        self.lists[index] = Some(RegularList { list, slot });
    }

    /// A list may not run again before it has finished.
    pub fn execute_list(&mut self) {
        let index = self.index(LISTS);
        let Some(RegularList { list, slot }) = self.lists[index] else { return };
        self.settle();
        if let Some(slot) = slot.map(|slot| &mut self.slots[slot]) {
            if !slot.kind.is_counter_based() {
                slot.event.reset();
            }
            slot.state =
                State::Signalled(Signaller { list: list.handle(), is_kernel: true, cell: None });
        }
        let target = self.index(if self.is_modern { 3 } else { 2 });
        match self.queues.get(target) {
            None => self.lanes[0].list.execute(list),
            Some(&(queue, fence)) if self.random.u8(..4) == 0 => {
                queue.execute_with_fence(&[list], fence);
                fence.wait();
                fence.reset();
            }
            Some((queue, _)) => queue.execute(&[list]),
        }
    }

    pub fn capture(&mut self) {
        self.settle();
        self.destroy_graph();
        let chosen = self.index(self.lanes.len());
        let lane = self.lanes[chosen];
        let lane = if lane.is_in_order && self.is_tracing { lane } else { self.lanes[0] };
        let counters = (0..LANE_EVENTS).filter(|&slot| self.slots[slot].kind.is_counter_based());
        let mut slots: Vec<_> = counters.collect();
        self.random.shuffle(&mut slots);
        slots.truncate(if lane.can_launch && slots.len() > 1 && self.random.bool() {
            2
        } else {
            0
        });
        self.part_events_from_lists();
        slots.iter().for_each(|&slot| self.slots[slot].state = State::Bound);
        let events: Vec<_> = slots.iter().map(|&slot| self.slots[slot].event).collect();
        let (main, side) = (lane.list, self.side_list);
        let source = main.capture(|| match events[..] {
            [fork, join] => {
                let kernel = if self.is_tracing { self.kernels[0] } else { self.old_kernel };
                main.signalling(fork).launch(kernel);
                side.after(fork).signalling(join).launch(kernel);
                if self.is_tracing {
                    self.fill_work(main, LISTS, true);
                }
                main.wait_on_event(join);
            }
            _ => self.fill_work(main, LISTS, lane.can_launch),
        });
        let executable = source.instantiate();
        // Copies are made from the source: of old work, and for each replay on a copy engine.
        let is_kept = !self.is_tracing || !lane.can_launch || self.random.bool();
        if !is_kept {
            source.destroy();
        }
        let source = is_kept.then_some(source);
        let copy_only = !lane.can_launch;
        self.graph = Some(CapturedGraph { source, executable, events, copy_only, last_lane: 0 });
    }

    /// Replays follow each other with no wait, unless they are on different lanes.
    pub fn replay(&mut self) {
        let (target, count) = (self.index(self.lanes.len()), self.random.u8(1..4));
        let lane = self.lanes[target];
        let Some(graph) = &mut self.graph else { return };
        if lane.is_in_order && lane.can_launch != graph.copy_only {
            let executable = graph.executable;
            if std::mem::replace(&mut graph.last_lane, target) != target {
                self.settle();
            }
            (0..count).for_each(|_| lane.list.replay(executable));
        }
    }

    fn destroy_graph(&mut self) {
        if let Some(graph) = self.graph.take() {
            graph.executable.destroy();
            graph.source.into_iter().for_each(Graph::destroy);
        }
    }

    /// Destroys what could not go on without this event. An executable graph can.
    pub fn destroy_work_with(&mut self, event: Event) {
        if self
            .graph
            .as_ref()
            .is_some_and(|graph| graph.source.is_some() && graph.events.contains(&event))
        {
            self.destroy_graph();
        }
        let signals_it =
            |list: &mut RegularList| list.slot.is_some_and(|slot| self.slots[slot].event == event);
        for list in &mut self.lists {
            list.take_if(signals_it).into_iter().for_each(|regular| regular.list.destroy());
        }
    }
}
