//! `pti-trace run`, from the command line to the files, on the software device.

mod crashes;
mod details;
mod empty;
mod failures;
mod findings;
mod kernel_counters;
mod launchers;
mod one_file;
mod options;
mod own_client;
mod processes;
mod programs;
mod recorded;
mod sandbox;
mod signals;
mod stacks;
mod switching;
mod transparency;
