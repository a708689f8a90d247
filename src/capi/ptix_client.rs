use super::guard::guard;
use super::{ptix, view};
use crate::abi::pti_api_class::*;
use crate::abi::pti_api_group_id::*;
use crate::abi::ptix_record_layout::*;
use crate::abi::*;
use crate::callbacks::{BufferCallbacks, Clock, Layout};
use crate::clients::{ApiGroup, Client};
use crate::demand::Detail::*;
use crate::demand::Views;
use crate::error::Error::BadArgument;
use crate::error::Result;
use crate::runtime;

/// Opens a client, which has callbacks, views, filters, a clock and loss counts of its own. It starts
/// Level Zero, and requests one buffer before it returns. With `PTIX_MAX_CLIENTS` open already, it
/// gives `PTI_ERROR_INTERNAL`.
///
/// An operation is timed once, and goes to each client that had its view on when it was submitted.
/// Nothing that one client does costs another a record.
///
/// # Safety
/// `desc` must be null or readable, and `client` null or writable. The callbacks must stay callable
/// until `ptixClientClose` has returned.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptixClientOpen(
    desc: *const ptix_client_desc,
    client: *mut ptix_client_handle,
) -> pti_result {
    guard(|| {
        // SAFETY: the caller's duty. The size comes first, and says whether the rest is there.
        let (desc, client) = unsafe {
            let size = desc.cast::<u32>().as_ref().ok_or(BadArgument("desc is null"))?;
            if *size as usize != size_of::<ptix_client_desc>() {
                return Err(BadArgument("_struct_size must be sizeof(ptix_client_desc)"));
            }
            (*desc, client.as_mut().ok_or(BadArgument("client is null"))?)
        };
        let (request, complete) =
            desc._request.zip(desc._complete).ok_or(BadArgument("a buffer callback is null"))?;
        let (layout, data) = (layout(desc._layout)?, desc._user_data.expose_provenance());
        // SAFETY: the caller's duty.
        let (callbacks, clock) = unsafe {
            let clock = desc._timestamp.map(|function| Clock::new(function as usize, data));
            (BufferCallbacks::new(request as usize, complete as usize, data, layout), clock)
        };
        let handle = runtime::open(callbacks, clock.unwrap_or(Clock::REAL_TIME))?;
        *client = std::ptr::without_provenance_mut(handle);
        Ok(())
    })
}

/// Disables the client's views, flushes it, and ends its handle. None of its callbacks is called
/// after this has returned, so its operations that have not finished get no record.
#[unsafe(no_mangle)]
pub extern "C" fn ptixClientClose(client: ptix_client_handle) -> pti_result {
    guard(|| runtime::close(client.addr()))
}

/// Switches one of the client's views, as `ptiViewEnable` and `ptiViewDisable` do. `view_kind` is a
/// `pti_view_kind`, or one of the `PTIX_VIEW_` views.
#[unsafe(no_mangle)]
pub extern "C" fn ptixClientEnableView(
    client: ptix_client_handle,
    enable: u32,
    view_kind: u32,
) -> pti_result {
    guard(|| match (open_client(client)?, view_kind, enable != 0) {
        (client, PTIX_VIEW_LAUNCH_GEOMETRY, on) => runtime::switch(client, Views::GEOMETRY, on),
        (client, PTIX_VIEW_RANGE, on) => runtime::switch(client, Views::RANGE, on),
        (client, PTIX_VIEW_MEMORY, on) => runtime::switch(client, Views::MEMORY, on),
        (client, PTIX_VIEW_KERNEL_PROPERTIES, on) => {
            runtime::set_detail(client, KernelProperties, on)
        }
        (client, PTIX_VIEW_KERNEL_NAME, on) => runtime::set_detail(client, KernelNames, on),
        (client, PTIX_VIEW_EXECUTING_DEVICE, on) => {
            runtime::set_detail(client, ExecutingDevice, on)
        }
        (client, PTIX_VIEW_SKIP_POLLS, on) => runtime::set_detail(client, SkipPolls, on),
        (client, kind, true) => runtime::enable(client, view::view(kind)?),
        (client, kind, false) => runtime::disable(client, view::view(kind)?),
    })
}

