//! The driver, its extensions, and contexts.

use super::prelude::*;
use crate::entry::Function;

const VERSION_1_0: u32 = 0x1_0000;
const VERSION_1_1: u32 = 0x1_0001;

const EXTENSIONS: &[(&[u8], u32)] = &[
    (ZE_GLOBAL_OFFSET_EXP_NAME, VERSION_1_0),
    (ZE_MODULE_PROGRAM_EXP_NAME, VERSION_1_0),
    (ZE_PCI_PROPERTIES_EXT_NAME, VERSION_1_0),
    (ZE_DEVICE_IP_VERSION_EXT_NAME, VERSION_1_0),
    (ZE_MEMORY_FREE_POLICIES_EXT_NAME, VERSION_1_0),
    (ZE_IMAGE_COPY_EXT_NAME, VERSION_1_0),
    (ZE_EVENT_QUERY_TIMESTAMPS_EXP_NAME, VERSION_1_0),
    (ZE_EVENT_QUERY_KERNEL_TIMESTAMPS_EXT_NAME, VERSION_1_0),
    (ZE_KERNEL_MAX_GROUP_SIZE_PROPERTIES_EXT_NAME, VERSION_1_0),
];

const RECENT_EXTENSIONS: &[(&[u8], u32)] = &[
    (ZE_DRIVER_DDI_HANDLES_EXT_NAME, VERSION_1_1),
    (ZE_EVENT_POOL_COUNTER_BASED_EXP_NAME, VERSION_1_0),
    (b"ZEX_counter_based_event", VERSION_1_0),
    (ZE_IMMEDIATE_COMMAND_LIST_APPEND_EXP_NAME, VERSION_1_0),
    (ZE_MUTABLE_COMMAND_LIST_EXP_NAME, VERSION_1_1),
    (ZE_RECORD_REPLAY_GRAPH_EXT_NAME, VERSION_1_0),
    (ZET_METRIC_GROUP_MARKER_EXP_NAME, VERSION_1_0),
    (ZET_METRICS_RUNTIME_ENABLE_DISABLE_EXP_NAME, VERSION_1_0),
    (ZE_COMMAND_VISIT_EXT_NAME.to_bytes(), VERSION_1_0),
];

/// Those of our functions that Intel's driver 26.27 hands out by name.
const SERVED_BY_NAME: &[Function] = &[
    Function::zeCommandListAppendGraphExp,
    Function::zeCommandListAppendHostFunction,
    Function::zeCommandListBeginCaptureIntoGraphExp,
    Function::zeCommandListBeginGraphCaptureExp,
    Function::zeCommandListEndGraphCaptureExp,
    Function::zeCommandListGetContextHandle,
    Function::zeCommandListGetDeviceHandle,
    Function::zeCommandListGetFlags,
    Function::zeCommandListGetGraphExp,
    Function::zeCommandListGetOrdinal,
    Function::zeCommandListImmediateGetFlags,
    Function::zeCommandListImmediateGetIndex,
    Function::zeCommandListImmediateGetMode,
    Function::zeCommandListImmediateGetPriority,
    Function::zeCommandListInstantiateGraphExp,
    Function::zeCommandListIsGraphCaptureEnabledExp,
    Function::zeCommandListIsImmediate,
    Function::zeCommandListIsMutableExp,
    Function::zeCommandListVisitExt,
    Function::zeCommandQueueGetFlags,
    Function::zeCommandQueueGetIndex,
    Function::zeCommandQueueGetMode,
    Function::zeCommandQueueGetOrdinal,
    Function::zeCommandQueueGetPriority,
    Function::zeEventGetCounterBasedFlags,
    Function::zeExecutableGraphDestroyExp,
    Function::zeExecutableGraphGetSourceGraphExt,
    Function::zeGraphCreateExp,
    Function::zeGraphDestroyExp,
    Function::zeGraphGetPrimaryCommandListExt,
    Function::zeGraphIsEmptyExp,
    Function::zeGraphVisitExt,
    Function::zetDeviceDisableMetricsExp,
    Function::zetDeviceEnableMetricsExp,
    Function::zexCounterBasedEventCreate2,
    Function::zexEventGetDeviceAddress,
    Function::zexKernelGetBaseAddress,
];

