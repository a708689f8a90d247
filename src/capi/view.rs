use super::guard::guard;
use crate::abi::pti_api_class::*;
use crate::abi::pti_api_group_id::*;
use crate::abi::*;
use crate::callbacks::{self, BufferCallbacks, Clock, Layout};
use crate::clients::{ApiFilter, ApiGroup, Client};
use crate::error::Error::{self, BadArgument};
use crate::error::Result;
use crate::{correlation, runtime, subscribers};
use std::ffi::{CStr, c_char};

/// Sets where records go, and starts Level Zero. One buffer is requested before this returns.
///
/// The callbacks may be called from any thread, but never two at once. A buffer must have at least
/// 192 bytes and should be aligned to 8; each comes back exactly once, perhaps empty.
///
/// # Safety
/// Both functions must stay callable while a view is enabled and until the last flush.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptiViewSetCallbacks(
    fptr_bufferRequested: pti_fptr_buffer_requested,
    fptr_bufferCompleted: pti_fptr_buffer_completed,
) -> pti_result {
    // SAFETY: the caller's duty.
    unsafe { set_callbacks(fptr_bufferRequested, fptr_bufferCompleted, Layout::of_callback) }
}

pub(super) unsafe fn set_callbacks(
    request: pti_fptr_buffer_requested,
    complete: pti_fptr_buffer_completed,
    layout_of: fn(usize) -> Layout,
) -> pti_result {
    guard(|| {
        let (request, complete) = request.zip(complete).ok_or(BadArgument("a callback is null"))?;
        let (request, complete) = (request as usize, complete as usize);
        // SAFETY: the caller's duty.
        runtime::set_callbacks(unsafe {
            BufferCallbacks::new(request, complete, 0, layout_of(complete))
        })
    })
}

/// Starts recording one kind of record, for all threads. Callbacks must have been set.
#[unsafe(no_mangle)]
pub extern "C" fn ptiViewEnable(view_kind: raw_pti_view_kind) -> pti_result {
    guard(|| runtime::enable(Client::default(), view(view_kind)?))
}

/// Stops recording one kind, however often it was enabled. Operations that were submitted while
/// it was on are still reported, by the first flush after they finish. Every full buffer is handed
/// over before this returns.
#[unsafe(no_mangle)]
pub extern "C" fn ptiViewDisable(view_kind: raw_pti_view_kind) -> pti_result {
    guard(|| runtime::disable(Client::default(), view(view_kind)?))
}

/// Succeeds if tracing can start after the program has created its lists and queues.
#[unsafe(no_mangle)]
pub extern "C" fn ptiViewGPULocalAvailable() -> pti_result {
    guard(runtime::check_can_start_late)
}

/// Delivers all records so far, those of finished operations included, and returns the last
/// buffer. It does not wait for the device. Inside a buffer callback it does nothing.
///
/// It then gives `PTI_ERROR_L0_LOCAL_PROFILING_NOT_SUPPORTED` if, since the last flush, work was
/// lost on a list from before tracing began that the loader or driver is too old to describe.
#[unsafe(no_mangle)]
pub extern "C" fn ptiFlushAllViews() -> pti_result {
    guard(
        || if callbacks::is_inside_callback() { Ok(()) } else { runtime::flush(Client::default()) },
    )
}

/// Steps through a buffer: start with `*record` null, and stop at `PTI_STATUS_END_OF_BUFFER`.
/// A record that does not lie wholly within `valid_bytes` is never given.
///
/// # Safety
/// `buffer` must be null or readable for `valid_bytes`, and `record` null or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptiViewGetNextRecord(
    buffer: *mut u8,
    valid_bytes: usize,
    record: *mut *mut pti_view_record_base,
) -> pti_result {
    // SAFETY: the caller's duty.
    unsafe { next_record(buffer, valid_bytes, record, Layout::Current) }
}

/// # Safety
/// As for `ptiViewGetNextRecord`.
#[inline(always)]
pub(super) unsafe fn next_record(
    buffer: *mut u8,
    valid_bytes: usize,
    record: *mut *mut pti_view_record_base,
    layout: Layout,
) -> pti_result {
    // SAFETY: the caller's duty. A null record has an offset beyond any buffer.
    unsafe {
        if let Some(record) = record.as_mut().filter(|_| layout != Layout::Old && !buffer.is_null())
            && let current = record.addr().wrapping_sub(buffer.addr())
            && let Some(next) = callbacks::next_usual_record(buffer, valid_bytes, current)
        {
            *record = buffer.add(next).cast();
            return pti_result::PTI_SUCCESS;
        }
        next_record_of_any_kind(buffer, valid_bytes, record, layout)
    }
}

