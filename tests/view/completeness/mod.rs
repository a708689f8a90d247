//! Nothing missing: whatever the program does, each finished operation has one record, with the
//! times that the device says it ran.

mod by_name;
mod events;
mod graphs;
mod lists;
mod losses;
mod mutable;
mod teardown;
mod untimed_runs;
mod waits;
