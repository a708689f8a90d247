//! Kernels that really run, from `mix.spvasm`.

use crate::calls::{ONE_GROUP, update};
use crate::*;
use std::ffi::CStr;
use std::ptr::{null, null_mut};
use std::sync::LazyLock;

const MODULE: &str = "DEVICE_TEST_MODULE";
/// As bytes, the kernel's `Pair { small: 20, large: 300 }`.
const PAIR: [u64; 2] = [20, 300];
const BIAS: u64 = 4000;
/// What `Mix` stores when `n` is 0.
const MIXED: u64 = 4320;

#[derive(Clone, Copy)]
struct Mixer {
    gpu: Gpu,
    module: ze_module_handle_t,
    mix: ze_kernel_handle_t,
    out: Memory,
}

fn create_module(gpu: Gpu, spirv: &[u8]) -> Result<ze_module_handle_t, ze_result_t> {
    let mut values = [std::ptr::from_ref(&BIAS).cast()];
    let desc = ze_module_desc_t {
        stype: ZE_STRUCTURE_TYPE_MODULE_DESC,
        inputSize: spirv.len(),
        pInputModule: spirv.as_ptr(),
        pConstants: &ze_module_constants_t {
            numConstants: 1,
            pConstantIds: &5,
            pConstantValues: values.as_mut_ptr(),
        },
        ..Default::default()
    };
    let mut module = null_mut();
    match ze!(zeModuleCreate(gpu.context.raw(), gpu.device.raw(), &desc, &mut module, null_mut())) {
        ZE_RESULT_SUCCESS => Ok(module),
        error => Err(error),
    }
}

fn create_kernel(module: ze_module_handle_t, name: &CStr) -> ze_kernel_handle_t {
    let desc = ze_kernel_desc_t { pKernelName: name.as_ptr(), ..Default::default() };
    ze_get!(zeKernelCreate(module, &desc))
}

fn set<T>(kernel: ze_kernel_handle_t, index: u32, value: &T) {
    ze_ok!(zeKernelSetArgumentValue(
        kernel,
        index,
        size_of::<T>(),
        std::ptr::from_ref(value).cast()
    ));
}

fn launch(list: List, kernel: ze_kernel_handle_t, count: u32) {
    let groups = ze_group_count_t { groupCountX: count, ..ONE_GROUP };
    ze_ok!(zeCommandListAppendLaunchKernel(list.raw(), kernel, &groups, null_mut(), 0, null_mut()));
}

impl Mixer {
    fn results(self) -> Vec<u64> {
        self.out.read().as_chunks().0.iter().map(|bytes| u64::from_ne_bytes(*bytes)).collect()
    }
}

fn with_mixer(body: impl FnOnce(Mixer)) {
    static PATH: LazyLock<String> = LazyLock::new(|| {
        std::env::var(MODULE).unwrap_or_else(|_| {
            let path =
                workbench::assemble_spirv("testing/soft_device/tests/device/mix.spvasm", "mix.spv");
            path.unwrap().display().to_string()
        })
    });
    child::pass(&Setup::new(workbench::Pti::None, Driver::Software), &[(MODULE, &PATH)], || {
        let gpu = Gpu::open();
        let module = create_module(gpu, &std::fs::read(&*PATH).unwrap()).unwrap();
        let (mix, out) = (create_kernel(module, c"Mix"), gpu.shared_memory(32));
        set(mix, 0, &out.raw());
        ze_ok!(zeKernelSetArgumentValue(mix, 1, 8, null()));
        set(mix, 2, &PAIR);
        // This is how SYCL passes a zero.
        ze_ok!(zeKernelSetArgumentValue(mix, 3, 8, null()));
        body(Mixer { gpu, module, mix, out })
    });
}

#[test]
fn a_launch_keeps_the_arguments_size_and_offset_of_its_append() {
    with_mixer(|mixer @ Mixer { gpu, mix, .. }| {
        let list = gpu.closed_list(|list| {
            launch(list, mix, 1);
            set(mix, 3, &5u64);
            ze_ok!(zeKernelSetGlobalOffsetExp(mix, 2, 0, 0));
            ze_ok!(zeKernelSetGroupSize(mix, 2, 1, 1));
            launch(list, mix, 1);
            set(mix, 3, &6u64);
        });
        gpu.queue().run(list);
        assert_eq!(mixer.results(), [MIXED, 0, MIXED + 5, MIXED + 5]);
    });
}

