//! The few OpenCL calls that build and run SPIR-V. Kernels work directly on the program's memory,
//! which a CPU runtime accepts as shared virtual memory.

use super::spirv::Spirv;
use super::{Argument, KernelState};
use crate::system;
use libloading::Library;
use parking_lot::Mutex;
use soft_device_control::settings;
use std::ffi::{CStr, c_char, c_void};
use std::ptr::{null, null_mut};
use std::sync::{Arc, OnceLock};

const CL_DEVICE_TYPE_CPU: u64 = 2;
const CL_DEVICE_IL_VERSION: u32 = 0x105b;
const CL_PROGRAM_BUILD_LOG: u32 = 0x1183;

/// Any OpenCL object.
type Id = usize;
type Unused = *const c_void;
type Fallible<T = ()> = Result<T, String>;

macro_rules! define_api {
    ($($name:ident($($type:ty),*) -> $result:ty;)*) => {
        struct Api {
            $($name: unsafe extern "C" fn($($type),*) -> $result,)*
        }

        impl Api {
            fn open() -> Result<Self, libloading::Error> {
                let file = std::env::var_os(settings::OPENCL).unwrap_or(system::OPENCL.into());
                // SAFETY: the types are those of the OpenCL specification, and the library stays open.
                unsafe {
                    let library = Box::leak(Box::new(Library::new(file)?));
                    Ok(Self { $($name: *library.get(stringify!($name).as_bytes())?,)* })
                }
            }
        }
    };
}

define_api! {
    clGetPlatformIDs(u32, *mut Id, *mut u32) -> i32;
    clGetDeviceIDs(Id, u64, u32, *mut Id, *mut u32) -> i32;
    clGetDeviceInfo(Id, u32, usize, *mut u8, *mut usize) -> i32;
    clCreateContext(Unused, u32, *const Id, Unused, Unused, *mut i32) -> Id;
    clCreateCommandQueueWithProperties(Id, Id, Unused, *mut i32) -> Id;
    clCreateProgramWithIL(Id, *const u8, usize, *mut i32) -> Id;
    clBuildProgram(Id, u32, Unused, Unused, Unused, Unused) -> i32;
    clCompileProgram(Id, u32, Unused, Unused, u32, Unused, Unused, Unused, Unused) -> i32;
    clLinkProgram(Id, u32, Unused, Unused, u32, *const Id, Unused, Unused, *mut i32) -> Id;
    clGetProgramBuildInfo(Id, Id, u32, usize, *mut u8, *mut usize) -> i32;
    clReleaseProgram(Id) -> i32;
    clCreateKernel(Id, *const c_char, *mut i32) -> Id;
    clReleaseKernel(Id) -> i32;
    clSetKernelArg(Id, u32, usize, *const u8) -> i32;
    clSetKernelArgSVMPointer(Id, u32, usize) -> i32;
    clEnqueueNDRangeKernel(Id, Id, u32, *const usize, *const usize, *const usize, u32, Unused, Unused) -> i32;
    clFinish(Id) -> i32;
}

/// Calls a function that returns a status.
macro_rules! call {
    ($api:expr, $name:ident($($argument:expr),*)) => {{
        // SAFETY: the objects are alive, and each pointer is valid for the size given with it.
        let status = unsafe { ($api.$name)($($argument),*) };
        if status == 0 { Ok(()) } else { Err(format!("{} gave {status}", stringify!($name))) }
    }};
}

/// Calls a function that returns an object, and takes a pointer to its status last.
macro_rules! create {
    ($api:expr, $name:ident($($argument:expr),*)) => {{
        let mut status = 0;
        // SAFETY: as in `call`.
        let id = unsafe { ($api.$name)($($argument,)* &mut status) };
        if status == 0 { Ok(id) } else { Err(format!("{} gave {status}", stringify!($name))) }
    }};
}

struct Runtime {
    api: Api,
    device: Id,
    context: Id,
    queue: Id,
}

/// Held while a kernel runs. True once the process is exiting, and OpenCL with it.
static EXITING: Mutex<bool> = Mutex::new(false);

/// An exit handler runs before those registered earlier, and the runtime registers more of its own
/// as it goes; so this follows both its start and its first launch.
fn stop_at_exit() {
    static PROCESS: OnceLock<u32> = OnceLock::new();
    extern "C" fn stop() {
        // A forked child may have inherited the lock without the thread that holds it.
        if PROCESS.get() == Some(&std::process::id()) {
            *EXITING.lock() = true;
        }
    }
    PROCESS.get_or_init(std::process::id);
    system::before_teardown(stop);
}

