//! Who wants to hear of an operation. That is decided when it is submitted, and it is timed once.

use crate::clients::publish;
use crate::demand::{ClientSet, Demand, Views};
use crate::loss;
use crate::pipeline::event::Work;
use crate::subscribers::Needs;

/// What clients and subscribers want of the operations that are submitted at one moment.
#[derive(Clone, Copy)]
pub struct Interest {
    demand: Demand,
    in_completions: bool,
}

impl Interest {
    #[inline(always)]
    pub fn now() -> Self {
        let demand = Demand::for_views(Views::DEVICE.union(Views::GEOMETRY));
        Self { demand, in_completions: Needs::COMPLETIONS.is_on() }
    }

    pub fn remove(&mut self, client: ClientSet) {
        self.demand = self.demand.without(client);
    }

    /// Whether operations of these views have to be timed.
    #[inline(always)]
    pub fn needs_timing(self, views: Views) -> bool {
        self.demand.meets(views) || self.in_completions
    }

    /// Whether an operation with this audience must be timed.
    #[inline(always)]
    pub fn needs_timing_for(self, audience: Audience) -> bool {
        !audience.clients.is_empty() || self.in_completions
    }

    #[inline(always)]
    pub fn audience(self, work: &Work) -> Audience {
        let clients = |views| self.demand.clients(views);
        // Each view is a constant, so that each look-up is one shift.
        let recorders = match work {
            Work::Kernel { .. } => clients(Views::KERNEL),
            other => clients(other.view()),
        };
        Audience { clients: recorders, with_geometry: clients(Views::GEOMETRY), is_announced: true }
    }

    /// The audience of a record that stands for a whole list or graph.
    pub fn audience_of_whole_run(self) -> Audience {
        Audience { clients: self.demand.clients(Views::KERNEL), ..Audience::default() }
    }

    /// Counts operations of these views as lost, for the clients that have one of them on.
    pub fn lose(self, views: Views, reason: loss::Reason, count: usize) {
        publish::loss(self.demand.clients(views), reason, count);
    }
}

/// Who is to hear of one operation once it has finished.
#[derive(Clone, Copy, Default)]
pub struct Audience {
    /// The clients that had its view on.
    pub clients: ClientSet,
    pub with_geometry: ClientSet,
    /// Subscribers know it. They do not know a record that stands for a whole list or graph.
    pub is_announced: bool,
}

impl Audience {
    pub fn remove(&mut self, client: ClientSet) {
        self.clients = self.clients - client;
    }

    pub fn lose(self, reason: loss::Reason) {
        publish::loss(self.clients, reason, 1);
    }
}
