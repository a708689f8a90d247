//! The features that a loader, driver or device need not have. A check that lacks one is skipped.

use anyhow::Result;
use level_zero::{Event, EventKind, Gpu, List, Refusal, catch, loader};
use level_zero_sys::*;

/// Something that this loader, driver or device does not have, which is nobody's fault.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Lacks(pub String);

/// The functions that may be missing although the driver states their version or extension.
const OPTIONAL: [&str; 5] = [
    "zeCommandListAppendLaunchKernelWithArguments",
    "zeCommandListBeginGraphCaptureExt",
    "zeCommandListImmediateAppendCommandListsExp",
    "zeDeviceSynchronize",
    "zeEventCounterBasedCreate",
];

/// Makes an error of a refused call, which is [`Lacks`] if the function is optional and missing.
pub fn judge(refusal: Refusal) -> anyhow::Error {
    // Old loaders answer "uninitialised" for a function that the driver lacks.
    let missing = [ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, ZE_RESULT_ERROR_UNINITIALIZED];
    if OPTIONAL.contains(&refusal.function) && missing.contains(&refusal.code) {
        return Lacks(format!("this loader or driver lacks it: {refusal}")).into();
    }
    refusal.into()
}

/// Fails with [`Lacks`] unless the thing is there.
pub fn require(is_there: bool, otherwise: &str) -> Result<()> {
    if is_there { Ok(()) } else { Err(Lacks(otherwise.into()).into()) }
}

/// Requires Level Zero 1.`minor`.
pub fn require_api(gpu: Gpu, minor: u32) -> Result<()> {
    let lack = format!("the driver is older than Level Zero 1.{minor}");
    require(gpu.device.driver.api_version() >= (1, minor), &lack)
}

/// Requires an extension, whose name may end in a null byte.
pub fn require_extension(gpu: Gpu, name: &[u8]) -> Result<()> {
    let name = String::from_utf8_lossy(name.strip_suffix(b"\0").unwrap_or(name)).into_owned();
    require(gpu.device.driver.extensions().contains(&name), &format!("the driver lacks {name}"))
}

/// Whether the driver can tell where a kernel's code lies, and how long that is.
pub fn locates_code(gpu: Gpu) -> bool {
    let function = catch(|| gpu.device.driver.function_address(c"zexKernelGetBaseAddress"));
    function.is_ok_and(|function| !function.is_null()) && loader().zeKernelGetBinaryExp.is_some()
}

/// Whether there is a wait for an immediate list, which old loaders lack.
pub fn can_wait_for_lists(gpu: Gpu) -> bool {
    loader().zeCommandListHostSynchronize.is_some() && require_api(gpu, 6).is_ok()
}

/// Whether there are in-order lists. Counter-based events exist only for them, so their extension
/// proves it of a driver that states an older version.
pub fn has_in_order_lists(gpu: Gpu) -> bool {
    require_api(gpu, 7).is_ok()
        || require_extension(gpu, ZE_EVENT_POOL_COUNTER_BASED_EXP_NAME).is_ok()
}

pub fn require_in_order_lists(gpu: Gpu) -> Result<()> {
    require(has_in_order_lists(gpu), "the driver has no in-order lists")
}

/// Makes an asynchronous immediate list of each kind that the driver has.
pub fn immediate_lists(gpu: Gpu) -> Vec<List> {
    let in_order = has_in_order_lists(gpu).then(|| gpu.immediate_list());
    in_order.into_iter().chain([gpu.unordered_immediate_list()]).collect()
}

/// Makes a regular list of each kind that the driver has.
pub fn regular_lists(gpu: Gpu) -> Vec<List> {
    let in_order = has_in_order_lists(gpu).then_some(ZE_COMMAND_LIST_FLAG_IN_ORDER);
    in_order.into_iter().chain([0]).map(|flags| gpu.regular_list(flags)).collect()
}

/// Makes an in-order regular list that Intel's driver can copy later.
pub fn visitable_list(gpu: Gpu) -> Result<List> {
    require_extension(gpu, ZE_COMMAND_VISIT_EXT_NAME.to_bytes())?;
    require_in_order_lists(gpu)?;
    let flags = ZE_COMMAND_LIST_FLAG_IN_ORDER | ZE_COMMAND_LIST_FLAG_ENABLE_CMD_VISITING;
    let list = catch(|| gpu.regular_list(flags));
    let is_flag_refused =
        matches!(&list, Err(it) if it.code == ZE_RESULT_ERROR_INVALID_ENUMERATION);
    require(
        !is_flag_refused,
        "the validation layer refuses the driver's own flag for such a list",
    )?;
    Ok(list?)
}

/// Makes an event whose signal makes results visible to the host.
pub fn event(gpu: Gpu, kind: EventKind) -> Result<Event> {
    if !kind.has_pool() {
        require_api(gpu, 15)?;
        return Ok(gpu.event(kind));
    }
    if kind.is_counter_based() {
        require_extension(gpu, ZE_EVENT_POOL_COUNTER_BASED_EXP_NAME)?;
    } else if kind == EventKind::MappedTimestamp {
        require_extension(gpu, ZE_EVENT_QUERY_KERNEL_TIMESTAMPS_EXT_NAME)?;
    }
    Ok(gpu.event_pool(kind, 1).event_with_scope(0, ZE_EVENT_SCOPE_FLAG_HOST))
}
