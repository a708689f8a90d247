//! Functions that the driver hands out by name. They pass no table, so the program gets a wrapper
//! in place of each one that has a standard counterpart, and the wrapper runs that call's hook.

use super::argument::Argument;
use super::arguments::{self, *};
use super::{dispatch, frame, state};
use crate::abi::api_tables::LEVEL_ZERO_APIS;
use crate::clients::publish;
use crate::demand::Views;
use crate::driver::{Driver, DriverHandle, api_of};
use crate::gpu::signal;
use crate::{driver, os};
use level_zero_sys::*;
use rustc_hash::FxHashMap;
use std::ffi::{CStr, c_void};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::*};

type LookUp = arguments::zeDriverGetExtensionFunctionAddress;

/// The route of a wrapper in place of a function that the driver hands out under this kind of name.
struct Named<const KIND: usize>;

/// The kind of a name that the specification gives.
const STANDARD: usize = 0;
/// The kind of a name of the driver's own.
const PRIVATE: usize = 1;

static NAMED: [[AtomicUsize; CALLS]; 2] = [const { [const { AtomicUsize::new(0) }; CALLS] }; 2];

// SAFETY: `wrapper_for` stores the driver's function before it gives the wrapper.
unsafe impl<const KIND: usize> Route for Named<KIND> {
    #[inline(always)]
    fn next(api: u32) -> usize {
        NAMED[KIND][api as usize].load(Acquire)
    }

    #[inline(always)]
    fn around<A: Traced>(arguments: &A, call: impl FnOnce() -> A::Result) -> A::Result {
        hooked(arguments, call)
    }
}

/// Makes a call between the steps of its hook, and wraps any function that it hands out.
#[inline(always)]
pub fn hooked<A: Traced>(arguments: &A, call: impl FnOnce() -> A::Result) -> A::Result {
    let result = dispatch::hooked(arguments, call);
    after(arguments, result);
    result
}

/// Wraps the function that a call has handed out, if that was a look-up by name.
#[inline(always)]
pub fn after<A: Traced>(arguments: &A, result: A::Result) {
    if A::API == LookUp::API && result.code() == ZE_RESULT_SUCCESS {
        // SAFETY: an id has one type of arguments.
        hand_out_wrapper(unsafe { &*std::ptr::from_ref(arguments).cast() });
    }
}

fn hand_out_wrapper(look_up: &LookUp) -> Option<()> {
    let function = look_up.ppFunctionAddress.output()?.addr();
    if function == 0 || look_up.name.get().is_null() || frame::is_own_call() {
        return None;
    }
    // SAFETY: the driver has just read it as a C string.
    let name = unsafe { CStr::from_ptr(look_up.name.get()) };
    let wrapper = wrapper_for(state::gpu()?.driver, look_up.hDriver.handle()?, name, function)?;
    look_up.ppFunctionAddress.answer(wrapper as *mut c_void);
    None
}

/// Puts wrappers in place of the functions that a SYCL adapter has looked up. It keeps them all in
/// its platform object, which lies at this address.
pub fn wrap_functions_of_platform(driver: &Driver, platform: usize) {
    /// A bound in bytes, a few times what SYCL 2026.2 needs.
    const LONGEST_OBJECT: usize = 4 << 10;
    wrap_functions_in(driver, std::iter::once(platform..platform + LONGEST_OBJECT));
}

/// Puts wrappers in place of the functions that the program, or a library that links the loader,
/// looked up before we started and keeps in a variable.
pub fn wrap_functions_in_variables(driver: &Driver) {
    /// How much of a variable is read. Larger ones are arrays, which would take long to read.
    const MOST_BYTES: usize = 1 << 20;
    let variables =
        os::variables_of_users(os::names::LOADER, os::names::LEVEL_ZERO_PREFIX).into_iter();
    wrap_functions_in(driver, variables.map(|it| it.start..it.end.min(it.start + MOST_BYTES)));
}

fn wrap_functions_in(driver: &Driver, places: impl Iterator<Item = Range<usize>>) -> Option<()> {
    const WORD: usize = size_of::<usize>();
    let memory = os::MemoryReader::new()?;
    let standard = LEVEL_ZERO_APIS.iter().flatten().map(|api| api.name);
    // Where a function has both kinds of name, the later entry wins.
    let functions: FxHashMap<_, _> = standard
        .chain(private().into_iter().map(|(name, _)| name))
        .flat_map(|name| driver.functions_named(name).map(move |(owner, at)| (at, (owner, name))))
        .collect();
    for place in places {
        let start = place.start.next_multiple_of(WORD);
        let words = memory.words(start, place.end.saturating_sub(start) / WORD);
        for (address, function) in (start..).step_by(WORD).zip(words) {
            let Some(&(owner, name)) = functions.get(&function) else { continue };
            let Some(wrapper) = wrapper_for(driver, owner, name, function) else { continue };
            log::info!("{name:?} was handed out earlier, and is wrapped now");
            // SAFETY: the word is a variable or on the heap, and points to the function. Its owner
            // can call the wrapper, which has the function's type.
            unsafe { os::replace_word(address, function, wrapper) };
        }
    }
    None
}

fn wrapper_for(
    driver: &Driver,
    owner: DriverHandle,
    name: &CStr,
    function: usize,
) -> Option<usize> {
    let private = private().into_iter().find_map(|(it, wrapper)| (it == name).then_some(wrapper));
    let (next, wrapper) = private.or_else(|| standard(name.to_str().ok()?))?;
    // The function takes the driver's own handles, and the hooks know only the loader's.
    if function == wrapper || driver.wraps_handles(owner) {
        return None;
    }
    // A wrapper serves one function: that of the first driver to be asked.
    let first = next.compare_exchange(0, function, AcqRel, Acquire).err().unwrap_or(function);
    (first == function).then_some(wrapper)
}

