//! One thread's writing ends of one pipeline.

use super::event::{DeviceEvent, HostEvent};
use super::ring::{Writer, Written};
use super::stages::Pipeline;
use crate::loss;

pub struct Writers {
    host: Writer<HostEvent>,
    device: Writer<DeviceEvent>,
    pipeline: &'static Pipeline,
    /// Half a ring was written since the thread last checked the backlog.
    is_busy: bool,
}

impl Writers {
    pub fn new(pipeline: &'static Pipeline) -> Self {
        let Pipeline { host, device, backlog, .. } = pipeline;
        let (host, device) = (Writer::new(host, backlog), Writer::new(device, backlog));
        Self { host, device, pipeline, is_busy: false }
    }

    /// Writes a group of events. See [`Writer::write`].
    #[inline(always)]
    pub fn host(&mut self, count: usize, event: impl FnMut(usize) -> HostEvent) {
        let written = self.host.write(count, event);
        self.follow_up(written, count);
    }

    #[inline(always)]
    pub fn device(&mut self, event: impl Fn() -> DeviceEvent) {
        let written = self.device.write(1, |_| event());
        self.follow_up(written, 1);
    }

    pub fn take_busy(&mut self) -> bool {
        std::mem::take(&mut self.is_busy)
    }

    #[inline(always)]
    fn follow_up(&mut self, written: Written, count: usize) {
        match written {
            Written::Quietly => {}
            Written::HalfARing => {
                self.is_busy = true;
                self.pipeline.thread.wake();
            }
            Written::Nothing => self.pipeline.losses().count(loss::BACKLOG, count),
        }
    }
}
