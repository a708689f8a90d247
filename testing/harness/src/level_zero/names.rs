//! Names for handles that do not vary from run to run.

use parking_lot::Mutex;
use std::collections::BTreeMap;

/// Every handle that the harness has made, with its kind, oldest first.
static CREATED: Mutex<Vec<(&str, usize)>> = Mutex::new(Vec::new());

/// How many objects get names. Only the first do, so that a long run's memory stays flat.
const NAMED_OBJECTS: usize = 1000;

pub(super) fn register(kind: &'static str, handle: usize) {
    let mut created = CREATED.lock();
    if created.len() < NAMED_OBJECTS {
        created.push((kind, handle));
    }
}

/// The names, such as `list 2`, by handle value.
pub fn handle_names() -> BTreeMap<usize, String> {
    let mut counts = BTreeMap::<&str, usize>::new();
    let mut names = BTreeMap::new();
    for &(kind, handle) in CREATED.lock().iter() {
        let count = counts.entry(kind).or_default();
        names.insert(handle, format!("{kind} {count}"));
        *count += 1;
    }
    names
}
