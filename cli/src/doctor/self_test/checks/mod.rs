//! The checks. Each is a small Level Zero program, which gives a few words about what it saw.

mod callbacks;
mod clocks;
mod cost;
mod counters;
mod events;
mod life;
mod lists;
mod operations;
mod views;
mod waits;

use super::features;
use super::fixture::Fixture;
use anyhow::Result;
use level_zero::EventKind::*;

pub struct Check {
    pub name: &'static str,
    pub run: fn(&Fixture) -> Result<String>,
}

/// The check that runs without the library. If it fails, the others would fail for the same reason.
pub const BASELINE: &str = "untraced";

const fn check(name: &'static str, run: fn(&Fixture) -> Result<String>) -> Check {
    Check { name, run }
}

pub const CHECKS: &[Check] = &[
    check(BASELINE, operations::untraced),
    check("wait-event", waits::event),
    check("wait-event-query", waits::event_query),
    check("wait-event-poll", waits::event_poll),
    check("wait-barrier", waits::barrier),
    check("wait-list", waits::list),
    check("wait-queue", waits::queue),
    check("wait-fence", waits::fence),
    check("wait-fence-query", waits::fence_query),
    check("wait-device", waits::device),
    check("wait-other-thread", waits::other_thread),
    check("wait-none", waits::none),
    check("event-none", events::none),
    check("event-pool", |fixture| events::of_kind(fixture, Plain)),
    check("event-timestamp", |fixture| events::of_kind(fixture, Timestamp)),
    check("event-mapped", |fixture| events::of_kind(fixture, MappedTimestamp)),
    check("event-counter-pool", |fixture| events::of_kind(fixture, CounterFromPool)),
    check("event-counter-pool-ts", |fixture| events::of_kind(fixture, CounterTimestampFromPool)),
    check("event-counter", |fixture| events::of_kind(fixture, Counter)),
    check("event-counter-ts", |fixture| events::of_kind(fixture, CounterTimestamp)),
    check("event-dependency", events::dependency),
    check("list-in-order", lists::in_order),
    check("list-out-of-order", lists::out_of_order),
    check("list-synchronous", lists::synchronous),
    check("list-regular", lists::regular),
    check("list-on-immediate", lists::on_immediate),
    check("list-graph", |fixture| lists::graph(fixture, false)),
    check("engine-compute", lists::compute_engines),
    check("engine-copy", lists::copy_engines),
    check("engine-tiles", lists::tiles),
    check("launch-indirect", operations::indirect),
    check("launch-arguments", operations::with_arguments),
    check("memory-copy", operations::copies),
    check("memory-region", operations::region),
    check("memory-fill", operations::fills),
    check("memory-peer", operations::peer_copy),
    check("time-clock", clocks::rate),
    check("time-duration", clocks::duration),
    check("time-held-back", clocks::held_back),
    check("time-own-pool", |fixture| clocks::own_timestamps(fixture, Timestamp, false)),
    check("time-own-counter", |fixture| clocks::own_timestamps(fixture, CounterTimestamp, false)),
    check("view-correlation", views::correlation),
    check("view-synchronization", views::synchronization),
    check("view-geometry", views::geometry),
    check("view-callbacks", callbacks::operations),
    check("late-objects", life::late_objects),
    check("late-timestamps", |fixture| clocks::own_timestamps(fixture, CounterTimestamp, true)),
    check("late-regular", |fixture| life::late_list(fixture, fixture.gpu.regular_list(0))),
    check("late-visitable", |fixture| {
        life::late_list(fixture, features::visitable_list(fixture.gpu)?)
    }),
    check("late-graph", |fixture| lists::graph(fixture, true)),
    check("life-threads", life::threads),
    check("life-cycles", life::cycles),
    check("life-backlog", life::backlog),
    check("life-destroy", life::destroy),
    check("life-exit", life::exit),
    check("counters-time", |fixture| counters::if_permitted(counters::over_time(fixture))),
    check("counters-kernel", |fixture| counters::if_permitted(counters::per_kernel(fixture))),
    check("counters-stalls", |fixture| counters::if_permitted(counters::stalls(fixture))),
    check("counters-engines", counters::engines),
    check("cost", cost::per_launch),
];