/// # Safety
/// As for `ptiViewGetNextRecord`.
#[inline(never)]
unsafe fn next_record_of_any_kind(
    buffer: *mut u8,
    valid_bytes: usize,
    record: *mut *mut pti_view_record_base,
    layout: Layout,
) -> pti_result {
    // SAFETY: the caller's duty.
    let Some(record) = (unsafe { record.as_mut() }) else {
        return super::guard::fail(&BadArgument("record is null"));
    };
    if buffer.is_null() {
        return pti_result::PTI_STATUS_END_OF_BUFFER;
    }
    let current = (!record.is_null()).then(|| record.addr().wrapping_sub(buffer.addr()));
    // SAFETY: the caller's duty.
    match unsafe { callbacks::next_record(buffer, valid_bytes, current, layout) } {
        Ok(Some(offset)) => {
            *record = buffer.wrapping_add(offset).cast();
            pti_result::PTI_SUCCESS
        }
        Ok(None) => pti_result::PTI_STATUS_END_OF_BUFFER,
        Err(error) => super::guard::fail(&error),
    }
}

/// Makes an id current on this thread. While the external correlation view is on, each API
/// record is preceded by one record for each kind that has a current id.
#[unsafe(no_mangle)]
pub extern "C" fn ptiViewPushExternalCorrelationId(
    external_kind: raw_pti_view_external_kind,
    external_id: u64,
) -> pti_result {
    guard(|| {
        correlation::with_external_ids(|ids| ids.push(external_kind, external_id));
        Ok(())
    })
}

/// Takes back this thread's current id of that kind.
///
/// # Safety
/// `p_external_id` must be null or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptiViewPopExternalCorrelationId(
    external_kind: raw_pti_view_external_kind,
    p_external_id: *mut u64,
) -> pti_result {
    guard(|| {
        let id = correlation::with_external_ids(|ids| {
            ids.pop(external_kind, subscribers::is_inside_callback())
        })
        .ok_or(Error::NoExternalId)?;
        // SAFETY: the caller's duty.
        if let Some(output) = unsafe { p_external_id.as_mut() } {
            *output = id;
        }
        Ok(())
    })
}

/// A label for an overhead kind, or `INVALID`. The string is static.
#[unsafe(no_mangle)]
pub extern "C" fn ptiViewOverheadKindToString(r#type: raw_pti_view_overhead_kind) -> *const c_char {
    label(
        &[
            c"INVALID",
            c"UNKNOWN",
            c"RESOURCE",
            c"BUFFER_FLUSH",
            c"BUFFER_DRIVER",
            c"Instrumentation",
        ],
        r#type,
    )
}

/// A label for a memory type, or `INVALID`. The string is static.
#[unsafe(no_mangle)]
pub extern "C" fn ptiViewMemoryTypeToString(r#type: raw_pti_view_memory_type) -> *const c_char {
    label(&[c"Host (User Allocated)", c"Host (Driver Allocated)", c"Device", c"Shared"], r#type)
}

/// A label for a copy's direction, such as `H2D`, or `INVALID`. The string is static.
#[unsafe(no_mangle)]
pub extern "C" fn ptiViewMemcpyTypeToString(r#type: raw_pti_view_memcpy_type) -> *const c_char {
    let name = pti_view_memcpy_type::try_from(r#type).map(pti_view_memcpy_type::name);
    name.map_or(c"INVALID", |name| &name["PTI_VIEW_MEMCPY_TYPE_".len()..]).as_ptr()
}

/// The time now, in nanoseconds on the clock that records use: real time unless another was set.
#[unsafe(no_mangle)]
pub extern "C" fn ptiViewGetTimestamp() -> u64 {
    Client::default().pipeline.clock.now().unwrap_or(0)
}

/// Sets the clock of later records. It must count nanoseconds.
///
/// # Safety
/// The function must stay callable from any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptiViewSetTimestampCallback(
    fptr_timestampRequested: pti_fptr_get_timestamp,
) -> pti_result {
    guard(|| {
        let function = fptr_timestampRequested.ok_or(BadArgument("the callback is null"))?;
        // SAFETY: the caller's duty.
        runtime::set_clock(unsafe { Clock::new(function as usize, 0) })
    })
}

/// The function name for a record's `_api_group` and `_api_id`. The string is static.
///
/// # Safety
/// `name` must be null or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptiViewGetApiIdName(
    r#type: raw_pti_api_group_id,
    unique_id: u32,
    name: *mut *const c_char,
) -> pti_result {
    guard(|| {
        // SAFETY: the caller's duty.
        let name = unsafe { name.as_mut() }.ok_or(BadArgument("name is null"))?;
        let calls = match r#type.try_into() {
            Ok(PTI_API_GROUP_LEVELZERO | PTI_API_GROUP_HYBRID_SYCL_LEVELZERO) => ApiGroup::Driver,
            Ok(PTI_API_GROUP_SYCL) => ApiGroup::Runtime,
            Ok(PTI_API_GROUP_OPENCL) => return Err(NO_OPENCL),
            _ => return Err(BadArgument("that API group has no ids")),
        };
        *name =
            calls.api(unique_id).ok_or(BadArgument("that API group has no such id"))?.name.as_ptr();
        Ok(())
    })
}

