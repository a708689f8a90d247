//! What a client's calls do: open and close it, switch its views, and flush its records.

use super::housekeeping::start_thread;
use super::process;
use super::start::started;
use super::state::{RUNTIME, Runtime, if_started, tell_subscribers};
use crate::abi::pti_view_kind::{self, *};
use crate::callbacks::{self, BufferCallbacks, Clock, TagCallback};
use crate::clients::{ApiFilter, ApiGroup, Client, callers};
use crate::demand::{Demand, Detail, Views};
use crate::error::{Error, Result};
use crate::gpu::collect;
use crate::subscribers::Needs;
use crate::{itt, os, sycl};
use std::sync::atomic::Ordering::Relaxed;

/// Sets the default client's callbacks.
pub fn set_callbacks(callbacks: BufferCallbacks) -> Result<()> {
    started()?;
    Client::default().set_callbacks(callbacks)
}

/// Sets the default client's clock.
pub fn set_clock(clock: Clock) -> Result<()> {
    process::with_locks(|| {
        if let Some(runtime) = RUNTIME.get() {
            runtime.collect();
            tell_subscribers();
        }
        Client::default().pipeline.set_clock(clock)
    })
}

pub fn open(callbacks: BufferCallbacks, clock: Clock) -> Result<usize> {
    started()?;
    Client::open(callbacks, clock)
}

pub fn close(handle: usize) -> Result<()> {
    if os::is_shutting_down() {
        return flush(Client::by_handle(handle)?);
    }
    let runtime = if_started()?.ok_or(Error::NoSuchClient)?;
    if callbacks::is_inside_callback() {
        return Err(Error::InsideCallback);
    }
    Client::close(handle, |client| {
        switch_off(runtime, client, Views::ALL);
        callers::set_tag_callback(client.id, None)?;
        let flushed = flush(client);
        collect::forget_client(runtime.gpu, client.id);
        flushed
    })
}

pub fn check_can_start_late() -> Result<()> {
    if started()?.can_start_late { Ok(()) } else { Err(Error::NoLocalTracing) }
}

pub fn enable(client: &'static Client, kind: pti_view_kind) -> Result<()> {
    let runtime = started()?;
    match kind {
        _ if !client.pipeline.has_callbacks() => return Err(Error::NoCallbacks),
        PTI_VIEW_DEVICE_CPU_KERNEL => return Err(Error::NotImplemented("Tracing CPU kernels")),
        PTI_VIEW_RESERVED => return Err(Error::BadArgument("that view kind is reserved")),
        // Clients set their filters after each enable, and count on starting from all calls.
        PTI_VIEW_DRIVER_API => client.select(|it| it.filter(ApiGroup::Driver).select_all(true)),
        PTI_VIEW_RUNTIME_API if !client.has_on(Views::RUNTIME_API) => {
            client.select(|it| it.filter(ApiGroup::Runtime).select_all(true))
        }
        _ => {}
    }
    switch_on(runtime, client, Views::of(kind))
}

pub fn disable(client: &'static Client, kind: pti_view_kind) -> Result<()> {
    // In the shutdown nothing is traced anyway.
    if !os::is_shutting_down()
        && let Some(runtime) = if_started()?
    {
        switch_off(runtime, client, Views::of(kind));
        client.pipeline.deliver_full_buffers(|| start_thread(client).is_ok());
        tell_subscribers();
    }
    Ok(())
}

/// Switches views that Intel's API lacks.
pub fn switch(client: &'static Client, views: Views, on: bool) -> Result<()> {
    let runtime = started()?;
    if !on {
        switch_off(runtime, client, views);
        return Ok(());
    }
    if views.meets(Views::RANGE) {
        itt::follow_ranges();
    }
    switch_on(runtime, client, views)
}

