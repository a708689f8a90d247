//! Keeps the hooks in step with the subscribers.

use super::housekeeping::start_thread;
use super::start::started;
use super::state::{Runtime, tell_subscribers};
use crate::callbacks::Listener;
use crate::clients::Client;
use crate::demand::Demand;
use crate::error::Result;
use crate::os;
use crate::subscribers::{self, KernelObserver, Needs, Subscriber};

pub fn subscribe(listener: Listener) -> Result<usize> {
    started().map(|_| subscribers::subscribe(listener))
}

pub fn change_subscriber(
    handle: usize,
    change: impl FnOnce(&Subscriber) -> Result<()>,
) -> Result<()> {
    // In the shutdown no subscriber is called anyway.
    if os::is_shutting_down() {
        return Ok(());
    }
    let runtime = started()?;
    // What has finished is announced to those who were subscribed when it did.
    if Needs::COMPLETIONS.is_on() && !subscribers::is_inside_callback() {
        runtime.collect();
        tell_subscribers();
    }
    let subscriber = subscribers::change(handle, change)?;
    let followed = follow_subscribers(runtime);
    tell_subscribers();
    subscriber.wait_if_gone();
    followed
}

pub fn observe_kernels(observer: &'static dyn KernelObserver, on: bool) -> Result<()> {
    let runtime = started()?;
    subscribers::observe(observer, on);
    follow_subscribers(runtime).inspect_err(|_| subscribers::observe(observer, false))
}

/// Subscribers belong to Intel's API, so the default client's thread serves them.
fn follow_subscribers(runtime: &Runtime) -> Result<()> {
    let thread = start_thread(Client::default());
    let switch = &mut *runtime.switch.lock();
    let (served, needs) = (Needs::served(), Needs::of_subscribers());
    // The last subscriber can leave even if no thread could be started.
    if needs.meets(Needs::ANY) {
        thread?;
        runtime.widen_hooks(switch, Demand::now(), served.union(needs))?;
    }
    let has_fewer = served.union(needs) != needs;
    if has_fewer {
        runtime.collect();
    }
    needs.serve();
    if has_fewer {
        runtime.narrow_hooks(switch);
    }
    Client::default().pipeline.thread.wake();
    Ok(())
}
