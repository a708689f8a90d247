//! Samples the instructions at which kernels stall.

use super::group::device_id;
use super::losses::Losses;
use crate::client::Client;
use pti_abi::*;
use pti_capture::{Record, Stalls};
use pti_trace_request::groups;
use rustc_hash::FxHashMap;
use std::mem::zeroed;
use std::ptr::null_mut;
use std::time::{Duration, Instant};

/// Each read copies the totals of all instructions, so reads are rare.
const READ_PERIOD: Duration = Duration::from_secs(1);

/// A running session of PC sampling, on all devices that can do it.
pub struct StallSampler {
    handle: pti_pc_sampling_handle_t,
    devices: Vec<pti_device_properties_t>,
    /// The counts that are in the capture, by device, kernel and offset.
    written: FxHashMap<(usize, u64, u64), Vec<u64>>,
    last_read: Instant,
    losses: Losses,
}

// SAFETY: the library's handles and strings are valid on every thread.
unsafe impl Send for StallSampler {}

impl StallSampler {
    pub fn start(client: &Client) -> Option<Self> {
        let warn = |error| client.output.warn(&format!("There are no stall samples: {error}"));
        Self::open(client.pti).map_err(warn).ok()
    }

    fn open(pti: &Pti) -> Result<Self, groups::Error> {
        let (devices, mut handle) = (groups::devices_with_stalls(pti)?, null_mut());
        let chosen: Vec<_> = devices.iter().map(|device| device._handle).collect();
        // SAFETY: the handles are the library's, and the array has its count.
        unsafe {
            pti.check(pti.ptiPcSamplingEnable(&mut handle))?;
            pti.check(pti.ptiPcSamplingConfigure(handle, chosen.as_ptr(), chosen.len(), 0))
                .and_then(|()| pti.check(pti.ptiPcSamplingStartCollection(handle)))
                .inspect_err(|_| _ = pti.ptiPcSamplingDisable(handle))?;
        }
        let (written, losses) = Default::default();
        Ok(Self { handle, devices, written, last_read: Instant::now(), losses })
    }

    pub fn read_if_due(&mut self, client: &Client) {
        if self.last_read.elapsed() >= READ_PERIOD {
            // SAFETY: the handle is the library's.
            self.read(client, unsafe { client.pti.ptixPcSamplingSnapshot(self.handle) });
            self.last_read = Instant::now();
        }
    }

    pub fn stop(mut self, client: &Client) {
        // SAFETY: the handle is the library's, and is not used after the last call.
        unsafe {
            self.read(client, client.pti.ptiPcSamplingStopCollection(self.handle));
            client.pti.ptiPcSamplingDisable(self.handle);
        }
    }

    /// Writes what is new in the results, given the outcome of the call that made them.
    fn read(&mut self, client: &Client, outcome: pti_result) {
        if let Err(failure) = client.pti.check(outcome).and_then(|()| self.write_samples(client)) {
            client.output.warn(&format!("Stall samples are missing: {failure}"));
        }
        self.write_losses(client);
    }

    fn write_samples(&mut self, client: &Client) -> Result<(), Failure> {
        let (pti, handle) = (client.pti, self.handle);
        let _struct_size = size_of::<pti_pc_sampling_stall_reason_info_t>();
        // SAFETY: zero is a valid reason, and `list` passes room for the count.
        let reasons = unsafe {
            let blank = pti_pc_sampling_stall_reason_info_t { _struct_size, ..zeroed() };
            list(pti, blank, |all, count| pti.ptiPcSamplingGetStallReasons(handle, all, count))?
        };
        for (index, device) in self.devices.iter().enumerate() {
            // SAFETY: as above.
            let kernels = list(pti, 0, |all, count| unsafe {
                pti.ptiPcSamplingGetObservedKernelHandles(handle, device._handle, all, count)
            })?;
            for kernel in kernels {
                let samples = KernelSamples::get(pti, handle, device._handle, kernel)?;
                let mut translator = client.output.lock();
                // SAFETY: the name is the library's.
                let Some(name) = (unsafe { translator.kept_kernel(samples.info._kernel_name) })
                else {
                    continue;
                };
                let recorder = &mut translator.recorder;
                for (offset, totals) in samples.by_instruction() {
                    let written = self.written.entry((index, kernel, offset)).or_default();
                    written.resize(totals.len(), 0);
                    let mut new = Stalls { name, offset, ..Stalls::default() };
                    for ((reason, &total), written) in reasons.iter().zip(totals).zip(written) {
                        if total > *written {
                            // SAFETY: the name is the library's.
                            new.reasons
                                .push(recorder.name(unsafe { text(reason._name) }.as_bytes()));
                            new.counts.push(total - std::mem::replace(written, total));
                        }
                    }
                    if !new.counts.is_empty() {
                        new.device = device_id(recorder, device);
                        recorder.write(Record::Stalls(new));
                    }
                }
            }
        }
        Ok(())
    }

