//! The Callback API.

use super::super::fixture::Fixture;
use super::super::work::Work;
use super::lists::mixture;
use anyhow::{Result, ensure};
use pti_abi::{pti_callback_domain::*, *};
use std::{ffi::c_void, ptr::null_mut, sync::Mutex};

const STEPS: [(pti_callback_domain, &str); 3] = [
    (PTI_CB_DOMAIN_DRIVER_GPU_OPERATION_APPENDED, "append"),
    (PTI_CB_DOMAIN_DRIVER_GPU_OPERATION_DISPATCHED, "dispatch"),
    (PTI_CB_DOMAIN_DRIVER_GPU_OPERATION_COMPLETED, "completion"),
];

/// A domain, and the id of an operation.
static HEARD: Mutex<Vec<(u32, u64)>> = Mutex::new(Vec::new());

unsafe extern "C" fn listen(
    domain: raw_pti_callback_domain,
    _: raw_pti_api_group_id,
    _: u32,
    _: pti_backend_ctx_t,
    data: *mut c_void,
    _: *mut c_void,
    _: *mut *mut c_void,
) {
    let mut heard = HEARD.lock().expect("no holder panics");
    // SAFETY: each of the domains has this struct, whose array is as long as it states.
    unsafe {
        let data = &*data.cast::<pti_callback_gpu_op_data>();
        for index in 0..data._operation_count as usize {
            heard.push((domain, (*data._operation_details.add(index))._operation_id));
        }
    }
}

/// Checks that a subscriber hears once of each step of each operation.
pub fn operations(fixture: &Fixture) -> Result<String> {
    fixture.start()?;
    // SAFETY: the function has the type that is asked for, and needs no data.
    fixture.with_client(|client| unsafe {
        let (pti, mut subscriber) = (client.0, null_mut());
        pti.check(pti.ptiCallbackSubscribe(&mut subscriber, Some(listen), null_mut()))?;
        for (domain, _) in STEPS {
            pti.check(pti.ptiCallbackEnableDomain(subscriber, domain as u32, 0, 1))?;
        }
        Ok(())
    })?;
    let mut work = Work::in_order(fixture);
    let transfer = mixture(&mut work);
    work.finish()?;
    transfer.check()?;
    let operations = fixture.records()?.operations;
    let heard = HEARD.lock().expect("no holder panics").clone();
    for operation in &operations {
        for (domain, step) in STEPS {
            let times = heard.iter().filter(|&&it| it == (domain as u32, operation.id)).count();
            ensure!(times == 1, "the {step} of {} was announced {times} times", operation.what);
        }
    }
    Ok(format!("append, dispatch and completion of {} operations", operations.len()))
}
