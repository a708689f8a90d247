//! Appends that launch kernels.

use super::copy::checked;
use super::prelude::*;
use crate::engine::{Groups, Launch};
use crate::kernels::spirv::Parameter;
use smallvec::smallvec;

fn launch(kernel: Ref<Kernel>, groups: Groups, signal: SignalEvent, waits: Events) -> Call {
    let operation = Operation::Launch(Launch { name: kernel.name, groups, state: None });
    Call { kernels: smallvec![kernel], ..Call::new(operation, signal, waits) }
}

pub fn zeCommandListAppendLaunchKernel(
    list: Ref<List>,
    kernel: Ref<Kernel>,
    &groups: &ze_group_count_t,
    signal: SignalEvent,
    count: u32,
    waits: WaitEvents,
) -> Outcome {
    let call = launch(kernel, Groups::Given(groups), signal, waits.objects(count)?);
    list.append(call, replay!(|visit| visit.kernels[0], &raw const groups; events))
}

pub use zeCommandListAppendLaunchKernel as zeCommandListAppendLaunchCooperativeKernel;

pub fn zeCommandListAppendLaunchKernelWithParameters(
    list: Ref<List>,
    kernel: Ref<Kernel>,
    &groups: &ze_group_count_t,
    _: *const c_void,
    signal: SignalEvent,
    count: u32,
    waits: WaitEvents,
) -> Outcome {
    let call = launch(kernel, Groups::Given(groups), signal, waits.objects(count)?);
    list.append(call, replay!(|visit| visit.kernels[0], &raw const groups, NO_EXTENSIONS; events))
}

/// Copies the arguments, whose sizes only the SPIR-V knows.
fn read_arguments(kernel: &Kernel, arguments: Array<*mut c_void>) -> Outcome<Vec<Vec<u8>>> {
    let parameters = kernel.entry_point.as_ref().map_or(&[][..], |entry| &entry.parameters);
    let read = |(parameter, value): (&Parameter, &*mut c_void)| {
        let size =
            if let Parameter::Value { bytes } = parameter { *bytes } else { size_of::<usize>() };
        // SAFETY: the program points to a value of the parameter's type, or to a size of local memory.
        unsafe { Array::new(value.cast::<u8>()) }.read(size).map(<[u8]>::to_vec)
    };
    parameters.iter().zip(arguments.read(parameters.len())?).map(read).collect()
}

/// As in Intel's driver, the arguments and the group size stay set on the kernel.
pub fn zeCommandListAppendLaunchKernelWithArguments(
    list: Ref<List>,
    kernel: Ref<Kernel>,
    groups: ze_group_count_t,
    size: ze_group_size_t,
    arguments: Array<*mut c_void>,
    _: *const c_void,
    signal: SignalEvent,
    count: u32,
    waits: WaitEvents,
) -> Outcome {
    let values = read_arguments(&kernel, arguments)?;
    kernel.change(|state| {
        let parameters = kernel.entry_point.iter().flat_map(|entry| &entry.parameters);
        for (index, (parameter, value)) in parameters.zip(&values).enumerate() {
            let bytes = match (parameter, value.first_chunk()) {
                (Parameter::Local, Some(bytes)) => usize::from_ne_bytes(*bytes),
                _ => value.len(),
            };
            kernel.set_argument(state, index, bytes, Some(value))?;
        }
        kernel.set_group_size(state, [size.groupSizeX, size.groupSizeY, size.groupSizeZ])
    })?;
    let call = launch(kernel, Groups::Given(groups), signal, waits.objects(count)?);
    let pointers = move || values.iter().map(|value| value.as_ptr()).collect::<Vec<_>>();
    let replay =
        replay!(|visit| visit.kernels[0], groups, size, pointers().as_ptr(), NO_EXTENSIONS; events);
    list.append(call, replay)
}

pub fn zeCommandListAppendLaunchKernelIndirect(
    list: Ref<List>,
    kernel: Ref<Kernel>,
    groups: *const ze_group_count_t,
    signal: SignalEvent,
    count: u32,
    waits: WaitEvents,
) -> Outcome {
    let call = launch(kernel, Groups::At(checked(groups.cast())?), signal, waits.objects(count)?);
    list.append(call, replay!(|visit| visit.kernels[0], groups; events))
}

pub fn zeCommandListAppendLaunchMultipleKernelsIndirect(
    list: Ref<List>,
    most: u32,
    kernels: Array<ze_kernel_handle_t>,
    actual: *const u32,
    groups: *const ze_group_count_t,
    signal: SignalEvent,
    count: u32,
    waits: WaitEvents,
) -> Outcome {
    let kernels: Vec<Ref<Kernel>> = kernels.objects(most)?;
    let addresses = (checked(groups.cast())?..).step_by(size_of::<ze_group_count_t>());
    let launch = |(kernel, at): (&Ref<Kernel>, _)| Launch {
        name: kernel.name,
        groups: Groups::At(at),
        state: None,
    };
    let all = kernels.iter().zip(addresses).map(launch).collect();
    let operation = Operation::Launches { all, count: checked(actual.cast())? };
    let call =
        Call { kernels: kernels.into(), ..Call::new(operation, signal, waits.objects(count)?) };
    list.append(call, replay!(|visit| most, visit.kernels.as_ptr(), actual, groups; events))
}