    fn write_losses(&mut self, client: &Client) {
        let status = |device: &pti_device_properties_t| {
            let _struct_size = size_of::<ptix_pc_sampling_status>();
            let mut status = ptix_pc_sampling_status { _struct_size, ..Default::default() };
            // SAFETY: the status states its size.
            unsafe { client.pti.ptixPcSamplingGetStatus(self.handle, device._handle, &mut status) };
            status
        };
        let all: Vec<_> = self.devices.iter().map(status).collect();
        let sum = |field: fn(&ptix_pc_sampling_status) -> u64| all.iter().map(field).sum();
        let recorder = &mut client.output.lock().recorder;
        for (total, reason) in [
            (
                sum(|it| it._unattributed_samples),
                "Stall samples fell outside the known kernels: in the driver's own, in those of \
                 another process, or in a list from before tracing.",
            ),
            (
                sum(|it| it._lost_to_memory_limit),
                "Stall samples reached their memory limit. Raise PTIX_METRICS_MEMORY_MIB.",
            ),
            (
                sum(|it| it._overflows),
                "The driver's buffer of stall samples overflowed; each time counts once.",
            ),
            (
                sum(|it| it._driver_errors),
                "The driver refused to give stall samples; each time counts once.",
            ),
        ] {
            self.losses.update(recorder, reason, total);
        }
    }
}

/// The totals of one kernel.
struct KernelSamples {
    info: pti_pc_sampling_kernel_info_t,
    instructions: Vec<pti_pc_sampling_instruction_t>,
    /// For each instruction in turn, a count for each reason.
    counts: Vec<u64>,
}

impl KernelSamples {
    fn get(
        pti: &Pti,
        handle: pti_pc_sampling_handle_t,
        device: pti_device_handle_t,
        kernel: u64,
    ) -> Result<Self, Failure> {
        let _struct_size = size_of::<pti_pc_sampling_kernel_info_t>();
        // SAFETY: zero is valid in both structures, and each array has its count.
        unsafe {
            let mut info = pti_pc_sampling_kernel_info_t { _struct_size, ..zeroed() };
            pti.check(pti.ptiPcSamplingGetObservedKernelInfo(handle, device, kernel, &mut info))?;
            let mut instructions = vec![zeroed(); info._instructions_with_samples_count];
            let mut counts = vec![0; instructions.len() * info._reason_count];
            pti.check(pti.ptiPcSamplingGetSamplesPerInstruction(
                handle,
                device,
                kernel,
                instructions.as_mut_ptr(),
                instructions.len(),
                counts.as_mut_ptr(),
                counts.len(),
            ))?;
            Ok(Self { info, instructions, counts })
        }
    }

    fn by_instruction(&self) -> impl Iterator<Item = (u64, &[u64])> {
        let offsets = self.instructions.iter().map(|it| it._instruction_offset);
        offsets.zip(self.counts.chunks(self.info._reason_count.max(1)))
    }
}

/// Calls a listing function of PC sampling for its count, and then with room for that many.
fn list<T: Clone>(
    pti: &Pti,
    blank: T,
    fill: impl Fn(*mut T, *mut usize) -> pti_result,
) -> Result<Vec<T>, Failure> {
    let mut count = 0;
    pti.check(fill(null_mut(), &mut count))?;
    let mut items = vec![blank; count];
    if count > 0 {
        pti.check(fill(items.as_mut_ptr(), &mut count))?;
    }
    items.truncate(count);
    Ok(items)
}
