use super::arrays::{self, Array, output, sized_output};
use super::guard::guard;
use crate::abi::*;
use crate::error::Error::BadArgument;
use crate::error::Result;
use crate::metrics::{Profile, StallSession};
use crate::runtime::with_metrics;

pub(super) fn with_session(
    handle: pti_pc_sampling_handle_t,
    work: impl FnOnce(&mut StallSession) -> Result<()>,
) -> pti_result {
    guard(|| with_metrics(|metrics| metrics.stalls.with(handle.addr(), work)))
}

/// The session's state is checked before any argument.
pub(super) fn with_profile(
    handle: pti_pc_sampling_handle_t,
    device: pti_device_handle_t,
    work: impl FnOnce(&Profile) -> Result<()>,
) -> pti_result {
    with_session(handle, |session| {
        let (profiles, device) = (session.results()?, arrays::device(device)?);
        let profile = profiles.iter().find(|profile| profile.device == device);
        work(profile.ok_or(BadArgument("that device was not sampled"))?)
    })
}

/// Opens the session, and switches metrics on for all devices until it is disabled. A view of GPU
/// operations must be enabled. Samples are attributed to the kernels appended from now on.
///
/// # Safety
/// The pointer must be null or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptiPcSamplingEnable(handle: *mut pti_pc_sampling_handle_t) -> pti_result {
    guard(|| {
        // SAFETY: the caller's duty.
        let handle = unsafe { output(handle) }?;
        *handle = with_metrics(|metrics| metrics.enable_stalls())? as _;
        Ok(())
    })
}

/// Chooses the listed devices that can be sampled; without a list, the first one that can.
/// A period of 0 means 100 microseconds.
///
/// # Safety
/// `devices` must be null or as long as the count says.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptiPcSamplingConfigure(
    handle: pti_pc_sampling_handle_t,
    devices: *const pti_device_handle_t,
    device_count: usize,
    sampling_period_ns: u32,
) -> pti_result {
    with_session(handle, |session| {
        // SAFETY: the caller's duty.
        let listed = (!devices.is_null()).then(|| unsafe { arrays::input(devices, device_count) });
        let known = |raw: &[_]| raw.iter().flat_map(|&raw| arrays::device(raw)).collect::<Vec<_>>();
        session.configure(listed.transpose()?.map(known).as_deref(), sampling_period_ns)
    })
}

/// The size of buffer, in bytes, for which the reads from the driver are paced.
///
/// # Safety
/// The pointer must be null or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptiPcSamplingQueryCollectionBufferSize(
    handle: pti_pc_sampling_handle_t,
    buffer_size: *mut usize,
) -> pti_result {
    with_session(handle, |session| {
        // SAFETY: the caller's duty.
        *unsafe { output(buffer_size) }? = session.buffer_size();
        Ok(())
    })
}

/// Changes that size for the next start, within 4 KiB and 64 MiB. The driver's own buffer has a
/// fixed size, so a value above the default of 4 MiB changes nothing. If samples are dropped,
/// lower the size, which makes reads more frequent, or lengthen the sampling period.
#[unsafe(no_mangle)]
pub extern "C" fn ptiPcSamplingSetCollectionBufferSize(
    handle: pti_pc_sampling_handle_t,
    buffer_size: usize,
) -> pti_result {
    with_session(handle, |session| session.set_buffer_size(buffer_size))
}

/// Starts to sample, with the defaults if nothing was configured.
#[unsafe(no_mangle)]
pub extern "C" fn ptiPcSamplingStartCollection(handle: pti_pc_sampling_handle_t) -> pti_result {
    with_session(handle, StallSession::start)
}

/// Reads the last samples and makes the results available.
#[unsafe(no_mangle)]
pub extern "C" fn ptiPcSamplingStopCollection(handle: pti_pc_sampling_handle_t) -> pti_result {
    with_session(handle, StallSession::stop)
}

/// Lists the stall reasons, in the order of their counts. With a null array the count becomes
/// their number; otherwise it states the array's room, and becomes the number written.
///
/// # Safety
/// The count must be null or writable, and the array null or as long as the count says.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptiPcSamplingGetStallReasons(
    handle: pti_pc_sampling_handle_t,
    reasons: *mut pti_pc_sampling_stall_reason_info_t,
    reason_count: *mut usize,
) -> pti_result {
    with_session(handle, |session| {
        // SAFETY: the caller's duty.
        let array = unsafe { Array::new(reasons, reason_count) }?;
        array.fill(session.reasons()?.iter().map(|reason| pti_pc_sampling_stall_reason_info_t {
            _struct_size: size_of::<pti_pc_sampling_stall_reason_info_t>(),
            _name: reason.name.as_ptr(),
            _description: reason.description.as_ptr(),
        }));
        Ok(())
    })
}

