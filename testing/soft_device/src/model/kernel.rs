//! Modules and kernels.

use super::{MAX_GROUP_SIZE, Ref};
use crate::config::CONFIG;
use crate::failure::{Outcome, misuse, require, valid};
use crate::kernels::spirv::{EntryPoint, Parameter, Spirv};
use crate::kernels::{Argument, KernelState, opencl};
use level_zero_sys::*;
use parking_lot::Mutex;
use smallvec::SmallVec;
use std::collections::BTreeSet;
use std::ffi::{CStr, CString};
use std::sync::Arc;
use std::sync::atomic::AtomicU32;

/// The most arguments that a kernel of unknown signature takes.
const MAX_ARGUMENTS: usize = 256;

pub struct BuildLog(pub CString);

pub struct Module {
    pub sources: Vec<Spirv>,
    /// Empty if kernels are empty and the input was no SPIR-V. Then any name is a kernel.
    pub entry_points: Vec<EntryPoint>,
    /// The sources of the modules that it has been linked with.
    pub libraries: Mutex<Vec<Spirv>>,
    /// Built for the first kernel, because only then are the libraries known.
    program: Mutex<Option<opencl::Program>>,
}

impl Module {
    pub fn new(sources: Vec<Spirv>) -> Self {
        let entry_points = sources.iter().flat_map(Spirv::entry_points).collect();
        Self { sources, entry_points, libraries: Mutex::default(), program: Mutex::default() }
    }

    fn compile(&self, name: &CStr) -> Result<Arc<opencl::Kernel>, String> {
        let mut program = self.program.lock();
        let program = match &mut *program {
            Some(built) => built,
            none => {
                let sources = [&self.sources[..], &self.libraries.lock()].concat();
                none.insert(opencl::Program::build(&sources)?)
            }
        };
        program.kernel(name)
    }
}

pub struct Kernel {
    pub name: &'static CStr,
    pub entry_point: Option<EntryPoint>,
    /// Copied on write, so that launches can share it.
    pub state: Mutex<Arc<KernelState>>,
    pub indirect_access: AtomicU32,
    /// Set in the clones that visitors see.
    original: Option<Ref<Kernel>>,
}

impl Kernel {
    pub fn new(module: &Module, name: &CStr) -> Outcome<Self> {
        let entry_point = module.entry_points.iter().find(|entry| *entry.name == *name).cloned();
        let any_name = !CONFIG.runs_kernels && module.entry_points.is_empty();
        require(entry_point.is_some() || any_name, ZE_RESULT_ERROR_INVALID_KERNEL_NAME)?;
        let code =
            CONFIG.runs_kernels.then(|| module.compile(name)).transpose().map_err(|error| {
                eprintln!("soft_device: cannot build kernel {name:?}: {error}");
                ZE_RESULT_ERROR_MODULE_BUILD_FAILURE
            })?;
        let (parameters, required) = entry_point
            .as_ref()
            .map_or((0, [0; 3]), |entry| (entry.parameters.len(), entry.required_group_size));
        let state = KernelState {
            code,
            arguments: vec![Argument::Unset; parameters],
            group_size: required.map(|size| size.max(1)),
            offset: [0; 3],
        };
        let state = Mutex::new(Arc::new(state));
        Ok(Self {
            name: intern(name),
            entry_point,
            state,
            indirect_access: 0.into(),
            original: None,
        })
    }

    /// Intel's driver crashes on a clone whose original is gone.
    pub fn check_original(&self) {
        if self.original.is_some_and(|original| !original.is_live()) {
            misuse(format!("kernel {:?} from a visit is used after its destruction", self.name));
        }
    }

    pub fn change<T>(&self, change: impl FnOnce(&mut KernelState) -> T) -> T {
        change(Arc::make_mut(&mut self.state.lock()))
    }

    pub fn required_group_size(&self) -> [u32; 3] {
        self.entry_point.as_ref().map_or([0; 3], |entry| entry.required_group_size)
    }

    pub fn set_group_size(&self, state: &mut KernelState, size: [u32; 3]) -> Outcome {
        valid(!size.contains(&0))?;
        let total = size.iter().fold(1u32, |total, side| total.saturating_mul(*side));
        let allowed = [[0; 3], size].contains(&self.required_group_size());
        require(total <= MAX_GROUP_SIZE && allowed, ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION)?;
        state.group_size = size;
        Ok(())
    }

    /// Without `value` an argument is zero, unless it is local memory.
    pub fn set_argument(
        &self,
        state: &mut KernelState,
        index: usize,
        size: usize,
        value: Option<&[u8]>,
    ) -> Outcome {
        let parameter = match &self.entry_point {
            Some(entry) => *entry.parameters.get(index).ok_or(ZE_RESULT_ERROR_INVALID_ARGUMENT)?,
            None => {
                valid(index < MAX_ARGUMENTS)?;
                state.arguments.resize(state.arguments.len().max(index + 1), Argument::Unset);
                if value.is_some() { Parameter::Value { bytes: size } } else { Parameter::Local }
            }
        };
        let sized = |size| {
            let mut bytes = SmallVec::from_slice(value.unwrap_or_default());
            bytes.resize(size, 0);
            bytes
        };
        state.arguments[index] = match parameter {
            Parameter::Local => Argument::Local(size),
            Parameter::Value { bytes } => Argument::Value(sized(bytes)),
            Parameter::Pointer => {
                Argument::Pointer(usize::from_ne_bytes(sized(8)[..].try_into().expect("8 bytes")))
            }
        };
        Ok(())
    }
}

/// The kernel of one recorded launch, as a visitor sees it. It outlives the original.
pub struct KernelClone(pub Ref<Kernel>);

impl KernelClone {
    pub fn new(kernel: Ref<Kernel>, state: Arc<KernelState>) -> Self {
        Self(Ref::create(Kernel {
            name: kernel.name,
            entry_point: kernel.entry_point.clone(),
            state: Mutex::new(state),
            indirect_access: 0.into(),
            original: kernel.original.or(Some(kernel)),
        }))
    }
}

impl Drop for KernelClone {
    fn drop(&mut self) {
        self.0.destroy();
    }
}

/// Commands and the ground truth keep names after their kernels are gone.
fn intern(name: &CStr) -> &'static CStr {
    static NAMES: Mutex<BTreeSet<&CStr>> = Mutex::new(BTreeSet::new());
    let mut names = NAMES.lock();
    names.get(name).copied().unwrap_or_else(|| {
        let name = &*Box::leak(Box::from(name));
        names.insert(name);
        name
    })
}