/// Where a wrapper keeps the driver's function, and the wrapper.
type Wrapper = (&'static AtomicUsize, usize);

fn standard(name: &str) -> Option<Wrapper> {
    let api = api_of(name)?;
    let wrapper = wrappers::<Named<STANDARD>>()[api as usize];
    (wrapper != 0).then(|| (&NAMED[STANDARD][api as usize], wrapper))
}

/// The wrapper of a function whose parameters are those of `A`.
fn like<A: Traced>() -> Wrapper {
    (&NAMED[PRIVATE][A::API as usize], A::wrapper::<Named<PRIVATE>>())
}

/// The wrapper of a function with the parameters of a standard call, in another order.
macro_rules! reordered {
    ($call:ident($($parameter:ident: $type:ty),*)) => {{
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        #[allow(non_snake_case)]
        unsafe extern "C-unwind" fn wrapper($(mut $parameter: $type),*) -> ze_result_t {
            // SAFETY: the parameters outlive the call, and `NEXT` is the function that this stands for.
            unsafe {
                let next: unsafe extern "C-unwind" fn($($type),*) -> ze_result_t =
                    std::mem::transmute(NEXT.load(Acquire));
                let a = arguments::$call { $($parameter: Argument::at(&raw mut $parameter),)* };
                dispatch::hooked(&a, || next($(a.$parameter.get()),*))
            }
        }
        (&NEXT, wrapper as *const () as usize)
    }};
}

/// The wrapper of a launch whose list decides on the device how often it runs. It only counts that.
fn variable_launch() -> Wrapper {
    type Events = *mut ze_event_handle_t;
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    unsafe extern "C-unwind" fn wrapper(
        mut list: ze_command_list_handle_t,
        kernel: ze_kernel_handle_t,
        group_count: *mut c_void,
        signal: ze_event_handle_t,
        wait_count: u32,
        waits: Events,
    ) -> ze_result_t {
        // SAFETY: `NEXT` is the function that this stands for, and `list` outlives its use.
        let (result, list) = unsafe {
            let next: unsafe extern "C-unwind" fn(_, _, _, _, _, _) -> ze_result_t =
                std::mem::transmute(NEXT.load(Acquire));
            let result = next(list, kernel, group_count, signal, wait_count, waits);
            (result, Argument::at(&raw mut list).handle())
        };
        if let (ZE_RESULT_SUCCESS, Some(gpu), Some(list)) = (result, state::tracing_gpu(), list) {
            publish::guarded(|| {
                driver::muted(|| signal::appended_untimeable(gpu, list, Views::KERNEL))
            });
        }
        result
    }
    (&NEXT, wrapper as *const () as usize)
}

/// The names that Intel's driver has for standard calls, and for its one launch that has none.
fn private() -> Vec<(&'static CStr, Wrapper)> {
    type Next = *const c_void;
    vec![
        (c"zeCommandListBeginGraphCaptureExp", like::<zeCommandListBeginGraphCaptureExt>()),
        (c"zeCommandListBeginCaptureIntoGraphExp", like::<zeCommandListBeginCaptureIntoGraphExt>()),
        (c"zeCommandListIsGraphCaptureEnabledExp", like::<zeCommandListIsGraphCaptureEnabledExt>()),
        (c"zeCommandListGetGraphExp", like::<zeCommandListGetGraphExt>()),
        (c"zeCommandListAppendGraphExp", like::<zeCommandListAppendGraphExt>()),
        (c"zeGraphIsEmptyExp", like::<zeGraphIsEmptyExt>()),
        (c"zeGraphDumpContentsExp", like::<zeGraphDumpContentsExt>()),
        (c"zeGraphSetDestructionCallbackExp", like::<zeGraphSetDestructionCallbackExt>()),
        (c"zeGraphDestroyExp", like::<zeGraphDestroyExt>()),
        (c"zeExecutableGraphDestroyExp", like::<zeExecutableGraphDestroyExt>()),
        (
            c"zeGraphCreateExp",
            reordered!(zeGraphCreateExt(
                hContext: ze_context_handle_t, phGraph: *mut ze_graph_handle_t, pNext: Next
            )),
        ),
        (
            c"zeCommandListEndGraphCaptureExp",
            reordered!(zeCommandListEndGraphCaptureExt(
                hCommandList: ze_command_list_handle_t, phGraph: *mut ze_graph_handle_t, pNext: Next
            )),
        ),
        (
            c"zeCommandListInstantiateGraphExp",
            reordered!(zeGraphInstantiateExt(
                hGraph: ze_graph_handle_t, phExecutableGraph: *mut ze_executable_graph_handle_t,
                pNext: Next
            )),
        ),
        (
            c"zexCommandListAppendMemoryFillWithParameters",
            like::<zeCommandListAppendMemoryFillWithParameters>(),
        ),
        (
            c"zexCommandListAppendMemoryCopyWithParameters",
            reordered!(zeCommandListAppendMemoryCopyWithParameters(
                hCommandList: ze_command_list_handle_t, dstptr: *mut c_void, srcptr: *const c_void,
                size: usize, pNext: Next, numWaitEvents: u32, phWaitEvents: *mut ze_event_handle_t,
                hSignalEvent: ze_event_handle_t
            )),
        ),
        (c"zexCommandListAppendVariableLaunchKernel", variable_launch()),
        (c"zexCounterBasedEventCreate2", like::<zeEventCounterBasedCreate>()),
        (c"zexCounterBasedEventOpenIpcHandle", like::<zeEventCounterBasedOpenIpcHandle>()),
        (c"zexCounterBasedEventCloseIpcHandle", like::<zeEventCounterBasedCloseIpcHandle>()),
    ]
}
