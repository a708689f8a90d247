//! The dispatch tables: those that the loader has the driver fill, and those that handles point to.

use super::Function::{self, *};
use crate::config::CONFIG;
use level_zero_sys::*;
use std::ffi::c_void;
use std::sync::LazyLock;

/// The minor version of Level Zero in which a table grew by this function and those after it.
/// Where that is not known for certain the number is a later one, which is the safe side.
fn first_of_version(slot: usize, function: Function) -> Option<u32> {
    Some(match function {
        zeDriverGetExtensionFunctionAddress | zeDeviceGetGlobalTimestamps | zeContextCreateEx => 1,
        zeDeviceReserveCacheExt | zeKernelSchedulingHintExp => 2,
        zeDevicePciGetPropertiesExt | zeCommandListAppendImageCopyToMemoryExt => 3,
        zeImageGetAllocPropertiesExt | zeMemFreeExt | zeModuleInspectLinkageExt => 3,
        zeImageViewCreateExt => 5,
        zeDriverGetLastErrorDescription | zeCommandListHostSynchronize | zeMemPutIpcHandle => 6,
        zeEventPoolPutIpcHandle | zeEventQueryKernelTimestampsExt => 6,
        zeDeviceGetRootDevice | zeMemSetAtomicAccessAttributeExp => 7,
        zeCommandQueueGetOrdinal | zeCommandListGetDeviceHandle | zeImageGetDeviceOffsetExp => 9,
        zeMemGetPitchFor2dImage | zeEventPoolGetContextHandle | zeEventGetEventPool => 9,
        zeInitDrivers | zeCommandListGetNextCommandIdWithKernelsExp => 10,
        zeKernelGetBinaryExp => 11,
        zeDeviceImportExternalSemaphoreExt | zeCommandListAppendSignalExternalSemaphoreExt => 12,
        zeDriverRTASFormatCompatibilityCheckExt | zeDeviceGetVectorWidthPropertiesExt => 13,
        zeDriverGetDefaultContext | zeDeviceSynchronize => 14,
        zeCommandListAppendLaunchKernelWithParameters => 14,
        zeEventCounterBasedCreate => 15,
        zeDeviceGetAggregatedCopyOffloadIncrementValue | zeCommandQueueGetFlags => 17,
        zeCommandListAppendMemoryCopyWithParameters | zeCommandListIsMutableExp => 17,
        zeMemGetIpcHandleWithProperties | zeEventGetCounterBasedFlags => 17,
        zeKernelGetAllocationPropertiesExp | zePhysicalMemGetProperties => 17,
        zeGraphCreateExt | zeExecutableGraphGetSourceGraphExt => 17,
        zesDriverEventListenEx => 1,
        zesDriverGet => 5,
        zesDriverGetExtensionProperties | zesDriverGetExtensionFunctionAddress => 8,
        zetMetricGroupGetGlobalTimestampsExp => 5,
        zetMetricGroupGetExportDataExp => 6,
        zesEngineGetActivityExt => 7,
        zetMetricGroupCreateExp => 9,
        zetDeviceGetConcurrentMetricGroupsExp | zetMetricTracerCreateExp => 10,
        zetMetricCreateFromProgrammableExp2 | zetDeviceCreateMetricGroupsFromMetricsExp => 11,
        zetDeviceEnableMetricsExp | zetCommandListAppendMarkerExp => 13,
        zesDeviceEnumActiveVFExp | zesVFManagementGetVFCapabilitiesExp => 12,
        zesDeviceEventRegister => 17,
        _ if ["Metric", "zesEngine", "zesDevice", "zesVF"]
            .iter()
            .any(|part| function.name().contains(part)) =>
        {
            return None;
        }
        // Nothing else in the tools, system and runtime tables is implemented, so an old loader needs
        // only the first slots, which it calls without a check.
        _ if slot > 0 && !function.name().as_bytes()[2].is_ascii_uppercase() => 17,
        _ => return None,
    })
}

/// An older loader's table is shorter, so this writes only the slots of its version.
///
/// # Safety
/// `table` must be the table of `functions` in that version.
unsafe fn fill(
    version: ze_api_version_t,
    table: *mut *mut c_void,
    functions: &[Function],
) -> ze_result_t {
    if table.is_null() {
        return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
    }
    if version >> 16 != 1 {
        return ZE_RESULT_ERROR_UNSUPPORTED_VERSION;
    }
    crate::system::stay_loaded();
    let minor = version.min(CONFIG.profile.api_version) & 0xffff;
    let exists = |&(slot, &function): &_| first_of_version(slot, function).unwrap_or(0) <= minor;
    for (slot, function) in functions.iter().enumerate().take_while(exists) {
        // SAFETY: the slot exists in the caller's version.
        unsafe { table.add(slot).write(function.address()) };
    }
    ZE_RESULT_SUCCESS
}

macro_rules! define_tables {
    ($($getter:ident($table:ty) { $($slot:ident: $function:ident),* })*) => {
        /// In the order of the `*_dditable_driver_t` structures.
        const TABLES: &[(&str, &[Function])] = &[$((stringify!($getter), &[$($function),*])),*];
        $(
            #[unsafe(no_mangle)]
            unsafe extern "C" fn $getter(version: ze_api_version_t, table: *mut $table) -> ze_result_t {
                // SAFETY: the loader passes this table in its own version.
                unsafe { fill(version, table.cast(), &[$($function),*]) }
            }
        )*
    };
}
for_each_dispatch_table!(define_tables);

/// A `ze_handle_t`: the addresses of the core, tools, system and runtime tables, through which
/// the loader dispatches when there are several drivers.
pub fn handle_header() -> [usize; 4] {
    static HEADER: LazyLock<[usize; 4]> =
        LazyLock::new(|| ["zeGet", "zetGet", "zesGet", "zerGet"].map(table_of_tables));
    *HEADER
}

/// A `*_dditable_driver_t`: a word with the version and the "valid" byte, then the tables.
fn table_of_tables(prefix: &str) -> usize {
    let leak = |words: Vec<usize>| words.leak().as_ptr() as usize;
    let tables = TABLES.iter().filter(|(getter, _)| getter.starts_with(prefix));
    let tables = tables.map(|(_, all)| leak(all.iter().map(|f| f.address() as usize).collect()));
    leak([ZE_API_VERSION_CURRENT as usize | 1 << 32].into_iter().chain(tables).collect())
}