/// Switches the records of one Level Zero function. Enabling the driver view switches all on, and
/// the first filter call after that first switches all off.
#[unsafe(no_mangle)]
pub extern "C" fn ptiViewEnableDriverApi(
    enable: u32,
    api_group_id: raw_pti_api_group_id,
    api_id: u32,
) -> pti_result {
    guard(|| {
        if api_group_id == PTI_API_GROUP_OPENCL as u32 {
            return Err(NO_OPENCL);
        }
        change_filter(driver_calls(api_group_id)?, |calls| calls.select(api_id, enable != 0))
    })
}

/// Switches the records of one SYCL runtime function, as `ptiViewEnableDriverApi` does.
#[unsafe(no_mangle)]
pub extern "C" fn ptiViewEnableRuntimeApi(
    enable: u32,
    api_group_id: raw_pti_api_group_id,
    api_id: u32,
) -> pti_result {
    guard(|| change_filter(runtime_calls(api_group_id)?, |calls| calls.select(api_id, enable != 0)))
}

/// Switches the records of a class of Level Zero functions, as `ptiViewEnableDriverApi` does.
/// `PTI_API_CLASS_ALL` switches all on, whatever `enable` is.
#[unsafe(no_mangle)]
pub extern "C" fn ptiViewEnableDriverApiClass(
    enable: u32,
    api_class: raw_pti_api_class,
    group: raw_pti_api_group_id,
) -> pti_result {
    guard(|| {
        change_filter(driver_calls(group)?, |calls| {
            match api_class.try_into().ok() {
                Some(PTI_API_CLASS_RESERVED) => {
                    return Err(BadArgument("that API class is reserved"));
                }
                Some(PTI_API_CLASS_ALL) => calls.select_all(true),
                Some(class) => calls.select_class(class, enable != 0),
                None => {}
            }
            Ok(())
        })
    })
}

/// Switches the records of a class of SYCL runtime functions, as `ptiViewEnableDriverApi` does.
/// The runtime has one class, `PTI_API_CLASS_GPU_OPERATION_CORE`.
#[unsafe(no_mangle)]
pub extern "C" fn ptiViewEnableRuntimeApiClass(
    enable: u32,
    api_class: raw_pti_api_class,
    group: raw_pti_api_group_id,
) -> pti_result {
    guard(|| {
        change_filter(runtime_calls(group)?, |calls| {
            match api_class.try_into().ok() {
                Some(PTI_API_CLASS_RESERVED | PTI_API_CLASS_HOST_OPERATION_SYNCHRONIZATION) => {
                    return Err(BadArgument("the runtime has no such API class"));
                }
                Some(_) => calls.select_class(PTI_API_CLASS_GPU_OPERATION_CORE, enable != 0),
                None => {}
            }
            Ok(())
        })
    })
}

const NO_OPENCL: Error = Error::NotImplemented("Tracing OpenCL");

fn change_filter(group: ApiGroup, change: impl FnOnce(&mut ApiFilter) -> Result<()>) -> Result<()> {
    runtime::change_filter(Client::default(), group, change)
}

pub(super) fn view(kind: raw_pti_view_kind) -> Result<pti_view_kind> {
    kind.try_into()
        .ok()
        .filter(|kind| *kind != pti_view_kind::PTI_VIEW_INVALID)
        .ok_or(BadArgument("unknown view kind"))
}

fn driver_calls(group: raw_pti_api_group_id) -> Result<ApiGroup> {
    matches!(group.try_into(), Ok(PTI_API_GROUP_LEVELZERO | PTI_API_GROUP_ALL))
        .then_some(ApiGroup::Driver)
        .ok_or(BadArgument("the API group must be LEVELZERO or ALL"))
}

fn runtime_calls(group: raw_pti_api_group_id) -> Result<ApiGroup> {
    matches!(group.try_into(), Ok(PTI_API_GROUP_SYCL | PTI_API_GROUP_ALL))
        .then_some(ApiGroup::Runtime)
        .ok_or(BadArgument("the API group must be SYCL or ALL"))
}

fn label(labels: &[&'static CStr], value: u32) -> *const c_char {
    labels.get(value as usize).unwrap_or(&c"INVALID").as_ptr()
}
