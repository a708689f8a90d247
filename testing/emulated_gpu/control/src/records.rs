//! What the emulated GPU reports about itself.

use std::ops::Sub;

#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperationKind {
    /// A kernel that is not one of the driver's own.
    Kernel,
    Copy,
    Fill,
    /// A copy from or to an image. Its size is not known.
    ImageCopy,
    /// The driver's kernel behind `zeCommandListAppendQueryKernelTimestamps`.
    TimestampQuery,
}

/// One execution of a kernel or a transfer. The driver splits some transfers into adjoining parts,
/// which count as one.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operation {
    pub kind: OperationKind,
    /// The kernel driver's queue. All lists of one engine share it.
    pub queue: u32,
    /// What [`Control::label_kernel`](crate::Control::label_kernel) gave the kernel, or 0.
    pub label: u64,
    /// The number of work-groups of a [`OperationKind::Kernel`].
    pub groups: u64,
    /// The bytes copied or filled.
    pub bytes: u64,
    /// Where a copy reads, or where a timestamp query writes. Otherwise 0.
    pub address: u64,
    /// `CLOCK_MONOTONIC_RAW`.
    pub start_ns: u64,
    pub end_ns: u64,
}

/// Defines [`Counts`], and the subtraction of one from another.
macro_rules! counts {
    ($($(#[$doc:meta])* $field:ident,)*) => {
        /// How many commands of each kind have run, and how many submissions brought them.
        #[repr(C)]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub struct Counts {
            $($(#[$doc])* pub $field: u64,)*
        }

        impl Sub for Counts {
            type Output = Self;

            fn sub(self, earlier: Self) -> Self {
                Self { $($field: self.$field - earlier.$field,)* }
            }
        }
    };
}

counts! {
    /// Batches that came through the kernel driver, or directly through the driver's ring.
    submissions,
    /// `COMPUTE_WALKER`, for the driver's own kernels too.
    kernels,
    /// Copies and fills of the copy engine.
    blits,
    /// `MI_SEMAPHORE_WAIT`, apart from the ring's wait for the next submission.
    semaphores,
    /// `MI_STORE_DATA_IMM`.
    stores,
    /// `MI_STORE_REGISTER_MEM`, which is how a timestamp is taken outside a kernel.
    register_stores,
    /// `MI_ATOMIC`.
    atomics,
    /// `PIPE_CONTROL` that waits for all earlier work.
    stalls,
    /// Any other `PIPE_CONTROL`.
    pipe_controls,
    /// `RESOURCE_BARRIER`.
    barriers,
    /// `MI_FLUSH_DW`.
    flushes,
    /// `MI_MEM_FENCE`.
    fences,
    /// Jumps, padding, arithmetic, loads of registers and the setting of state.
    others,
}

impl Counts {
    /// The commands that do work, wait or write to memory: all but [`Self::others`].
    pub fn commands(&self) -> u64 {
        let work = self.kernels + self.blits;
        let writes = self.stores + self.register_stores + self.atomics;
        let waits = self.semaphores + self.stalls + self.barriers + self.flushes + self.fences;
        work + writes + waits + self.pipe_controls
    }
}
