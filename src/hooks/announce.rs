//! What subscribers are told about the calls that have domains of their own.

use super::entry::Scope;
use crate::driver::{KernelHandle, ModuleHandle};
use crate::gpu::{Awaited, Command, Request, Submission};
use crate::pipeline::event::Work;
use crate::subscribers::{self, Domain, Launch, Notice, Observed, Subject};

#[cold]
pub fn operation(scope: &mut Scope, command: &Command, request: &Request) -> Option<()> {
    let (facts, work, capturing) = scope.gpu.preview(command, request, scope.recent)?;
    let notice = &mut scope.carried.notice;
    notice.subject = Subject::of_list(command.list, facts);
    notice.add_operation(command.id, &work);
    notice.domains.push(Domain::APPENDED);
    if facts.index.is_some() && !capturing {
        notice.domains.push(Domain::DISPATCHED);
    }
    if let (true, Work::Kernel { name, .. }, &Request::Launch { kernel, .. }) =
        (subscribers::has_observers(), work, request)
    {
        let launch =
            Launch { list: command.list, facts, kernel, name, kernel_id: command.id, capturing };
        scope.carried.observed = Some(Observed::begin(launch));
    }
    None
}

#[cold]
pub fn submission(notice: &mut Notice, submission: &Submission) -> Option<()> {
    let (engine, list) = submission.destination()?;
    let (context, device) = (Some(engine.context), Some(engine.device.handle));
    notice.subject =
        Subject { context, device, list, queue: Some(engine.handle), ..Subject::default() };
    submission.for_each_operation(|operation| notice.add_operation(operation.id, &operation.work));
    notice.domains.push(Domain::DISPATCHED);
    None
}

pub fn wait(scope: &Scope, awaited: Awaited) -> Subject {
    if !subscribers::is_wanted(Domain::HOST_WAIT) {
        return Subject::default();
    }
    let target = scope.gpu.wait_target(awaited);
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

pub fn module(scope: &Scope, module: Option<ModuleHandle>) -> Subject {
    let (context, device) = module.and_then(|module| scope.gpu.home_of_module(module)).unzip();
    Subject { context, device, module, ..Subject::default() }
}

pub fn kernel(scope: &Scope, kernel: Option<KernelHandle>) -> Subject {
    Subject {
        context: kernel.and_then(|kernel| scope.gpu.context_of_kernel(kernel)),
        kernel,
        ..Subject::default()
    }
}
