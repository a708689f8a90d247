//! The names that a program gives its ranges and their domains. Each is stored once and never freed,
//! so there is a budget for them all.

use crate::interner::Interner;
use std::ffi::CStr;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const BUDGET: usize = 64 << 20;
/// What a label takes beside its text.
const OVERHEAD: usize = 160;

/// Two labels with the same text have the same address.
pub struct Label {
    pub text: &'static CStr,
}

impl PartialEq for Label {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

static LABELS: Interner<Label> = Interner::new();
static SPENT: AtomicUsize = AtomicUsize::new(0);

impl Label {
    /// Once the budget is spent, every new text gets one label that says so.
    pub fn of(text: &CStr) -> &'static Self {
        LABELS.find(text, |label| label.text == text).unwrap_or_else(|| {
            let cost = text.count_bytes() + OVERHEAD;
            let spend = |spent| Some(spent + cost).filter(|spent| *spent <= BUDGET);
            let fits = SPENT.fetch_update(Relaxed, Relaxed, spend).is_ok();
            Self::exempt(if fits { text } else { c"<too many names>" })
        })
    }

    /// For a text that must keep its own label, whatever the program has spent.
    pub fn exempt(text: &CStr) -> &'static Self {
        LABELS.get(text, |label| label.text == text, || Self { text: Box::leak(text.into()) })
    }
}
