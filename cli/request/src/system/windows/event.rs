//! Events that processes find by name.

use super::result::checked;
use pti_os::wide;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::{ptr, time::Duration};
use windows_sys::Win32::Foundation::{DuplicateHandle, HANDLE, WAIT_OBJECT_0};
use windows_sys::Win32::System::Threading::*;

/// It stays set until it is reset, and exists for as long as any process has it.
pub struct Event(OwnedHandle);

impl Event {
    /// Creates the event, or opens it if it exists.
    pub fn create(name: &str) -> Option<Self> {
        // SAFETY: the name has a terminator.
        Self::get(name, |name| unsafe { CreateEventW(ptr::null(), 1, 0, name) })
    }

    pub fn open(name: &str) -> Option<Self> {
        let access = EVENT_MODIFY_STATE | SYNCHRONIZATION_SYNCHRONIZE;
        // SAFETY: the name has a terminator.
        Self::get(name, |name| unsafe { OpenEventW(access, 0, name) })
    }

    fn get(name: &str, open: impl FnOnce(*const u16) -> HANDLE) -> Option<Self> {
        let handle = checked(open(wide(format!(r"Local\pti-trace.{name}")).as_ptr())).ok()?;
        // SAFETY: the handle is new.
        Some(Self(unsafe { OwnedHandle::from_raw_handle(handle) }))
    }

    pub fn set(&self) {
        // SAFETY: the handle is open.
        unsafe { SetEvent(self.0.as_raw_handle()) };
    }

    pub fn reset(&self) {
        // SAFETY: the handle is open.
        unsafe { ResetEvent(self.0.as_raw_handle()) };
    }

    pub fn is_set(&self) -> bool {
        self.is_set_within(Duration::ZERO)
    }

    pub fn is_set_within(&self, time: Duration) -> bool {
        // SAFETY: the handle is open.
        unsafe {
            WaitForSingleObject(self.0.as_raw_handle(), time.as_millis() as u32) == WAIT_OBJECT_0
        }
    }

    /// Makes the event exist until another process ends. That gets a handle without any rights.
    pub(super) fn keep_for(&self, process: HANDLE) {
        let (event, mut copy) = (self.0.as_raw_handle(), ptr::null_mut());
        // SAFETY: the output is writable.
        unsafe { DuplicateHandle(GetCurrentProcess(), event, process, &mut copy, 0, 0, 0) };
    }
}
