//! The functions of `pti/ptix.h` with which a client saves its records from a dying process.

use super::guard::guard;
use super::ptix_client::open_client;
use crate::abi::{pti_result, ptix_client_handle};
use crate::{os, runtime};

/// Delivers the records that the library already has for the client, which include the operations
/// that the program has waited for. Unlike `ptixClientFlush`, it calls no driver, and takes no lock
/// that the program's Level Zero calls or the dynamic linker hold.
#[unsafe(no_mangle)]
pub extern "C" fn ptixClientDeliver(client: ptix_client_handle) -> pti_result {
    guard(|| runtime::deliver(open_client(client)?))
}

/// While this is on, the library takes its memory from a reserve instead of `malloc`, and frees
/// none. It is for the last moments of a process, and may be called in a signal handler.
#[unsafe(no_mangle)]
pub extern "C" fn ptixAvoidHeap(enable: u32) -> pti_result {
    os::avoid_heap(enable != 0);
    pti_result::PTI_SUCCESS
}
