//! Executable graphs.

use super::*;
use crate::config::CONFIG;
use crate::engine::{Command, Completion, Operation, Signal, Wait};
use crate::failure::{Outcome, misuse, valid};
use std::sync::Arc;

pub struct ExecutableGraph {
    pub source: Ref<Graph>,
    commands: Arc<Vec<Command>>,
    /// The forks, each of which runs on the list that captured it. Empty if the graph is flat.
    branches: Vec<Ref<List>>,
    /// The external counter-based events that it signals.
    counters: Vec<(Ref<Event>, Arc<Completion>, Position)>,
    _buffers: Vec<QueryBuffer>,
}

impl ExecutableGraph {
    /// Binds the events as a regular list would, so each counter-based event that the graph
    /// signals stops referring to whatever it stood for.
    pub fn new(source: Ref<Graph>) -> Outcome<Self> {
        valid(!source.is_open() && source.is_joined())?;
        valid(source.state.lock().primary.is_some())?;
        let kept = source.state.lock().kept.clone();
        let (mut commands, mut counters, mut buffers) = (Vec::new(), Vec::new(), Vec::new());
        let counter = Counter::default();
        for Kept { call, list, target, .. } in kept {
            call.kernels.iter().for_each(|kernel| kernel.check_original());
            let external = call.signal.filter(|event| event.graph_external);
            let (context, position) = (source.context, counter.advance());
            let command =
                call.bind(Target { context, immediate: false, position, ..target }, list)?;
            let signal = command.signal.as_ref().map(|signal| signal.completion.clone());
            counters.extend(external.zip(signal).map(|(event, signal)| (event, signal, position)));
            buffers.extend(QueryBuffer::of(&command.operation));
            commands.push(command);
        }
        let branches = if CONFIG.profile.traps { Vec::new() } else { source.branches() };
        Ok(Self { source, commands: Arc::new(commands), branches, counters, _buffers: buffers })
    }

    /// The operation that runs all its commands on one lane.
    pub fn flat_replay(&self) -> Operation {
        for (event, counter, position) in self.counters.iter().filter(|(event, ..)| event.is_live())
        {
            event.refer_to(counter.clone(), *position);
        }
        Operation::Lists([self.commands.clone()].into_iter().collect())
    }

    pub fn has_branches(&self) -> bool {
        !self.branches.is_empty()
    }

    /// Spreads its commands over `main` and the branches. `whole` has the events of the replay.
    pub fn submit_branches(&self, main: &Submitter, mut whole: Command) -> Outcome {
        if self.branches.iter().any(|list| !list.is_live()) {
            misuse("a graph is replayed after the list that captured a branch was destroyed");
        }
        let waits = std::mem::take(&mut whole.waits);
        main.lane.submit(Command { waits, ..Command::internal(Operation::Begin) });
        for command in self.commands.iter() {
            let branch = self.branches.iter().find(|list| list.address() == command.list);
            let submitter = branch.map_or(Ok(main), |list| list.submitter())?;
            submitter.lane.submit(Command { queue: main.lane.handle, ..command.clone() });
        }
        for list in &self.branches {
            let end = Arc::<Completion>::default();
            let signal = Some(Signal::internal(end.clone()));
            list.submitter()?.lane.submit(Command { signal, ..Command::internal(Operation::Hint) });
            whole.waits.push(Wait::on(end));
        }
        main.submit(Command { operation: Operation::End, ..whole })
    }
}
