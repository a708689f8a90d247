//! The agent's own client of the library, beside any that the program has.

use crate::output::Output;
use crate::panics::guarded;
use pti_abi::*;
use std::alloc::{self, Layout};
use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

const BUFFER: Layout = Layout::new::<[u64; 32 << 10]>();

/// The views that only change the records of others.
const DETAILS: [u32; 4] = [
    PTIX_VIEW_KERNEL_PROPERTIES,
    PTIX_VIEW_KERNEL_NAME,
    PTIX_VIEW_EXECUTING_DEVICE,
    PTIX_VIEW_SKIP_POLLS,
];

/// An open client, whose records go to `output`. Dropping it closes it.
pub struct Client {
    pub pti: &'static Pti,
    pub output: Arc<Output>,
    pub handle: ptix_client_handle,
    user_data: Arc<UserData>,
}

// SAFETY: the handle is valid on every thread.
unsafe impl Send for Client {}
// SAFETY: as above.
unsafe impl Sync for Client {}

/// What the callbacks' user data points to.
type UserData = (&'static Pti, Arc<Output>);

impl Client {
    /// Opens a client on the real-time clock, with no view on.
    pub fn open(pti: &'static Pti, output: Arc<Output>) -> Result<Self, Failure> {
        let user_data = Arc::new((pti, output.clone()));
        let description = ptix_client_desc {
            _struct_size: size_of::<ptix_client_desc>() as u32,
            _layout: ptix_record_layout::PTIX_RECORD_LAYOUT_1 as u32,
            _request: Some(request),
            _complete: Some(complete),
            _timestamp: None,
            _user_data: Arc::as_ptr(&user_data).cast_mut().cast(),
        };
        let mut handle = ptr::null_mut();
        // SAFETY: the callbacks are never unloaded, and their data outlives the client.
        pti.check(unsafe { pti.ptixClientOpen(&description, &mut handle) })?;
        Ok(Self { pti, output, handle, user_data })
    }

    /// Asks for all that makes records fuller. It yields nothing and costs nothing while the views
    /// are off, so it stays on.
    pub fn ask_for_details(&self) {
        for view in DETAILS {
            if let Err(failure) = self.enable_view(view, true) {
                self.output.warn(&format!("The records lack some details: {failure}"));
            }
        }
        if self.output.walker.is_some() {
            let user_data = Arc::as_ptr(&self.user_data).cast_mut().cast();
            // SAFETY: the callback is never unloaded, and its data outlives the client.
            let result =
                unsafe { self.pti.ptixClientSetTagCallback(self.handle, Some(stack), user_data) };
            if let Err(failure) = self.pti.check(result) {
                self.output.warn(&format!("There are no stacks: {failure}"));
            }
        }
    }

    pub fn enable_view(&self, view: u32, is_on: bool) -> Result<(), Failure> {
        // SAFETY: the client is open.
        self.pti.check(unsafe { self.pti.ptixClientEnableView(self.handle, is_on.into(), view) })
    }

    /// Moves all of the library's records into the capture, and its counts of those that are lost.
    pub fn flush(&self) {
        // SAFETY: the client is open.
        unsafe { self.pti.ptixClientFlush(self.handle) };
        self.count_losses();
    }

    /// Moves the records that the library has already collected into the capture.
    pub fn deliver(&self) {
        // SAFETY: the client is open.
        unsafe { self.pti.ptixClientDeliver(self.handle) };
    }

    pub fn count_losses(&self) {
        for reason in (1..).map_while(|reason| ptix_loss_reason::try_from(reason).ok()) {
            // SAFETY: the string is static.
            let sentence = unsafe { text(self.pti.ptixLossReasonToString(reason as u32)) };
            let total = self.lost(reason);
            self.output.lock().recorder.loss(&sentence, total, !reason.is_certain());
        }
    }

    /// The library's count of losses for a reason.
    pub fn lost(&self, reason: ptix_loss_reason) -> u64 {
        let mut total = 0;
        // SAFETY: `total` is writable.
        unsafe { self.pti.ptixClientGetLostRecords(self.handle, reason as u32, &mut total) };
        total
    }

    /// How many operations have been submitted and have no record yet.
    pub fn unfinished_operations(&self) -> u64 {
        let mut count = 0;
        // SAFETY: the count is writable.
        unsafe { self.pti.ptixClientGetUnfinishedOperations(self.handle, &mut count) };
        count
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        // SAFETY: the client is open.
        if unsafe { self.pti.ptixClientClose(self.handle) } != pti_result::PTI_SUCCESS {
            // The callbacks may still run.
            std::mem::forget(self.user_data.clone());
        }
    }
}

/// Gives the id of the stack of the program's thread that calls it.
unsafe extern "C" fn stack(_: u32, user_data: *mut c_void) -> u32 {
    // SAFETY: the data is that of `open`.
    let (_, output) = unsafe { &*user_data.cast::<UserData>() };
    let mut id = 0;
    guarded(|| id = output.walker.as_ref().map_or(0, |walker| walker.take()));
    id
}

unsafe extern "C" fn request(buffer: *mut *mut u8, size: *mut usize, _: *mut c_void) {
    // SAFETY: the library passes two outputs.
    unsafe {
        *buffer = alloc::alloc(BUFFER);
        *size = if (*buffer).is_null() { 0 } else { BUFFER.size() };
    }
}

unsafe extern "C" fn complete(buffer: *mut u8, _: usize, used: usize, user_data: *mut c_void) {
    // SAFETY: the data is that of `open`, and the buffer is from `request`, with records in it.
    unsafe {
        let (pti, output) = &*user_data.cast::<UserData>();
        guarded(|| output.lock().buffer(pti, buffer, used));
        if !buffer.is_null() {
            alloc::dealloc(buffer, BUFFER);
        }
    }
}
