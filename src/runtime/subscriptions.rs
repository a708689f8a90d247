//! Keeps the hooks in step with the subscribers, which count as views of their own.

use super::{Runtime, start_thread, started};
use crate::client::Listener;
use crate::error::Result;
use crate::filter::Views;
use crate::gpu::collect;
use crate::pipeline::worker;
use crate::subscribers::{self, Domain, KernelObserver, Subscriber};

pub fn subscribe(listener: Listener) -> Result<usize> {
    started().map(|_| subscribers::subscribe(listener))
}

pub fn change_subscriber(
    handle: usize,
    change: impl FnOnce(&Subscriber) -> Result<()>,
) -> Result<()> {
    let runtime = started()?;
    // What has finished is announced to those who were subscribed when it did.
    if Views::COMPLETIONS.is_on() && !subscribers::is_inside_callback() {
        runtime.with_driver(|| collect::all(runtime.gpu));
        super::tell_subscribers();
    }
    let subscriber = subscribers::change(handle, change)?;
    let followed = runtime.follow_subscribers();
    super::tell_subscribers();
    subscriber.wait_if_gone();
    followed
}

pub fn observe_kernels(observer: &'static dyn KernelObserver, on: bool) -> Result<()> {
    let runtime = started()?;
    subscribers::observe(observer, on);
    runtime.follow_subscribers().inspect_err(|_| subscribers::observe(observer, false))
}

impl Runtime {
    fn follow_subscribers(&self) -> Result<()> {
        let thread = start_thread();
        let mut switch = self.switch.lock();
        let needs = [
            (Views::SUBSCRIBED, subscribers::wants_calls() || subscribers::has_observers()),
            (Views::SUBSCRIBED_TO_EVERY_CALL, subscribers::is_wanted(Domain::API)),
            (Views::COMPLETIONS, subscribers::is_wanted(Domain::COMPLETED)),
        ];
        // The last subscriber can leave even if no thread could be started.
        if needs.iter().any(|(_, needed)| *needed) {
            thread?;
        }
        for (view, _) in needs.into_iter().filter(|(_, needed)| *needed) {
            self.enable(&mut switch, view)?;
        }
        for (view, _) in needs.into_iter().rev().filter(|(_, needed)| !needed) {
            self.disable(&mut switch, view);
        }
        worker::wake();
        Ok(())
    }
}
