//! Result codes, and the order in which arguments are checked.

use harness::prelude::*;
use std::ptr::null_mut;

const KINDS: [u32; 16] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 99, 0x7fff_ffff];
const GROUPS: [u32; 8] = [0, 1, 2, 3, 4, 5, 6, group::ALL];

#[test]
fn enable_and_disable_with_and_without_callbacks() {
    compare(|p| {
        for stage in ["without callbacks", "with callbacks"] {
            for kind in KINDS {
                let codes = [p.disable(kind), p.enable(kind), p.enable(kind), p.disable(kind)];
                p.note(stage, (kind, codes));
            }
            p.note("flush", p.flush());
            p.note("local", p.local_available());
            p.note("callbacks", buffers::install(**p));
        }
    });
}

#[test]
fn null_callbacks_change_nothing() {
    compare(|p| {
        p.note("no request", p.set_callbacks(None, Some(buffers::complete)));
        p.note("no completion", p.set_callbacks(Some(buffers::request), None));
        p.note("neither", p.set_callbacks(None, None));
        p.note("enable", p.enable(view::KERNEL));
        p.note("requests", buffers::requests());
    });
}

#[test]
fn next_record_steps_by_the_size_of_each_kind() {
    compare(|p| {
        let mut memory = [0u64; 64];
        let buffer = memory.as_mut_ptr().cast::<u8>();
        let step = |buffer: *mut u8, size, mut record: *mut u8| {
            let result = p.next_record(buffer, size, Some(&mut record));
            (result, (!record.is_null()).then(|| record as usize - buffer as usize))
        };
        p.note("no output", p.next_record(buffer, 512, None));
        p.note("no buffer", step(null_mut(), 512, null_mut()));
        p.note("no bytes", step(buffer, 0, null_mut()));
        for kind in KINDS {
            // SAFETY: the buffer is aligned and larger than a kind.
            unsafe { buffer.cast::<u32>().write(kind) };
            let second = step(buffer, 512, buffer);
            p.note("steps", (kind, step(buffer, 512, null_mut()), second));
            p.note("at the end", second.1.map(|size| step(buffer, size, buffer)));
        }
    });
}

#[test]
fn next_record_stays_inside_a_wrong_byte_count() {
    compare(|p| {
        let mut memory = [u64::from(view::DRIVER_API); 64];
        let buffer = memory.as_mut_ptr().cast::<u8>();
        // An API record has 48 bytes, so in each case there is no whole second record.
        for valid_bytes in [1, 40, 47, 49, 95] {
            let result = p.next_record(buffer, valid_bytes, Some(&mut buffer.clone()));
            let has_next = result == code::SUCCESS;
            assert_eq!(has_next, p.either(Difference::WrongByteCount, false, true));
        }
    });
}

#[test]
fn external_ids_are_stacks_by_thread_and_kind() {
    compare(|p| {
        let pop = |kind| {
            let mut id = 7777;
            (p.pop_external_id(kind, Some(&mut id)), id)
        };
        for kind in [0, 1, 2, 5, 99] {
            p.note("empty", pop(kind));
            p.note("push", [1, 2, 3].map(|id| p.push_external_id(kind, id + u64::from(kind))));
            p.note("another kind", pop(kind + 1));
            p.note("another thread", host::on_new_thread(|| pop(kind)));
            p.note("no output", p.pop_external_id(kind, None));
            p.note("pop", [pop(kind), pop(kind), pop(kind)]);
        }
    });
}

#[test]
fn api_names() {
    compare(|p| {
        for group in GROUPS {
            p.note("no output", p.get_api_name(group, 1, None));
            for id in (0..400).chain([u32::MAX]) {
                p.note("name", (group, id, p.api_name(group, id)));
            }
        }
    });
}

#[test]
fn filter_arguments() {
    compare(|p| {
        for group in GROUPS {
            for id in [0, 1, 55, 250, 251, 5000] {
                let codes = (p.filter_driver_api(1, group, id), p.filter_runtime_api(1, group, id));
                p.note("api", (group, id, codes));
            }
            for class in [0, 1, 2, 3, 99, class::ALL] {
                let driver = p.filter_driver_class(1, class, group);
                p.note("class", (group, class, driver, p.filter_runtime_class(1, class, group)));
            }
        }
    });
}

#[test]
fn names_of_values_need_no_driver() {
    case().driver(workbench::Driver::None).compare(|p| {
        p.note("version", p.string("ptiVersionString"));
        for export in [
            "ptiResultTypeToString",
            "ptiViewOverheadKindToString",
            "ptiViewMemoryTypeToString",
            "ptiViewMemcpyTypeToString",
        ] {
            for value in (0..=210).chain([0x7fff_ffff]) {
                p.note(export, (value, p.value_name(export, value)));
            }
        }
        p.note("api", p.api_name(group::LEVEL_ZERO, 55));
    });
}

#[test]
fn level_zero_starts_only_when_it_is_needed() {
    compare(|p| {
        let is_started = || p.device().call_count("zeDriverGet") > 0;
        p.note("name", p.api_name(group::LEVEL_ZERO, 1));
        p.note("version", p.string("ptiVersionString"));
        assert!(!is_started());
        p.start(&[view::KERNEL]);
        assert!(is_started());
    });
}
