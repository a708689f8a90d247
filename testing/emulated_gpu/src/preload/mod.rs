//! What preloading this library changes in a program.

mod files;
mod restart;
