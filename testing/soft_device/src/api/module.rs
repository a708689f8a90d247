//! Modules and their build logs.

use super::prelude::*;
use crate::kernels::spirv::Spirv;

/// # Safety
/// The pointers must be those of a module's descriptor.
unsafe fn read_source(
    input: *const u8,
    size: usize,
    constants: *const ze_module_constants_t,
) -> Outcome<Option<Spirv>> {
    // SAFETY: the caller's duty. A constant's value has the size of its type in the module.
    unsafe {
        let Some(mut source) = Spirv::parse(Array::new(input).read(size)?) else { return Ok(None) };
        if let Some(constants) = constants.as_ref() {
            for index in 0..constants.numConstants as usize {
                let value = constants.pConstantValues.add(index).read().cast::<u8>();
                let bytes = |size| std::slice::from_raw_parts(value, size).to_vec();
                source.specialize(constants.pConstantIds.add(index).read(), bytes);
            }
        }
        Ok(Some(source))
    }
}

/// `None` if an input is no SPIR-V. That is also this device's native format.
fn read_sources(desc: &ze_module_desc_t) -> Outcome<Option<Vec<Spirv>>> {
    let program =
        chained!(desc, ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC => &ze_module_program_exp_desc_t);
    // SAFETY: the program's descriptors are as the specification says.
    let read = |index| unsafe {
        let Some(all) = program else {
            return read_source(desc.pInputModule, desc.inputSize, desc.pConstants);
        };
        let constants =
            if all.pConstants.is_null() { std::ptr::null() } else { *all.pConstants.add(index) };
        read_source(*all.pInputModules.add(index), *all.inputSizes.add(index), constants)
    };
    (0..program.map_or(1, |all| all.count as usize)).map(read).collect()
}

fn give_log(log: Option<&mut ze_module_build_log_handle_t>, text: &CStr) {
    if let Some(log) = log {
        *log = Ref::create(BuildLog(text.into())).handle();
    }
}

pub fn zeModuleCreate(
    _: Ref<Context>,
    _: Ref<Device>,
    desc: &ze_module_desc_t,
    module: &mut ze_module_handle_t,
    log: Option<&mut ze_module_build_log_handle_t>,
) -> Outcome {
    let sources = read_sources(desc)?;
    if sources.is_none() && CONFIG.runs_kernels {
        give_log(log, c"the module is not SPIR-V");
        return Err(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE);
    }
    give_log(log, c"");
    give(module, Ref::create(Module::new(sources.unwrap_or_default())).handle())
}

pub fn zeModuleDestroy(module: Ref<Module>) -> Outcome {
    module.destroy();
    Ok(())
}

pub fn zeModuleDynamicLink(
    count: u32,
    modules: Array<ze_module_handle_t>,
    log: Option<&mut ze_module_build_log_handle_t>,
) -> Outcome {
    let modules: Vec<Ref<Module>> = modules.objects(count)?;
    for module in &modules {
        let others = modules.iter().filter(|other| *other != module);
        *module.libraries.lock() = others.flat_map(|other| other.sources.clone()).collect();
    }
    give_log(log, c"");
    Ok(())
}

pub fn zeModuleGetProperties(_: Ref<Module>, properties: &mut ze_module_properties_t) -> Outcome {
    fill!(properties,);
    Ok(())
}

pub fn zeModuleGetKernelNames(
    module: Ref<Module>,
    count: &mut u32,
    mut names: Array<*const c_char>,
) -> Outcome {
    let all = &module.entry_points;
    for (name, entry_point) in names.enumerate(count, all.len()).iter_mut().zip(all) {
        *name = entry_point.name.as_ptr();
    }
    Ok(())
}

pub fn zeModuleGetNativeBinary(
    module: Ref<Module>,
    size: &mut usize,
    mut out: Array<u8>,
) -> Outcome {
    let [source] = &module.sources[..] else { return supported(false) };
    out.copy_out(size, &source.bytes());
    Ok(())
}

pub fn zeModuleBuildLogGetString(
    log: Ref<BuildLog>,
    size: &mut usize,
    out: Array<c_char>,
) -> Outcome {
    out.copy_text(size, &log.0);
    Ok(())
}

pub fn zeModuleBuildLogDestroy(log: Ref<BuildLog>) -> Outcome {
    log.destroy();
    Ok(())
}
