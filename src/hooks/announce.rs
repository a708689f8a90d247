//! What subscribers are told about the calls that have domains of their own.

use super::frame::Frame;
use crate::driver::{KernelHandle, ListHandle, ModuleHandle};
use crate::gpu::AppendRequest;
use crate::gpu::append::{self, Command};
use crate::gpu::collect::{self, Awaited};
use crate::pipeline::event::{Kernel, QueueInfo, Work};
use crate::subscribers::{self, Domain, Launch, Notice, Observed, Subject, owners};

#[cold]
pub fn operation(frame: &mut Frame, command: &Command, request: &AppendRequest) -> Option<()> {
    let (properties, work, capturing) = append::preview(frame.gpu, command, request, frame.cache)?;
    let notice = &mut frame.state.notice;
    notice.subject = Subject::of_list(command.list, properties);
    notice.add_operation(command.id, &work);
    notice.domains.push(Domain::APPENDED);
    if properties.index.is_some() && !capturing {
        notice.domains.push(Domain::DISPATCHED);
    }
    if let (
        true,
        Work::Kernel { kernel: &Kernel { name, .. }, .. },
        &AppendRequest::Launch { kernel, .. },
    ) = (subscribers::has_observers(), work, request)
    {
        let launch = Launch {
            list: command.list,
            properties,
            kernel,
            name,
            kernel_id: command.id,
            capturing,
        };
        frame.state.observed = Some(Observed::begin(launch));
    }
    None
}

/// Prepares the notice of a call that runs lists or a graph there. The caller adds the operations.
#[cold]
pub fn dispatch(
    notice: &mut Notice,
    (queue_info, list): (QueueInfo, Option<ListHandle>),
) -> &mut Notice {
    let (context, device) = (Some(queue_info.context), Some(queue_info.device.handle));
    notice.subject =
        Subject { context, device, list, queue: Some(queue_info.handle), ..Subject::default() };
    notice.domains.push(Domain::DISPATCHED);
    notice
}

pub fn wait(frame: &Frame, awaited: Awaited) -> Subject {
    if !subscribers::is_wanted(Domain::HOST_WAIT) {
        return Subject::default();
    }
    let target = collect::wait_target(frame.gpu, awaited);
    let subject = Subject {
        context: target.context,
        queue: (target.queue != 0).then_some(target.queue),
        ..Subject::default()
    };
    match awaited {
        Awaited::List(list) => Subject { list: Some(list), queue: Some(list.into()), ..subject },
        Awaited::Device(device) => Subject { device: Some(device), ..subject },
        _ => subject,
    }
}

pub fn module(module: Option<ModuleHandle>) -> Subject {
    let (context, device) = module.and_then(owners::of_module).unzip();
    Subject { context, device, module, ..Subject::default() }
}

pub fn kernel(kernel: Option<KernelHandle>) -> Subject {
    Subject { context: kernel.and_then(owners::of_kernel), kernel, ..Subject::default() }
}
