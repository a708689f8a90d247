//! What a thread looked up last. A launch nearly always repeats it, and so takes no shared lock.

use crate::driver::{KernelHandle, ListHandle};
use crate::gpu::{Gpu, List};
use crate::names::Name;
use std::sync::atomic::Ordering::{Acquire, Release};

const KERNELS: usize = 32;

#[derive(Default)]
pub struct Recent {
    generation: u64,
    /// Lent to the append in progress, which gives it back.
    list: Option<(ListHandle, List)>,
    kernels: [Option<(KernelHandle, Name)>; KERNELS],
}

impl Gpu {
    /// Call once a list or kernel handle has stopped meaning what it did.
    pub(in crate::gpu) fn outdate_recent(&self) {
        self.generation.fetch_add(1, Release);
    }
}

impl Recent {
    /// The first look-up of each append.
    #[inline(always)]
    pub(in crate::gpu) fn take_list(&mut self, gpu: &Gpu, handle: ListHandle) -> Option<List> {
        let generation = gpu.generation.load(Acquire);
        if self.generation != generation {
            self.start_over(generation);
        }
        match self.list.take() {
            Some((recent, list)) if recent == handle => Some(list),
            _ => gpu.list(handle),
        }
    }

    #[cold]
    fn start_over(&mut self, generation: u64) {
        *self = Self { generation, ..Self::default() };
    }

    #[inline]
    pub(in crate::gpu) fn keep_list(&mut self, handle: ListHandle, list: List) {
        self.list = Some((handle, list));
    }

    #[inline]
    pub(in crate::gpu) fn kernel_name(&mut self, gpu: &Gpu, kernel: KernelHandle) -> Option<Name> {
        let place = &mut self.kernels[super::handle_map::spread(kernel.into(), KERNELS)];
        match *place {
            Some((recent, name)) if recent == kernel => Some(name),
            _ => Some(place.insert((kernel, gpu.kernel_name(kernel)?)).1),
        }
    }
}