/// Switches the client's records of one function of `PTI_API_GROUP_LEVELZERO` or
/// `PTI_API_GROUP_SYCL`. Enabling the group's view switches all on, and the first filter call after
/// that first switches all off.
#[unsafe(no_mangle)]
pub extern "C" fn ptixClientEnableApi(
    client: ptix_client_handle,
    enable: u32,
    group: raw_pti_api_group_id,
    api_id: u32,
) -> pti_result {
    guard(|| {
        let (client, group) = (open_client(client)?, api_group(group)?);
        runtime::change_filter(client, group, |filter| filter.select(api_id, enable != 0))
    })
}

/// Switches the client's records of a class of functions, as `ptixClientEnableApi` does for one.
/// `PTI_API_CLASS_ALL` stands for every function of the group.
#[unsafe(no_mangle)]
pub extern "C" fn ptixClientEnableApiClass(
    client: ptix_client_handle,
    enable: u32,
    api_class: raw_pti_api_class,
    group: raw_pti_api_group_id,
) -> pti_result {
    guard(|| {
        let (client, group) = (open_client(client)?, api_group(group)?);
        let class = api_class.try_into().ok().filter(|class| *class != PTI_API_CLASS_RESERVED);
        let class = class.ok_or(BadArgument("unknown API class"))?;
        runtime::change_filter(client, group, |filter| {
            match class {
                PTI_API_CLASS_ALL => filter.select_all(enable != 0),
                class => filter.select_class(class, enable != 0),
            }
            Ok(())
        })
    })
}

/// Delivers the client's records, as `ptiFlushAllViews` does. Inside a buffer or timestamp callback
/// of any client it fails.
#[unsafe(no_mangle)]
pub extern "C" fn ptixClientFlush(client: ptix_client_handle) -> pti_result {
    guard(|| runtime::flush(open_client(client)?))
}

/// How many records the client has lost for that reason since it was opened. Flush first for a final
/// count.
///
/// # Safety
/// `count` must be null or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptixClientGetLostRecords(
    client: ptix_client_handle,
    reason: raw_ptix_loss_reason,
    count: *mut u64,
) -> pti_result {
    // SAFETY: the caller's duty.
    guard(|| unsafe { ptix::write_count(count, ptix::lost(open_client(client)?, reason)?) })
}

/// As `ptixViewGetUnfinishedOperations`, for this client.
///
/// # Safety
/// `count` must be null or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptixClientGetUnfinishedOperations(
    client: ptix_client_handle,
    count: *mut u64,
) -> pti_result {
    // SAFETY: the caller's duty.
    guard(|| unsafe { ptix::write_count(count, runtime::unfinished(open_client(client)?)?) })
}

/// Steps through a buffer of records that have this layout, as `ptiViewGetNextRecord` does. That
/// function takes the layout of the PTI release that the dynamic linker has bound it to.
///
/// # Safety
/// As for `ptiViewGetNextRecord`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptixViewGetNextRecord(
    record_layout: raw_ptix_record_layout,
    buffer: *mut u8,
    valid_bytes: usize,
    record: *mut *mut pti_view_record_base,
) -> pti_result {
    match layout(record_layout) {
        // SAFETY: the caller's duty.
        Ok(layout) => unsafe { view::next_record(buffer, valid_bytes, record, layout) },
        Err(error) => super::guard::fail(&error),
    }
}

pub(super) fn open_client(handle: ptix_client_handle) -> Result<&'static Client> {
    Client::by_handle(handle.addr())
}

fn layout(layout: raw_ptix_record_layout) -> Result<Layout> {
    match layout.try_into() {
        Ok(PTIX_RECORD_LAYOUT_1) => Ok(Layout::Current),
        Ok(PTIX_RECORD_LAYOUT_0_17) => Ok(Layout::Old),
        _ => Err(BadArgument("unknown record layout")),
    }
}

fn api_group(group: raw_pti_api_group_id) -> Result<ApiGroup> {
    match group.try_into() {
        Ok(PTI_API_GROUP_LEVELZERO) => Ok(ApiGroup::Driver),
        Ok(PTI_API_GROUP_SYCL) => Ok(ApiGroup::Runtime),
        _ => Err(BadArgument("the API group must be LEVELZERO or SYCL")),
    }
}
