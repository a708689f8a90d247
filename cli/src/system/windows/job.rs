//! A job object, which holds a child and its descendants.

use pti_trace_request::system::checked;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::process::Child;
use std::{io, ptr};
use windows_sys::Win32::System::JobObjects::*;

/// If this process is killed while the job exists, so are the job's. Dropping it lets them run on.
///
/// A descendant can leave it by asking, or unasked through a nested job with silent breakaway.
pub struct Job(OwnedHandle);

impl Job {
    pub fn of(child: &Child) -> io::Result<Self> {
        // SAFETY: the pointers may be null, and the handle is new.
        let job = Self(unsafe {
            OwnedHandle::from_raw_handle(checked(CreateJobObjectW(ptr::null(), ptr::null()))?)
        });
        job.limit(JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)?;
        // SAFETY: both handles are open.
        checked(unsafe { AssignProcessToJobObject(job.0.as_raw_handle(), child.as_raw_handle()) })?;
        Ok(job)
    }

    /// Whether all its processes have ended.
    pub fn is_empty(&self) -> bool {
        let mut counts = JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default();
        let (job, class) = (self.0.as_raw_handle(), JobObjectBasicAccountingInformation);
        let (output, size) = ((&raw mut counts).cast(), size_of_val(&counts) as u32);
        // SAFETY: the output is of that class and size.
        unsafe { QueryInformationJobObject(job, class, output, size, ptr::null_mut()) };
        counts.ActiveProcesses == 0
    }

    fn limit(&self, flags: JOB_OBJECT_LIMIT) -> io::Result<()> {
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        // Without this, a program could not create a process that asks to be in no job.
        limits.BasicLimitInformation.LimitFlags = flags | JOB_OBJECT_LIMIT_BREAKAWAY_OK;
        let (job, class) = (self.0.as_raw_handle(), JobObjectExtendedLimitInformation);
        let (input, size) = ((&raw const limits).cast(), size_of_val(&limits) as u32);
        // SAFETY: the input is of that class and size.
        checked(unsafe { SetInformationJobObject(job, class, input, size) }).map(drop)
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        let _ = self.limit(0);
    }
}