pub fn set_detail(client: &Client, detail: Detail, on: bool) -> Result<()> {
    let (runtime, was_wanted) = (started()?, !detail.clients().is_empty());
    detail.switch(client.id, on);
    if detail == Detail::KernelProperties && on && !was_wanted {
        runtime.gpu.resources.relearn_kernels();
    }
    Ok(())
}

pub fn set_tag_callback(client: &Client, callback: Option<TagCallback>) -> Result<()> {
    started()?;
    callers::set_tag_callback(client.id, callback)?;
    let change = if callback.is_some() { Views::union } else { Views::without };
    client.select(|selection| selection.views = change(selection.views, Views::TAG));
    Ok(())
}

pub fn change_filter(
    client: &Client,
    group: ApiGroup,
    change: impl FnOnce(&mut ApiFilter) -> Result<()>,
) -> Result<()> {
    process::with_locks(|| client.select(|selection| change(selection.filter(group))))
}

pub fn unfinished(client: &Client) -> Result<u64> {
    Ok(if_started()?.map_or(0, |runtime| collect::unfinished(runtime.gpu, client.id) as u64))
}

/// Delivers the client's records. A forked child has none of its own.
pub fn flush(client: &Client) -> Result<()> {
    if os::is_shutting_down() {
        return client.pipeline.deliver_in_shutdown();
    }
    let Ok(Some(runtime)) = if_started() else { return Ok(()) };
    if callbacks::is_inside_callback() {
        return Err(Error::InsideCallback);
    }
    os::prepare_to_wait();
    runtime.with_driver(|| runtime.switch.try_lock().map(|mut switch| switch.repair()));
    runtime.collect();
    client.pipeline.flush()?;
    tell_subscribers();
    // Until a list that the loader or driver cannot describe is used, nothing tells that there is one.
    let has_lost = client.pipeline.losses().have_grown();
    let unknown_lists = runtime.gpu.driver.unknown_lists();
    let has_met_one = client.unknown_lists.swap(unknown_lists, Relaxed) != unknown_lists;
    if has_lost && has_met_one && !runtime.can_start_late {
        return Err(Error::ListOlderThanTracing);
    }
    Ok(())
}

/// Delivers what has been collected for the client, without the driver.
pub fn deliver(client: &Client) -> Result<()> {
    if process::may_lock().is_ok() { client.pipeline.deliver() } else { flush(client) }
}

fn switch_on(runtime: &Runtime, client: &'static Client, views: Views) -> Result<()> {
    start_thread(client)?;
    let switch = &mut *runtime.switch.lock();
    if views.meets(Views::HOOKED.union(Views::EVERY_CALL)) {
        runtime.widen_hooks(switch, Demand::now().with(client.id, views), Needs::served())?;
    }
    let was_idle = !client.has_on(Views::RECORDS);
    change_views(client, |on| on.union(views));
    if was_idle {
        client.pipeline.thread.wake();
    }
    Ok(())
}

fn switch_off(runtime: &Runtime, client: &Client, views: Views) {
    let switch = &mut *runtime.switch.lock();
    if client.has_on(views) {
        if views.meets(Views::HOOKED) {
            runtime.collect();
        }
        change_views(client, |on| on.without(views));
        runtime.narrow_hooks(switch);
    }
}

/// Tells the runtimes if that gives one of their views its first client, or takes its last.
fn change_views(client: &Client, change: impl FnOnce(Views) -> Views) {
    let before = Demand::now();
    client.select(|selection| selection.views = change(selection.views));
    let has_changed = |view: Views| before.meets(view) != view.is_on();
    if has_changed(Views::RUNTIME_API) {
        sycl::follow_view();
    }
    if has_changed(Views::COMMUNICATION) {
        itt::follow_view();
    }
    let has_oneccl = client.has_on(Views::COMMUNICATION);
    if has_oneccl != before.clients(Views::COMMUNICATION).meets(client.id) {
        itt::count_disconnected_oneccl(client.id, has_oneccl);
    }
}
