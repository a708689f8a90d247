//! The appends that yield a kernel, copy, fill or barrier record, and what each asks for.

use super::announce;
use super::argument::{Argument, Array};
use super::arguments::{self, Traced};
use super::descriptors::volume;
use super::frame::{Frame, Hook, TimedFor};
use crate::clients::callers;
use crate::correlation;
use crate::driver::EventHandle;
use crate::gpu::append::{Command, Outcome};
use crate::gpu::{Amount, AppendRequest, Memory};
use crate::pipeline::event::Origin;
use crate::sycl::{self, TaskKind};
use level_zero_sys::*;
use std::ffi::c_void;
use std::marker::PhantomData;

/// The arguments of a call that appends an operation.
pub trait OperationCall: Traced<Result = ze_result_t> + 'static {
    fn list(&self) -> &Argument<ze_command_list_handle_t>;
    fn signal(&self) -> &Argument<ze_event_handle_t>;
    fn waits(&self) -> Array<'_, ze_event_handle_t>;
    /// What the call asks for; `None` for arguments that the driver will refuse.
    fn request(&self) -> Option<AppendRequest>;

    /// Has `begin` prepare the timing, and puts the event that it gives among the arguments.
    #[inline(always)]
    fn begin(
        &self,
        begin: impl FnOnce(&Command, &AppendRequest) -> Option<EventHandle>,
    ) -> Option<()> {
        let (list, signal) = (self.list().handle()?, self.signal().handle());
        let id = correlation::next_operation_id();
        let command = Command { api: Self::API, id, list, signal, waits: self.waits().handles() };
        self.signal().set_handle(begin(&command, &self.request()?)?);
        None
    }

    #[inline]
    fn outcome(&self, result: ze_result_t) -> Outcome {
        Outcome { accepted: result == ZE_RESULT_SUCCESS, signal: self.signal().handle() }
    }
}

/// The hook of the operation with arguments `A`.
pub struct OperationHook<A>(PhantomData<A>);

impl<A: OperationCall> Hook for OperationHook<A> {
    type Arguments = A;
    const TIMED_FOR: TimedFor = TimedFor::Submission;

    #[inline]
    fn task_kind(arguments: &A) -> Option<TaskKind> {
        match arguments.request()? {
            AppendRequest::Launch { .. } => Some(TaskKind::Kernel),
            AppendRequest::Copy { .. } | AppendRequest::Fill { .. } => Some(TaskKind::Memory),
            AppendRequest::Barrier { .. } => None,
        }
    }

    #[inline(always)]
    fn before(arguments: &A, frame: &mut Frame) -> Option<()> {
        arguments.begin(
            #[inline(always)]
            |command, request| {
                if frame.announced {
                    announce::operation(frame, command, request);
                }
                frame.state.append.begin(frame.gpu, command, request, frame.cache)
            },
        )
    }

    #[inline(always)]
    fn after(arguments: &A, frame: &mut Frame) -> Option<()> {
        let outcome = arguments.outcome(frame.call.result);
        frame.state.append.follow_up(outcome, frame.cache);
        if frame.announced {
            frame.state.observed.take()?.finish(outcome.accepted);
        }
        None
    }

    #[inline(always)]
    fn last(arguments: &A, frame: &mut Frame) -> Option<()> {
        let sycl = sycl::take_task(|| Self::task_kind(arguments));
        frame.state.append.commit(
            frame.gpu,
            Origin { sycl, caller: callers::of(frame.call), ..Origin::from(&*frame.call) },
            frame.cache,
        );
        None
    }
}

/// Something done for each operation, such as registering its hook.
pub trait ForEachOperation {
    fn visit<A: OperationCall>(&mut self);
}

macro_rules! operations {
    ($a:ident; $($($name:ident)|+ => $request:expr,)*) => {
        $($(impl OperationCall for arguments::$name {
            fn list(&self) -> &Argument<ze_command_list_handle_t> {
                &self.hCommandList
            }

            fn signal(&self) -> &Argument<ze_event_handle_t> {
                &self.hSignalEvent
            }

            #[inline]
            fn waits(&self) -> Array<'_, ze_event_handle_t> {
                // SAFETY: the specification gives this array that count.
                unsafe { Array::new(&self.numWaitEvents, &self.phWaitEvents) }
            }

            #[inline]
            fn request(&self) -> Option<AppendRequest> {
                let $a = self;
                Some($request)
            }
        })+)*

        pub fn for_each_operation(action: &mut impl ForEachOperation) {
            $($(action.visit::<arguments::$name>();)+)*
        }
    };
}

