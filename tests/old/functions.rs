//! The functions that need no device.

use crate::{LAST_RELEASE, compare_old};
use harness::prelude::*;
use workbench::packages::OLD_PTI_RELEASES;

fn version(p: &Probe) -> ([u32; 3], String) {
    #[repr(C)]
    struct Version([u32; 3]);
    // SAFETY: the signature is the header's.
    let numbers = unsafe { p.export::<extern "C" fn() -> Version>("ptiVersion") }();
    (numbers.0, p.string("ptiVersionString"))
}

#[test]
fn every_old_program_meets_the_last_old_release() {
    case().old(LAST_RELEASE).compare(|p| assert_eq!(version(p), ([0, 17, 0], "0.17.0".into())));
    case().old("0.16.0").compare(|p| {
        p.start(&[]);
        let found = (version(p).0, p.enable(view::COMMUNICATION));
        let (ours, intel) = (([0, 17, 0], code::SUCCESS), ([0, 16, 0], code::BAD_ARGUMENT));
        assert_eq!(found, p.either(Difference::OneOldRelease, ours, intel));
    });
}

#[test]
fn the_strings_are_the_old_ones() {
    compare_old(|p| {
        for what in ["MemoryType", "MemcpyType", "OverheadKind"] {
            for value in (0..20).chain([u32::MAX]) {
                p.note(what, (value, p.value_name(&format!("ptiView{what}ToString"), value)));
            }
        }
        assert_eq!(p.value_name("ptiViewMemoryTypeToString", 2), "DEVICE");
        assert_eq!(p.value_name("ptiViewOverheadKindToString", 5), "BUFFER_TIME");
    });
}

#[test]
fn every_old_id_and_result_keeps_its_name() {
    for release in OLD_PTI_RELEASES {
        let note_names = |p: &Probe| {
            for id in 0..400 {
                for group in [group::LEVEL_ZERO, group::SYCL, group::HYBRID] {
                    _ = p.api_name(group, id).map(|name| p.note(name, (group, id)));
                }
                match p.value_name("ptiResultTypeToString", id) {
                    "INVALID" => {}
                    name => p.note(name, id),
                }
            }
            // The runtime gave this id another meaning after 0.13.
            assert_eq!(p.api_name(group::SYCL, 231), Ok("urCommandBufferAppendUSMMemcpyExp"));
            let knows_newer = p.api_name(group::LEVEL_ZERO, 250).is_ok();
            assert_eq!(knows_newer, p.either(Difference::NewerIds, true, false));
        };
        let case = case().old(release);
        let (mut missing, ours) = (case.intel(note_names).notes, case.ours(note_names).notes);
        missing.retain(|name| !ours.contains(name));
        assert!(missing.is_empty(), "{missing:?}");
    }
}

#[test]
fn each_kind_of_record_is_stepped_over_by_its_old_size() {
    case().old(LAST_RELEASE).compare(|p| {
        let sizes = (0..40u64).filter_map(|kind| {
            let mut buffer = [kind; 64];
            let start = buffer.as_mut_ptr().cast::<u8>();
            let mut record = start;
            let result = p.next_record(start, size_of_val(&buffer), Some(&mut record));
            (result == code::SUCCESS).then(|| record.addr() - start.addr())
        });
        assert_eq!(sizes.collect::<Vec<_>>(), [168, 48, 56, 48, 24, 136, 136, 168, 72, 56]);
    });
}

#[test]
fn the_reserved_view_is_refused() {
    case().old(LAST_RELEASE).compare(|p| {
        p.start(&[]);
        let expected = p.either(Difference::ReservedView, code::BAD_ARGUMENT, code::SUCCESS);
        assert_eq!(p.enable(4), expected);
    });
}