/// Lists the devices that were sampled. A count of 0 asks for their number, as a null array does.
///
/// # Safety
/// As for `ptiPcSamplingGetStallReasons`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptiPcSamplingGetProfiledDevices(
    handle: pti_pc_sampling_handle_t,
    devices: *mut pti_device_handle_t,
    device_count: *mut usize,
) -> pti_result {
    with_session(handle, |session| {
        // SAFETY: the caller's duty.
        let array = unsafe { Array::new(devices, device_count) }?.asking_if_empty();
        array.fill(session.results()?.iter().map(|profile| profile.device.raw().cast()));
        Ok(())
    })
}

/// Lists the kernels that have samples, by numbers that stand for their code.
///
/// # Safety
/// As for `ptiPcSamplingGetStallReasons`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptiPcSamplingGetObservedKernelHandles(
    handle: pti_pc_sampling_handle_t,
    device: pti_device_handle_t,
    kernel_handles: *mut u64,
    kernel_count: *mut usize,
) -> pti_result {
    with_profile(handle, device, |profile| {
        // SAFETY: the caller's duty.
        let array = unsafe { Array::new(kernel_handles, kernel_count) }?.asking_if_empty();
        array.fill(profile.kernels.keys().copied());
        Ok(())
    })
}

/// Describes a kernel that has samples.
///
/// # Safety
/// `kernel_info` must be null or writable, with `_aggregated_samples` set as its comment says.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptiPcSamplingGetObservedKernelInfo(
    handle: pti_pc_sampling_handle_t,
    device: pti_device_handle_t,
    kernel_handle: u64,
    kernel_info: *mut pti_pc_sampling_kernel_info_t,
) -> pti_result {
    with_profile(handle, device, |profile| {
        // SAFETY: the caller's duty.
        let info = unsafe { sized_output(kernel_info) }?;
        let kernel = profile.kernel(kernel_handle)?;
        let sums = kernel.sums();
        *info = pti_pc_sampling_kernel_info_t {
            _device: device,
            _kernel_handle: kernel_handle,
            _kernel_name: kernel.name.as_ptr(),
            _reason_count: sums.len(),
            _instructions_with_samples_count: kernel.instructions.len(),
            ..*info
        };
        if !info._aggregated_samples.is_null() {
            // SAFETY: the caller's duty.
            unsafe { arrays::write(info._aggregated_samples, sums.len(), sums) };
        }
        Ok(())
    })
}

/// A kernel's instructions by rising offset, and for each in turn its count for every stall reason.
/// Each array gets as much as fits.
///
/// # Safety
/// Each array must be null or as long as its count says.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptiPcSamplingGetSamplesPerInstruction(
    handle: pti_pc_sampling_handle_t,
    device: pti_device_handle_t,
    kernel_handle: u64,
    instruction_buffer: *mut pti_pc_sampling_instruction_t,
    instruction_buffer_count: usize,
    samples_buffer: *mut u64,
    samples_buffer_count: usize,
) -> pti_result {
    with_profile(handle, device, |profile| {
        if instruction_buffer.is_null() || samples_buffer.is_null() {
            return Err(BadArgument("an array is null"));
        }
        let all = &profile.kernel(kernel_handle)?.instructions;
        let instructions = all.keys().map(|&offset| pti_pc_sampling_instruction_t {
            _instruction_offset: offset,
            _source_info: std::ptr::null_mut(),
        });
        // SAFETY: the caller's duty.
        unsafe {
            arrays::write(instruction_buffer, instruction_buffer_count, instructions);
            arrays::write(samples_buffer, samples_buffer_count, all.values().flatten().copied());
        }
        Ok(())
    })
}

/// A device's totals. `ptixPcSamplingGetStatus` tells more.
///
/// # Safety
/// `device_status` must be null or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptiPcSamplingGetDeviceStatus(
    handle: pti_pc_sampling_handle_t,
    device: pti_device_handle_t,
    device_status: *mut pti_pc_sampling_device_status_t,
) -> pti_result {
    with_profile(handle, device, |profile| {
        // SAFETY: the caller's duty.
        let status = unsafe { sized_output(device_status) }?;
        if status._struct_size != size_of_val(status) {
            return Err(BadArgument("_struct_size is not the structure's size"));
        }
        *status = profile.totals();
        Ok(())
    })
}

/// Ends the session and frees its results.
#[unsafe(no_mangle)]
pub extern "C" fn ptiPcSamplingDisable(handle: pti_pc_sampling_handle_t) -> pti_result {
    guard(|| with_metrics(|metrics| metrics.disable_stalls(handle.addr())))
}
