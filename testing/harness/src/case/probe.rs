//! What a case's closure is given.

use crate::client::{Pti, Records, code, loss, view};
use crate::device::DeviceControl;
use crate::{Difference, host, normalise, system, truth};
use std::fmt::Debug;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use workbench::System;

/// The library under test, which it dereferences to and opens at first use; the device; and
/// the notes that are compared between the libraries.
pub struct Probe {
    is_ours: bool,
    file: &'static str,
    notes: File,
    library: OnceLock<Pti>,
    device: OnceLock<DeviceControl>,
    /// By reason, the losses that a check has accepted.
    losses_seen: [AtomicU64; *loss::REASONS.end() as usize + 1],
}

impl std::ops::Deref for Probe {
    type Target = Pti;

    fn deref(&self) -> &Pti {
        self.library.get_or_init(|| {
            let library = Pti::open(self.file);
            assert_eq!(library.is_ours(), self.is_ours, "the wrong library was found");
            library
        })
    }
}

impl Probe {
    pub(super) fn new(is_ours: bool, file: &'static str, notes: &Path) -> Self {
        let notes = File::options().append(true).open(notes).expect("the parent made the file");
        let (library, device, losses_seen) = Default::default();
        Self { is_ours, file, notes, library, device, losses_seen }
    }

    pub fn device(&self) -> DeviceControl {
        *self.device.get_or_init(DeviceControl::open)
    }

    /// What only the emulated GPU offers.
    #[track_caller]
    pub fn emulator(&self) -> emulated_gpu_control::Control {
        emulated_gpu_control::Control::find().expect("the case runs on the emulated GPU")
    }

    /// Notes a value, which must be the same under both libraries.
    pub fn note(&self, label: &str, value: impl Debug) {
        self.write(format!("{label}: {value:?}"));
    }

    /// Notes the normalised records.
    pub fn note_records(&self, records: &Records) {
        self.note("records", "");
        normalise::lines(**self, records).into_iter().for_each(|line| self.write(line));
    }

    fn write(&self, line: String) {
        (&self.notes).write_all((line + "\n").as_bytes()).expect("the notes are writable");
    }

    /// Traces `program` and notes its records, of which there must be some.
    pub fn observe(&self, views: &[u32], program: impl FnOnce()) -> Records {
        let records = self.trace(views, program);
        assert!(!records.0.is_empty(), "there are no records to compare");
        self.note_records(&records);
        records
    }

    /// The value to expect where the libraries differ on purpose.
    pub fn either<T: PartialEq + Debug>(&self, difference: Difference, ours: T, intel: T) -> T {
        assert_ne!(ours, intel, "{difference:?} is no difference");
        if self.is_ours { ours } else { intel }
    }

    /// The name to give a kernel, for the library to report it as `readable`.
    pub fn name_to_show<'a>(&self, mangled: &'a str, readable: &'a str) -> &'a str {
        match system() {
            System::Linux => mangled,
            System::Windows => self.either(Difference::MangledNames, mangled, readable),
        }
    }

    /// Starts to trace operations on the clock of the ground truth, and to log that truth.
    pub fn begin(&self) {
        assert_eq!(self.set_clock(Some(host::raw_clock)), code::SUCCESS);
        self.device().take_ground_truth();
        self.device().log_ground_truth(true);
        self.start(view::OPERATIONS);
    }

    /// Flushes. Since the last check, the device must have run `count` operations, and each must
    /// have one record with its own times.
    #[track_caller]
    pub fn verify(&self, count: usize) -> Records {
        let records = self.take();
        assert_eq!(self.new_losses(), [], "records were lost, by (reason, count)");
        let operations = truth::operations(self.device().take_ground_truth());
        let ran = operations.len() + truth::host_copies(&records, &operations);
        assert_eq!(ran, count, "the device ran {operations:#?}");
        truth::check(&records, &operations);
        records
    }

    /// Flushes. Of the `count` operations submitted since the last check, each must have a record
    /// with its own times, or be counted as lost for `reason`.
    #[track_caller]
    pub fn verify_or_lost(&self, count: usize, reason: u32) -> Records {
        let records = self.take();
        let missing = count.checked_sub(records.operations().len()).expect("too many records");
        let expected = Vec::from_iter((missing > 0).then_some((reason, missing as u64)));
        assert_eq!(self.new_losses(), expected, "the losses among {count}, by (reason, count)");
        truth::check_some(&records, &truth::operations(self.device().take_ground_truth()));
        records
    }

    /// The losses since the last call or check, by reason.
    pub fn new_losses(&self) -> Vec<(u32, u64)> {
        let new = |(reason, count): (u32, u64)| {
            (reason, count - self.losses_seen[reason as usize].swap(count, Relaxed))
        };
        self.losses().into_iter().map(new).filter(|loss| loss.1 > 0).collect()
    }
}
