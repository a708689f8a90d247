//! What the program's calls and the client's requests do to the objects that we know.

pub mod graph;

pub mod append;
pub mod execute;

pub mod collect;
pub mod copy;
pub mod mutate;
pub mod release;
pub mod signal;
