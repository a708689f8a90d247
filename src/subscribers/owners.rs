//! The context and device of each module and kernel. No query gives them, and their destruction is
//! announced with them.

use crate::driver::{ContextHandle, DeviceHandle, KernelHandle, ModuleHandle};
use once_cell::sync::Lazy;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

#[derive(Default)]
struct Owners {
    modules: FxHashMap<ModuleHandle, (ContextHandle, DeviceHandle)>,
    kernels: FxHashMap<KernelHandle, ContextHandle>,
}

static OWNERS: Lazy<Mutex<Owners>> = Lazy::new(Mutex::default);

pub fn module_created(module: ModuleHandle, context: ContextHandle, device: DeviceHandle) {
    OWNERS.lock().modules.insert(module, (context, device));
}

pub fn kernel_created(kernel: KernelHandle, module: ModuleHandle) {
    let Owners { modules, kernels } = &mut *OWNERS.lock();
    match modules.get(&module) {
        Some((context, _)) => kernels.insert(kernel, *context),
        None => kernels.remove(&kernel),
    };
}

pub fn of_module(module: ModuleHandle) -> Option<(ContextHandle, DeviceHandle)> {
    OWNERS.lock().modules.get(&module).copied()
}

pub fn of_kernel(kernel: KernelHandle) -> Option<ContextHandle> {
    OWNERS.lock().kernels.get(&kernel).copied()
}

pub fn forget_module(module: ModuleHandle) {
    OWNERS.lock().modules.remove(&module);
}

pub fn forget_kernel(kernel: KernelHandle) {
    OWNERS.lock().kernels.remove(&kernel);
}

pub fn forget_all() {
    *OWNERS.lock() = Owners::default();
}