impl Runtime {
    fn get() -> Fallible<&'static Self> {
        static RUNTIME: OnceLock<Fallible<Runtime>> = OnceLock::new();
        RUNTIME.get_or_init(Self::open).as_ref().map_err(|error| {
            format!("{error}; install an OpenCL CPU runtime, or set SOFT_DEVICE_KERNELS=empty")
        })
    }

    fn open() -> Fallible<Self> {
        let api = Api::open().map_err(|error| error.to_string())?;
        let (mut platforms, mut count) = ([0; 16], 0);
        call!(api, clGetPlatformIDs(16, platforms.as_mut_ptr(), &mut count))?;
        let spirv_cpu = |&platform: &Id| {
            let (mut id, mut size) = (0, 0);
            call!(api, clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &mut id, null_mut()))
                .ok()?;
            call!(api, clGetDeviceInfo(id, CL_DEVICE_IL_VERSION, 0, null_mut(), &mut size)).ok()?;
            (size > 1).then_some(id)
        };
        let device = platforms.iter().take(count as usize).find_map(spirv_cpu);
        let device = device.ok_or("no OpenCL CPU device takes SPIR-V")?;
        let context = create!(api, clCreateContext(null(), 1, &device, null(), null()))?;
        let queue = create!(api, clCreateCommandQueueWithProperties(context, device, null()))?;
        stop_at_exit();
        Ok(Self { api, device, context, queue })
    }
}

pub struct Program {
    runtime: &'static Runtime,
    id: Id,
}

impl Program {
    pub fn build(sources: &[Spirv]) -> Fallible<Self> {
        let runtime = Runtime::get()?;
        let Runtime { api, context, .. } = runtime;
        let load = |source: &Spirv| {
            let bytes = source.bytes();
            let id = create!(api, clCreateProgramWithIL(*context, bytes.as_ptr(), bytes.len()))?;
            Ok(Self { runtime, id })
        };
        let mut parts = sources.iter().map(load).collect::<Fallible<Vec<_>>>()?;
        let no = null();
        if let [whole] = &parts[..] {
            whole.explain(call!(api, clBuildProgram(whole.id, 0, no, no, no, no)))?;
            return Ok(parts.remove(0));
        }
        for part in &parts {
            part.explain(call!(api, clCompileProgram(part.id, 0, no, no, 0, no, no, no, no)))?;
        }
        let ids: Vec<_> = parts.iter().map(|part| part.id).collect();
        let (count, ids) = (ids.len() as u32, ids.as_ptr());
        let id = create!(api, clLinkProgram(*context, 0, no, no, count, ids, no, no))?;
        Ok(Self { runtime, id })
    }

    /// Adds the build log to an error.
    fn explain(&self, outcome: Fallible) -> Fallible {
        let Err(error) = outcome else { return Ok(()) };
        let (Runtime { api, device, .. }, mut size) = (self.runtime, 0);
        let (id, device, what) = (self.id, *device, CL_PROGRAM_BUILD_LOG);
        call!(api, clGetProgramBuildInfo(id, device, what, 0, null_mut(), &mut size))?;
        let mut log = vec![0; size];
        call!(api, clGetProgramBuildInfo(id, device, what, size, log.as_mut_ptr(), null_mut()))?;
        Err(format!("{error}: {}", String::from_utf8_lossy(&log).trim_end_matches('\0')))
    }

    pub fn kernel(&self, name: &CStr) -> Fallible<Arc<Kernel>> {
        let id = create!(self.runtime.api, clCreateKernel(self.id, name.as_ptr()))?;
        Ok(Arc::new(Kernel { runtime: self.runtime, id }))
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        let exiting = EXITING.lock();
        if !*exiting {
            call!(self.runtime.api, clReleaseProgram(self.id)).expect("the program is alive");
        }
    }
}

pub struct Kernel {
    runtime: &'static Runtime,
    id: Id,
}

impl Kernel {
    pub fn run(&self, state: &KernelState, groups: [u32; 3]) -> Fallible {
        static FIRST_LAUNCH: std::sync::Once = std::sync::Once::new();
        let exiting = EXITING.lock();
        if *exiting {
            return Ok(());
        }
        let Runtime { api, queue, .. } = self.runtime;
        for (index, argument) in (0..).zip(&state.arguments) {
            match argument {
                Argument::Unset => Err("it was never set".into()),
                Argument::Pointer(to) => call!(api, clSetKernelArgSVMPointer(self.id, index, *to)),
                Argument::Local(size) => call!(api, clSetKernelArg(self.id, index, *size, null())),
                Argument::Value(bytes) => {
                    call!(api, clSetKernelArg(self.id, index, bytes.len(), bytes.as_ptr()))
                }
            }
            .map_err(|error| format!("argument {index}: {error}"))?;
        }
        let [offset, local] = [state.offset, state.group_size].map(|all| all.map(|n| n as usize));
        let global: [usize; 3] = std::array::from_fn(|axis| local[axis] * groups[axis] as usize);
        let (offset, global, local, no) =
            (offset.as_ptr(), global.as_ptr(), local.as_ptr(), null());
        call!(api, clEnqueueNDRangeKernel(*queue, self.id, 3, offset, global, local, 0, no, no))?;
        call!(api, clFinish(*queue))?;
        FIRST_LAUNCH.call_once(stop_at_exit);
        Ok(())
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        let exiting = EXITING.lock();
        if !*exiting {
            call!(self.runtime.api, clReleaseKernel(self.id)).expect("the kernel is alive");
        }
    }
}
