//! The ioctls of Linux's xe driver, as far as Intel's Level Zero driver uses them.
//! There is one address space, and a bind is done when its call returns.

mod query;
mod uapi;

use crate::engine::{Batch, Streamer};
use crate::memory::Mapping;
use crate::{clock, gpu};
use libc::{EINVAL, ENOENT, ENOMEM, ETIME, c_int, c_void};
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::SeqCst};
use std::{thread, time::Duration};
use uapi::*;

/// The second byte of every request to a graphics driver.
pub const IOCTL_FAMILY: u8 = b'd';

const FENCE_POLL: Duration = Duration::from_micros(20);

/// The error is an `errno`.
type Outcome = Result<(), c_int>;

/// # Safety
/// `argument` must be the structure that the request takes, with valid pointers in it.
pub unsafe fn ioctl(number: u8, argument: *mut c_void) -> Outcome {
    // SAFETY: the caller's duty, which is also that of each function here.
    unsafe {
        match number {
            request::VERSION => version(&mut *argument.cast()),
            request::DEVICE_QUERY => device_query(&mut *argument.cast()),
            request::GEM_CREATE => create_object(&mut *argument.cast()),
            request::GEM_CLOSE => {
                gpu::lock().objects.close((*argument.cast::<GemClose>()).handle).ok_or(EINVAL)
            }
            request::GEM_MMAP_OFFSET => object_offset(&mut *argument.cast()),
            request::VM_CREATE => {
                (*argument.cast::<VmCreate>()).vm_id = 1;
                Ok(())
            }
            request::VM_DESTROY => Ok(()),
            request::VM_BIND => bind(&*argument.cast()),
            request::EXEC_QUEUE_CREATE => create_queue(&mut *argument.cast()),
            request::EXEC_QUEUE_DESTROY => {
                let id = (*argument.cast::<ExecQueueDestroy>()).queue_id;
                gpu::lock().queues.remove(&id).map(drop).ok_or(ENOENT)
            }
            request::EXEC_QUEUE_GET_PROPERTY => {
                // The only property is whether the queue was banned after a hang.
                (*argument.cast::<ExecQueueGetProperty>()).value = 0;
                Ok(())
            }
            request::EXEC => execute(&*argument.cast()),
            request::WAIT_USER_FENCE => wait(&*argument.cast()),
            _ => Err(EINVAL),
        }
    }
}

unsafe fn version(version: &mut Version) -> Outcome {
    let name = c"xe";
    if version.name_length > name.count_bytes() {
        // SAFETY: there is room for the name and its null.
        unsafe { libc::strcpy(version.name, name.as_ptr()) };
    }
    version.name_length = name.count_bytes();
    Ok(())
}

/// A size of 0 asks for the answer's size.
unsafe fn device_query(request: &mut DeviceQuery) -> Outcome {
    let answer = query::answer(request.query).ok_or(EINVAL)?;
    match request.size as usize {
        0 => request.size = answer.len() as u32,
        // SAFETY: there is room for the answer.
        size if size == answer.len() => unsafe { request.data.copy_from(answer.as_ptr(), size) },
        _ => return Err(EINVAL),
    }
    Ok(())
}

fn create_object(request: &mut GemCreate) -> Outcome {
    let mut gpu = gpu::lock();
    if !gpu.has_room_for(request.size) {
        return Err(ENOMEM);
    }
    request.handle = gpu.objects.create(request.size).ok_or(ENOMEM)?;
    Ok(())
}

fn object_offset(request: &mut GemMmapOffset) -> Outcome {
    request.offset = if request.flags & GemMmapOffset::PCI_BARRIER != 0 {
        // The driver writes to this page only to order its other writes. No object lies there.
        0
    } else {
        gpu::lock().objects.offset(request.handle).ok_or(ENOENT)?
    };
    Ok(())
}

unsafe fn bind(request: &VmBind) -> Outcome {
    if request.bind_count != 1 {
        return Err(EINVAL);
    }
    let VmBindOp { op, object, source, range: size, address, .. } = request.bind;
    let mut gpu = gpu::lock();
    match op {
        VmBindOp::MAP_USERPTR if !gpu.has_room_for(size) => return Err(ENOMEM),
        VmBindOp::MAP | VmBindOp::MAP_USERPTR => {
            let is_host_memory = op == VmBindOp::MAP_USERPTR;
            let base = if is_host_memory { Some(0) } else { gpu.objects.host_address(object) };
            let host_address = base.ok_or(ENOENT)? + source as usize;
            // SAFETY: the driver keeps memory for as long as its commands use it.
            unsafe {
                gpu.device.memory.map(address, Mapping { host_address, size, is_host_memory })
            }
        }
        VmBindOp::UNMAP => gpu.device.memory.unmap(address, size),
        VmBindOp::PREFETCH => {}
        _ => return Err(EINVAL),
    }
    if request.sync_count > 0 {
        // SAFETY: the request has a fence, which lies in the host's memory.
        unsafe {
            let fence = &*request.syncs;
            AtomicU64::from_ptr(fence.address as *mut u64).store(fence.value, SeqCst);
        }
    }
    Ok(())
}

fn create_queue(request: &mut ExecQueueCreate) -> Outcome {
    static NEXT_ID: AtomicU32 = AtomicU32::new(1);
    request.queue_id = NEXT_ID.fetch_add(1, SeqCst);
    gpu::lock().queues.insert(request.queue_id, Streamer::new(request.queue_id));
    Ok(())
}

unsafe fn execute(request: &Exec) -> Outcome {
    // SAFETY: the request has a fence if it says so.
    let fence = (request.sync_count > 0).then(|| unsafe { &*request.syncs });
    let batch = Batch { start: request.address, fence: fence.map(|f| (f.address, f.value)) };
    let mut gpu = gpu::lock();
    gpu.queues.get_mut(&request.queue_id).ok_or(ENOENT)?.submit(batch);
    gpu.device.log.counts.submissions += 1;
    Ok(())
}

unsafe fn wait(request: &WaitUserFence) -> Outcome {
    let holds = match request.op {
        WaitUserFence::EQ => u64::eq,
        WaitUserFence::NEQ => u64::ne,
        WaitUserFence::GT => u64::gt,
        WaitUserFence::GTE => u64::ge,
        WaitUserFence::LT => u64::lt,
        WaitUserFence::LTE => u64::le,
        _ => return Err(EINVAL),
    };
    // SAFETY: the fence lies in the host's memory.
    let fence = unsafe { AtomicU64::from_ptr(request.address) };
    let deadline = u64::try_from(request.timeout).map_or(u64::MAX, |left| clock::now() + left);
    while !holds(&(fence.load(SeqCst) & request.mask), &(request.value & request.mask)) {
        if clock::now() >= deadline {
            return Err(ETIME);
        }
        thread::sleep(FENCE_POLL);
    }
    Ok(())
}
