//! The processes that end with a job, or with this process.

use crate::panics::lock;
use std::sync::Mutex;
use std::{mem, process, ptr};
use windows_sys::Win32::Foundation::HANDLE;
use windows_sys::Win32::System::JobObjects::*;

/// The program's handles of jobs that kill their processes when closed. A copy would keep a job open.
static FATAL: Mutex<Vec<usize>> = Mutex::new(Vec::new());

/// Notes the limits that the program has given a job. Says whether it now kills on closing.
pub fn note(job: HANDLE, limits: JOB_OBJECT_LIMIT) -> bool {
    let mut jobs = lock(&FATAL);
    jobs.retain(|&known| known != job as usize);
    (limits & JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE != 0).then(|| jobs.push(job as usize)).is_some()
}

/// The processes that end with this one, as the interpreter does with a virtual environment's launcher.
/// One that is listed wrongly, because a handle has been reused, is only warned in vain.
pub fn dependants() -> Vec<u32> {
    let members = lock(&FATAL).clone().into_iter().flat_map(|job| members(job as HANDLE));
    members.filter(|&pid| pid != process::id()).collect()
}

/// The ids of a job's processes. There are none if the handle is not, or no longer, that of a job.
pub fn members(job: HANDLE) -> Vec<u32> {
    const MOST: usize = 1 << 14;
    const HEAD: usize = mem::offset_of!(JOBOBJECT_BASIC_PROCESS_ID_LIST, ProcessIdList) / 8;
    let mut list = vec![0_usize; HEAD + MOST];
    let (class, size) = (JobObjectBasicProcessIdList, size_of_val(&list[..]) as u32);
    // Null would stand for this process's own job.
    if !job.is_null() {
        // SAFETY: the list has that size.
        unsafe {
            QueryInformationJobObject(job, class, list.as_mut_ptr().cast(), size, ptr::null_mut())
        };
    }
    list[HEAD..].iter().map(|&pid| pid as u32).take_while(|&pid| pid != 0).collect()
}
