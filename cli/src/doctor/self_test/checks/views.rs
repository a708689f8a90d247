//! The records that go with those of operations.

use super::super::expected::{Span, now};
use super::super::fixture::Fixture;
use super::super::work::Work;
use super::super::work::{GROUP_SIZE, GROUPS};
use crate::system::this_thread;
use anyhow::{Context, Result, ensure};
use level_zero::EventKind;
use pti_abi::{pti_view_kind::*, pti_view_synchronization_type::*};

const LAUNCHES: usize = 8;

/// Checks that an external id leads to a launch's call, and that to its kernel, in the order of
/// delivery.
pub fn correlation(fixture: &Fixture) -> Result<String> {
    let views = [PTI_VIEW_DRIVER_API, PTI_VIEW_EXTERNAL_CORRELATION];
    fixture.with_client(|client| client.switch(&views, true))?;
    fixture.start()?;
    let (mut work, mut spans) = (Work::in_order(fixture), Vec::new());
    for id in 1..=LAUNCHES as u64 {
        fixture.with_client(|client| client.push_external_id(id))?;
        spans.push(work.launch());
    }
    work.finish()?;
    let mut records = fixture.records()?;
    records.operations.sort_by_key(|kernel| kernel.append);
    for ((id, span), kernel) in (1..).zip(spans).zip(&records.operations) {
        let earlier = &records.calls[..kernel.calls_before];
        let call = earlier.iter().find(|call| call.correlation == kernel.correlation);
        let call = call.context("no call with a kernel's correlation id came before the kernel")?;
        let name = &call.name;
        ensure!(name == "zeCommandListAppendLaunchKernel", "a kernel has the id of {name}");
        ensure!(call.external_id == Some(id), "launch {id} has the id {:?}", call.external_id);
        ensure!(call.thread == this_thread(), "a launch's call names another thread");
        ensure!(call.start <= kernel.start, "a kernel starts before its call");
        span.must_hold(call.start, "a call's start", "the call")?;
        span.must_hold(call.end, "a call's end", "the call")?;
    }
    let launches = records.calls.iter().filter(|call| call.name.contains("AppendLaunch")).count();
    ensure!(launches == LAUNCHES, "{LAUNCHES} launches gave {launches} records of calls");
    Ok(format!("{LAUNCHES} kernels among {} calls", records.calls.len()))
}

pub fn synchronization(fixture: &Fixture) -> Result<String> {
    fixture.with_client(|client| client.switch(&[PTI_VIEW_DEVICE_SYNCHRONIZATION], true))?;
    fixture.start()?;
    let (began, event, queue) = (now(), fixture.event(EventKind::Plain)?, fixture.gpu.queue());
    let (mut work, fence) = (Work::new(fixture, fixture.gpu.regular_list(0)), queue.fence());
    work.launches(1);
    work.list.signalling(event).barrier();
    work.list.close();
    work.execute_with_fence(queue, fence);
    let mut expected = vec![
        (PTI_VIEW_SYNCHRONIZATION_TYPE_HOST_EVENT, Span::of(|| event.wait())),
        (PTI_VIEW_SYNCHRONIZATION_TYPE_HOST_FENCE, Span::of(|| fence.wait())),
        (PTI_VIEW_SYNCHRONIZATION_TYPE_HOST_COMMAND_QUEUE, Span::of(|| queue.wait())),
    ];
    work.wait(|| ())?;
    expected.push((PTI_VIEW_SYNCHRONIZATION_TYPE_GPU_BARRIER_EXECUTION, Span(began, now())));
    let records = fixture.records()?.synchronizations;
    let (made, recorded) = (expected.len(), records.len());
    ensure!(made == recorded, "{made} waits and barriers gave {recorded} records");
    for (kind, span) in expected {
        let record = records.iter().find(|record| record.kind == kind as u32);
        let record = record.with_context(|| format!("there is no record of {kind:?}"))?;
        ensure!(record.start <= record.end, "{kind:?} ends before it starts");
        span.must_hold(record.start, &format!("the start of {kind:?}"), "its time")?;
        span.must_hold(record.end, &format!("the end of {kind:?}"), "its time")?;
    }
    Ok("three waits and a barrier".into())
}

pub fn geometry(fixture: &Fixture) -> Result<String> {
    fixture.with_client(|client| client.enable_geometry())?;
    fixture.start()?;
    let mut work = Work::in_order(fixture);
    work.launches(LAUNCHES);
    work.finish()?;
    let records = fixture.records()?;
    for kernel in &records.operations {
        let own = records.geometry.iter().find(|geometry| geometry._kernel_id == kernel.id);
        let seen = own.map(|geometry| (geometry._group_count, geometry._group_size));
        let right = ([GROUPS, 1, 1], [GROUP_SIZE, 1, 1]);
        ensure!(seen == Some(right), "a kernel's groups are {seen:?}, not {right:?}");
    }
    fixture.conclude()
}
