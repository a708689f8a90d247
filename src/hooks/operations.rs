//! The appends that yield a kernel, copy, fill or barrier record, and what each asks for.

use super::announce;
use super::arguments::{self, Argument, Traced};
use super::entry::{Hook, Scope, TimedFor};
use crate::correlation;
use crate::driver::EventHandle;
use crate::gpu::append::{Command, Outcome};
use crate::gpu::{Amount, Memory, Request};
use crate::pipeline::event::Origin;
use crate::sycl::{self, Part};
use level_zero_sys::*;
use std::ffi::c_void;
use std::marker::PhantomData;

pub trait Operation: Traced<Result = ze_result_t> + 'static {
    fn list(&self) -> &Argument<ze_command_list_handle_t>;
    fn signal(&self) -> &Argument<ze_event_handle_t>;
    fn wait_array(&self) -> (&Argument<u32>, &Argument<*mut ze_event_handle_t>);
    /// `None` for arguments that the driver will refuse.
    fn request(&self) -> Option<Request>;

    /// Has `begin` prepare the timing, and puts the event that it gives among the arguments.
    #[inline(always)]
    fn begin(&self, begin: impl FnOnce(&Command, &Request) -> Option<EventHandle>) -> Option<()> {
        let (list, signal) = (self.list().handle()?, self.signal().handle());
        let (id, (count, waits)) = (correlation::next_operation_id(), self.wait_array());
        let command =
            Command { api: Self::API, id, list, signal, waits: waits.handles(count.get()) };
        self.signal().set(begin(&command, &self.request()?)?.raw());
        None
    }

    #[inline]
    fn outcome(&self, result: ze_result_t) -> Outcome {
        Outcome { accepted: result == ZE_RESULT_SUCCESS, signal: self.signal().handle() }
    }
}

pub struct OperationHook<A>(PhantomData<A>);

impl<A: Operation> Hook for OperationHook<A> {
    type Arguments = A;
    const TIMED_FOR: TimedFor = TimedFor::Submission;

    #[inline]
    fn part(arguments: &A) -> Option<Part> {
        match arguments.request()? {
            Request::Launch { .. } => Some(Part::Kernel),
            Request::Copy { .. } | Request::Fill { .. } => Some(Part::Memory),
            Request::Barrier { .. } => None,
        }
    }

    #[inline(always)]
    fn before(arguments: &A, scope: &mut Scope) -> Option<()> {
        arguments.begin(
            #[inline(always)]
            |command, request| {
                if scope.announced {
                    announce::operation(scope, command, request);
                }
                scope.carried.append.begin(scope.gpu, command, request, scope.cache)
            },
        )
    }

    #[inline(always)]
    fn after(arguments: &A, scope: &mut Scope) -> Option<()> {
        let outcome = arguments.outcome(scope.call.result);
        scope.carried.append.follow_up(outcome, scope.cache);
        if scope.announced {
            scope.carried.observed.take()?.finish(outcome.accepted);
        }
        None
    }

    #[inline(always)]
    fn last(arguments: &A, scope: &mut Scope) -> Option<()> {
        let sycl = sycl::take_task(|| Self::part(arguments));
        scope.carried.append.commit(
            scope.gpu,
            Origin { sycl, ..Origin::from(&*scope.call) },
            scope.cache,
        );
        None
    }
}

/// Something done for each operation, such as registering its hook.
pub trait ForEachOperation {
    fn visit<A: Operation>(&mut self);
}

macro_rules! operations {
    ($a:ident; $($($name:ident)|+ => $request:expr,)*) => {
        $($(impl Operation for arguments::$name {
            fn list(&self) -> &Argument<ze_command_list_handle_t> {
                &self.hCommandList
            }

            fn signal(&self) -> &Argument<ze_event_handle_t> {
                &self.hSignalEvent
            }

            #[inline]
            fn wait_array(&self) -> (&Argument<u32>, &Argument<*mut ze_event_handle_t>) {
                (&self.numWaitEvents, &self.phWaitEvents)
            }

            #[inline]
            fn request(&self) -> Option<Request> {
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
        fill(&a.ptr, &a.pattern, a.pattern_size.get(), a.size.get())?,
    zeCommandListAppendBarrier | zeCommandListAppendMemoryRangesBarrier => Request::Barrier { waits: a.numWaitEvents.get() },
}

#[inline]
fn launch(
    kernel: &Argument<ze_kernel_handle_t>,
    count: Option<ze_group_count_t>,
    size: Option<ze_group_size_t>,
) -> Option<Request> {
    Some(Request::Launch {
        kernel: kernel.handle()?,
        group_count: count.map(|count| [count.groupCountX, count.groupCountY, count.groupCountZ]),
        group_size: size.map(|size| [size.groupSizeX, size.groupSizeY, size.groupSizeZ]),
    })
}

fn copy(source: Memory, destination: Memory, amount: Amount) -> Request {
    Request::Copy { source, destination, amount }
}

fn at(address: *const c_void) -> Memory {
    Memory::Address(address.addr())
}

/// A height or depth of zero means that there is no such dimension.
pub fn volume(width: u64, height: u32, depth: u32) -> u64 {
    width.saturating_mul(u64::from(height.max(1)) * u64::from(depth.max(1)))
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

fn fill(
    destination: &Argument<*mut c_void>,
    pattern: &Argument<*const c_void>,
    pattern_size: usize,
    size: usize,
) -> Option<Request> {
    let pattern = std::ptr::NonNull::new(pattern.get().cast_mut())?;
    let mut value = [0u8; 8];
    // SAFETY: the driver reads the same bytes on the host, during this call.
    unsafe {
        value.as_mut_ptr().copy_from_nonoverlapping(pattern.as_ptr().cast(), pattern_size.min(8))
    };
    let (destination, pattern) = (destination.get().addr(), pattern.addr().get());
    Some(Request::Fill {
        destination,
        pattern,
        value: u64::from_le_bytes(value),
        bytes: size as u64,
    })
}