pub fn zeInit(flags: ze_init_flags_t) -> Outcome {
    require(flags == 0 || flags & ZE_INIT_FLAG_GPU_ONLY != 0, ZE_RESULT_ERROR_UNINITIALIZED)?;
    if is_enabled_by_variable() { check_permission() } else { Ok(()) }
}

pub fn zeInitDrivers(
    count: &mut u32,
    drivers: Array<ze_driver_handle_t>,
    desc: &mut ze_init_driver_type_desc_t,
) -> Outcome {
    require(desc.flags & ZE_INIT_DRIVER_TYPE_FLAG_GPU != 0, ZE_RESULT_ERROR_UNINITIALIZED)?;
    zeInit(0)?;
    zeDriverGet(count, drivers)
}

pub fn zeDriverGet(count: &mut u32, mut drivers: Array<ze_driver_handle_t>) -> Outcome {
    drivers.enumerate(count, 1).fill(DRIVER.handle());
    Ok(())
}

pub fn zeDriverGetApiVersion(_: Ref<Driver>, version: &mut ze_api_version_t) -> Outcome {
    give(version, CONFIG.profile.api_version)
}

pub fn zeDriverGetProperties(_: Ref<Driver>, properties: &mut ze_driver_properties_t) -> Outcome {
    let build = if CONFIG.profile.is_recent() { 0x0106_0000 + 35000 } else { 0x0103_0000 + 28000 };
    fill!(properties, uuid: ze_driver_uuid_t { id: *b"soft_device\0\0\0\0\0" }, driverVersion: build);
    let handles = chained!(properties, ZE_STRUCTURE_TYPE_DRIVER_DDI_HANDLES_EXT_PROPERTIES
        => &mut ze_driver_ddi_handles_ext_properties_t);
    if let Some(handles) = handles.filter(|_| CONFIG.profile.is_recent()) {
        handles.flags = ZE_DRIVER_DDI_HANDLE_EXT_FLAG_DDI_HANDLE_EXT_SUPPORTED;
    }
    Ok(())
}

pub fn zeDriverGetExtensionProperties(
    _: Ref<Driver>,
    count: &mut u32,
    mut properties: Array<ze_driver_extension_properties_t>,
) -> Outcome {
    let recent = if CONFIG.profile.is_recent() { RECENT_EXTENSIONS } else { &[] };
    let all = [EXTENSIONS, recent].concat();
    for (property, (name, version)) in properties.enumerate(count, all.len()).iter_mut().zip(all) {
        *property = ze_driver_extension_properties_t { name: characters(name), version };
    }
    Ok(())
}

pub fn zeDriverGetExtensionFunctionAddress(
    _: Ref<Driver>,
    name: &CStr,
    address: &mut *mut c_void,
) -> Outcome {
    let served = if CONFIG.profile.is_recent() { SERVED_BY_NAME } else { &[] };
    let function = served.iter().find(|function| function.c_name() == name);
    *address = function.map_or(std::ptr::null_mut(), |function| function.address());
    valid(function.is_some())
}

pub fn zeDriverGetLastErrorDescription(_: Ref<Driver>, text: &mut *const c_char) -> Outcome {
    give(text, c"".as_ptr())
}

pub fn zeContextCreate(
    _: Ref<Driver>,
    _: &ze_context_desc_t,
    context: &mut ze_context_handle_t,
) -> Outcome {
    give(context, Ref::create(Context).handle())
}

pub fn zeContextCreateEx(
    driver: Ref<Driver>,
    desc: &ze_context_desc_t,
    count: u32,
    devices: Array<ze_device_handle_t>,
    context: &mut ze_context_handle_t,
) -> Outcome {
    devices.objects::<Device, Vec<_>>(count)?;
    zeContextCreate(driver, desc, context)
}

pub fn zeContextDestroy(context: Ref<Context>) -> Outcome {
    context.destroy();
    Ok(())
}

pub fn zeContextGetStatus(_: Ref<Context>) -> Outcome {
    engine::alive()
}