operations! { a;
    zeCommandListAppendLaunchKernel | zeCommandListAppendLaunchCooperativeKernel =>
        launch(&a.hKernel, a.pLaunchFuncArgs.pointee(), None)?,
    zeCommandListAppendLaunchKernelWithParameters => launch(&a.hKernel, a.pGroupCounts.pointee(), None)?,
    zeCommandListAppendLaunchKernelWithArguments => launch(&a.hKernel, Some(a.groupCounts.get()), Some(a.groupSizes.get()))?,
    zeCommandListAppendLaunchKernelIndirect => launch(&a.hKernel, None, None)?,
    zeCommandListAppendMemoryCopy | zeCommandListAppendMemoryCopyWithParameters =>
        copy(at(a.srcptr.get()), at(a.dstptr.get()), Amount::Bytes(a.size.get() as u64)),
    zeCommandListAppendMemoryCopyFromContext => {
        let source = Memory::InContext(a.srcptr.get().addr(), a.hContextSrc.handle()?);
        copy(source, at(a.dstptr.get()), Amount::Bytes(a.size.get() as u64))
    },
    zeCommandListAppendMemoryCopyRegion => {
        let region = a.srcRegion.pointee()?;
        copy(at(a.srcptr.get()), at(a.dstptr.get()), Amount::Bytes(volume(region.width.into(), region.height, region.depth)))
    },
    zeCommandListAppendImageCopy => copy(Memory::Image, Memory::Image, texels(&a.hSrcImage, None)?),
    zeCommandListAppendImageCopyRegion => copy(Memory::Image, Memory::Image, texels(&a.hSrcImage, a.pSrcRegion.pointee())?),
    zeCommandListAppendImageCopyToMemory | zeCommandListAppendImageCopyToMemoryExt =>
        copy(Memory::Image, at(a.dstptr.get()), texels(&a.hSrcImage, a.pSrcRegion.pointee())?),
    zeCommandListAppendImageCopyFromMemory | zeCommandListAppendImageCopyFromMemoryExt =>
        copy(at(a.srcptr.get()), Memory::Image, texels(&a.hDstImage, a.pDstRegion.pointee())?),
    zeCommandListAppendMemoryFill | zeCommandListAppendMemoryFillWithParameters =>
        // SAFETY: the specification gives the pattern that size.
        unsafe { fill(&a.ptr, &a.pattern, a.pattern_size.get(), a.size.get()) }?,
    zeCommandListAppendBarrier | zeCommandListAppendMemoryRangesBarrier => AppendRequest::Barrier { waits: a.numWaitEvents.get() },
}

#[inline]
fn launch(
    kernel: &Argument<ze_kernel_handle_t>,
    count: Option<ze_group_count_t>,
    size: Option<ze_group_size_t>,
) -> Option<AppendRequest> {
    Some(AppendRequest::Launch {
        kernel: kernel.handle()?,
        group_count: count.map(|count| [count.groupCountX, count.groupCountY, count.groupCountZ]),
        group_size: size.map(|size| [size.groupSizeX, size.groupSizeY, size.groupSizeZ]),
    })
}

fn copy(source: Memory, destination: Memory, amount: Amount) -> AppendRequest {
    AppendRequest::Copy { source, destination, amount }
}

fn at(address: *const c_void) -> Memory {
    Memory::Address(address.addr())
}

fn texels(
    image: &Argument<ze_image_handle_t>,
    region: Option<ze_image_region_t>,
) -> Option<Amount> {
    Some(Amount::Texels(
        image.handle()?,
        region.map(|region| volume(region.width.into(), region.height, region.depth)),
    ))
}

/// Describes a fill.
///
/// # Safety
/// The pattern must be null, or have that size.
unsafe fn fill(
    destination: &Argument<*mut c_void>,
    pattern: &Argument<*const c_void>,
    pattern_size: usize,
    size: usize,
) -> Option<AppendRequest> {
    let pattern = std::ptr::NonNull::new(pattern.get().cast_mut())?;
    let mut value = [0u8; 8];
    // SAFETY: the driver reads the same bytes on the host, during this call.
    unsafe {
        value.as_mut_ptr().copy_from_nonoverlapping(pattern.as_ptr().cast(), pattern_size.min(8))
    };
    let (destination, pattern) = (destination.get().addr(), pattern.addr().get());
    Some(AppendRequest::Fill {
        destination,
        pattern,
        value: u64::from_le_bytes(value),
        bytes: size as u64,
    })
}
