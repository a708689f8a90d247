//! `pti-trace run`, from the command line to the files, on the software device.

mod crashes;
mod empty;
mod failures;
mod launchers;
mod one_file;
mod options;
mod own_client;
mod processes;
mod programs;
mod sandbox;
mod transparency;
