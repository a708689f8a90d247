//! What we need to know of the Unified Runtime's functions.

use crate::abi::api_tables::SYCL_APIS;
use crate::abi::pti_api_id_runtime_sycl::*;

/// Whether the call puts work on a queue, which is then its first argument.
#[inline]
pub fn enqueues(api: u32) -> bool {
    static ENQUEUES: [bool; SYCL_APIS.len()] = {
        let mut table = [false; SYCL_APIS.len()];
        let mut id = 0;
        while id < table.len() {
            if let Some(api) = &SYCL_APIS[id] {
                table[id] = matches!(api.name.to_bytes().first_chunk(), Some(b"urEnqueue"));
            }
            id += 1;
        }
        table[urBindlessImagesImageCopyExp_id as usize] = true;
        table
    };
    ENQUEUES.get(api as usize).is_some_and(|enqueues| *enqueues)
}

/// Which argument receives the queue that the call creates.
#[inline]
pub fn new_queue_argument(api: u32) -> Option<usize> {
    match api {
        _ if api == urQueueCreate_id as u32 => Some(3),
        _ if api == urQueueCreateWithNativeHandle_id as u32 => Some(4),
        _ => None,
    }
}

#[inline]
pub fn adds_kernel_to_graph(api: u32) -> bool {
    api == urCommandBufferAppendKernelLaunchExp_id as u32
        || api == urCommandBufferAppendKernelLaunchWithArgsExp_id as u32
}

#[inline]
pub fn runs_graph(api: u32) -> bool {
    api == urEnqueueCommandBufferExp_id as u32 || api == urEnqueueGraphExp_id as u32
}

#[inline]
pub fn waits(api: u32) -> bool {
    api == urQueueFinish_id as u32 || api == urEventWait_id as u32
}