#[test]
fn arguments_without_sizes() {
    with_mixer(|mixer @ Mixer { gpu, mix, out, .. }| {
        let (list, words) = (gpu.immediate_list(), [out.raw() as u64, 8, 1, 2, 3]);
        let mut arguments =
            [0, 1, 2, 4].map(|index| words.as_ptr().wrapping_add(index).cast_mut().cast());
        let size = ze_group_size_t { groupSizeX: 3, groupSizeY: 1, groupSizeZ: 1 };
        let (arguments, none) = (arguments.as_mut_ptr(), null_mut());
        ze_ok!(zeCommandListAppendLaunchKernelWithArguments(
            list.raw(),
            mix,
            ONE_GROUP,
            size,
            arguments,
            null(),
            none,
            0,
            null_mut()
        ));
        list.wait();
        assert_eq!(mixer.results(), [BIAS + 6, BIAS + 6, BIAS + 6, 0]);
    });
}

#[test]
fn indirect_counts_are_read_at_execution() {
    with_mixer(|mixer @ Mixer { gpu, module, mix, out }| {
        let (clear, counts) = (create_kernel(module, c"Clear"), gpu.host_memory(40));
        set(clear, 0, &out.raw());
        let list = gpu.closed_list(|list| {
            let (list, mut kernels, none) = (list.raw(), [mix, clear, mix], null_mut());
            let (count, groups) = (counts.raw().cast(), counts.raw().wrapping_byte_add(4).cast());
            let kernels = kernels.as_mut_ptr();
            ze_ok!(zeCommandListAppendLaunchMultipleKernelsIndirect(
                list,
                3,
                kernels,
                count,
                groups,
                none,
                0,
                null_mut()
            ));
        });
        counts.write([2, 3, 1, 1, 1, 1, 1, 4, 1, 1].map(u32::to_ne_bytes).as_flattened());
        gpu.queue().run(list);
        assert_eq!(mixer.results(), [0, MIXED, MIXED, 0]);
    });
}

#[test]
fn a_mutable_launch_takes_new_arguments_counts_and_code() {
    with_mixer(|mixer @ Mixer { gpu, module, mix, out }| {
        let (queue, list, clear) =
            (gpu.queue(), gpu.mutable_list(), create_kernel(module, c"Clear"));
        let id = list.next_command_id(0x7f, &[mix, clear]);
        launch(list, mix, 1);
        let set_argument = |index, value: u64| {
            let change = ze_mutable_kernel_argument_exp_desc_t {
                stype: ZE_STRUCTURE_TYPE_MUTABLE_KERNEL_ARGUMENT_EXP_DESC,
                pNext: null(),
                commandId: id,
                argIndex: index,
                argSize: 8,
                pArgValue: std::ptr::from_ref(&value).cast(),
            };
            check("update", update(list, &change));
        };
        let run_groups = |count| {
            let change = ze_mutable_group_count_exp_desc_t {
                stype: ZE_STRUCTURE_TYPE_MUTABLE_GROUP_COUNT_EXP_DESC,
                pNext: null(),
                commandId: id,
                pGroupCount: &ze_group_count_t { groupCountX: count, ..ONE_GROUP },
            };
            check("update", update(list, &change));
            list.close();
            queue.run(list);
            mixer.results()
        };
        set_argument(3, 7);
        assert_eq!(run_groups(3), [MIXED + 7, MIXED + 7, MIXED + 7, 0]);
        ze_ok!(zeCommandListUpdateMutableCommandKernelsExp(list.raw(), 1, &mut { id }, &mut {
            clear
        }));
        set_argument(0, out.raw() as u64);
        assert_eq!(run_groups(2), [0, 0, MIXED + 7, 0]);
    });
}

#[test]
fn bad_modules_and_names_are_refused() {
    with_mixer(|Mixer { gpu, module, .. }| {
        let spirv = std::fs::read(std::env::var(MODULE).unwrap()).unwrap();
        for bad in [&b"no SPIR-V at all, though long enough"[..], &spirv[..24], &spirv[..21]] {
            assert_eq!(create_module(gpu, bad), Err(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE));
        }
        let desc = ze_kernel_desc_t { pKernelName: c"Stir".as_ptr(), ..Default::default() };
        assert_eq!(
            ze!(zeKernelCreate(module, &desc, &mut null_mut())),
            ZE_RESULT_ERROR_INVALID_KERNEL_NAME
        );
    });
}
