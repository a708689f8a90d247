//! The library's records that only describe the record after them.

use pti_abi::*;
use pti_capture::{ExternalId, Geometry, Kernel, Queue};

/// What is known of the record that comes next. It is in the capture's terms.
#[derive(Default)]
pub struct Prefixes {
    pub external_ids: Vec<ExternalId>,
    pub range: u32,
    pub stack: u32,
    /// The device and engine that ran a copy, fill or barrier.
    pub engine: Option<Queue>,
    /// Without its id and name.
    pub kernel: Option<Kernel>,
    pub geometry: Option<Geometry>,
    /// The kernels that a call builds or creates, each on a line.
    pub subject: Vec<u8>,
}

impl Prefixes {
    pub fn add_external_id(&mut self, record: pti_view_record_external_correlation) {
        self.external_ids.push(ExternalId {
            correlation: record._correlation_id,
            kind: record._external_kind,
            id: record._external_id,
        });
    }

    pub fn set_caller(&mut self, record: ptix_view_record_caller) {
        (self.range, self.stack) = (record._range_id, record._tag);
    }

    pub fn set_kernel(&mut self, record: ptix_view_record_kernel_properties) {
        self.kernel = Some(Kernel {
            simd_width: record._simd_width,
            private_bytes: record._private_bytes,
            spill_bytes: record._spill_bytes,
            local_bytes: record._local_bytes,
            registers: record._registers,
            ..Kernel::default()
        });
    }

    pub fn set_geometry(&mut self, record: ptix_view_record_launch_geometry) {
        let [groups_x, groups_y, groups_z] = record._group_count;
        let [size_x, size_y, size_z] = record._group_size;
        let local_memory_bytes = record._local_memory_bytes;
        self.geometry = Some(Geometry {
            groups_x,
            groups_y,
            groups_z,
            size_x,
            size_y,
            size_z,
            local_memory_bytes,
        });
    }

    pub fn add_subject(&mut self, name: &[u8]) {
        if !self.subject.is_empty() {
            self.subject.push(b'\n');
        }
        self.subject.extend(name);
    }
}
