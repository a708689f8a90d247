//! The part of a trace that is reported.

use super::ranges::PathId;

/// A window of time, and the ranges within it.
#[derive(Clone)]
pub struct Selection {
    /// The window, in nanoseconds since 1970. It holds `from` and not `to`.
    pub from: u64,
    pub to: u64,
    /// For each path, whether it lies in the chosen range. None if no range was chosen.
    pub paths: Option<Vec<bool>>,
}

impl Default for Selection {
    fn default() -> Self {
        Self { from: 0, to: u64::MAX, paths: None }
    }
}

impl Selection {
    pub fn has_range(&self) -> bool {
        self.paths.is_some()
    }

    pub fn is_whole(&self) -> bool {
        (self.from, self.to) == (0, u64::MAX) && !self.has_range()
    }

    pub fn holds_path(&self, path: PathId) -> bool {
        self.paths.as_ref().is_none_or(|paths| paths[path as usize])
    }

    /// Whether something of that time reaches into the window.
    pub fn holds_time(&self, start: u64, duration: u64) -> bool {
        start.min(u64::MAX - 1) < self.to
            && (start >= self.from || start.saturating_add(duration) > self.from)
    }
}
