//! One run's durations, in groups that another run's can be held against.

use super::noise::{REPEATED, Samples};
use crate::report::analysis::idle::Cause;
use crate::report::analysis::{Analysis, work};
use crate::report::inputs;
use crate::report::trace::{NameId, PathId, Trace};
use anyhow::Result;
use indexmap::IndexSet;
use pti_capture::{CallKind, Operation, RangeKind, Record};
use rustc_hash::FxHashMap;

/// A place in [`Labels::texts`], which means the same in both runs.
pub type Label = usize;

#[derive(Default)]
pub struct Labels {
    pub texts: IndexSet<String>,
    /// The range around each range that has one.
    pub parents: FxHashMap<Label, Label>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Work {
    Kernel(Label),
    Transfer(Label),
}

/// Operations of one name and of about one size.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Group {
    pub work: Work,
    size: u64,
}

#[derive(Default)]
pub struct Run {
    pub operations: FxHashMap<Group, Samples>,
    /// The same by their innermost range.
    pub in_ranges: FxHashMap<(Label, Group), Samples>,
    /// The time that each range took on its thread.
    pub ranges: FxHashMap<Label, Samples>,
    /// The gaps by their cause, and by what ran before them.
    pub gaps: FxHashMap<(Cause, Option<Work>), Samples>,
    /// How many records are known to be lost.
    pub lost: u64,
    /// The driver's calls that append to a list. They are short and alike, so their outliers tell
    /// how much the host was held up.
    appends: FxHashMap<NameId, Samples>,
}

/// Gives one trace's ids their labels.
struct Labeller<'a> {
    trace: &'a Trace<'a>,
    labels: &'a mut Labels,
    work: FxHashMap<work::Work, Work>,
    /// The label of each path but 0.
    paths: Vec<Label>,
}

impl<'a> Labeller<'a> {
    fn new(trace: &'a Trace, labels: &'a mut Labels) -> Self {
        let mut labeller = Self { trace, labels, work: FxHashMap::default(), paths: Vec::new() };
        for path in trace.paths.ids().skip(1) {
            let label = labeller.label(trace.path_label(path).unwrap_or_default());
            labeller.paths.push(label);
            let parent = labeller.path(trace.paths.parent(path));
            let parent = parent.filter(|_| trace.selection.holds_path(trace.paths.parent(path)));
            labeller.labels.parents.extend(parent.map(|parent| (label, parent)));
        }
        labeller
    }

    fn label(&mut self, text: String) -> Label {
        self.labels.texts.insert_full(text).0
    }

    fn path(&self, path: PathId) -> Option<Label> {
        Some(self.paths[path.checked_sub(1)? as usize])
    }

    fn work(&mut self, what: work::Work) -> Work {
        if let Some(&work) = self.work.get(&what) {
            return work;
        }
        let label = self.label(what.label(self.trace));
        let is_kernel = matches!(what, work::Work::Kernel(_));
        let work = if is_kernel { Work::Kernel(label) } else { Work::Transfer(label) };
        self.work.insert(what, work);
        work
    }
}

/// An operation's bytes or work-items, cut to their two leading bits.
fn size_of(operation: &Operation) -> u64 {
    let size = operation.geometry.map_or(operation.bytes, |it| {
        let factors = [it.groups_x, it.groups_y, it.groups_z, it.size_x, it.size_y, it.size_z];
        factors.into_iter().map(|factor| factor.max(1).into()).fold(1, u64::saturating_mul)
    });
    let rest = size.checked_ilog2().unwrap_or(0).saturating_sub(1);
    size >> rest << rest
}

impl Run {
    pub fn read(trace: &Trace, labels: &mut Labels) -> Result<Self> {
        let (mut run, mut labeller) = (Self::default(), Labeller::new(trace, labels));
        for (group, gaps) in &Analysis::of(trace)?.idle.groups {
            let key = (group.cause, group.after.map(|before| labeller.work(before)));
            run.gaps.entry(key).or_default().all.merge(gaps);
        }
        let appends: Vec<_> = trace.names.iter().map(|name| name.contains("ListAppend")).collect();
        let progress = inputs::progress("Comparing", trace.processes.iter().map(|it| it.input));
        for process in &trace.processes {
            let losses = process.losses.iter().filter(|((_, is_uncertain), _)| !is_uncertain);
            run.lost = losses.fold(run.lost, |lost, (_, &count)| lost.saturating_add(count));
            trace.read_selected(process, &progress, |record| {
                match record {
                    Record::Operation(it) => {
                        if let Some(what) = work::Work::of(process, &it) {
                            let group = Group { work: labeller.work(what), size: size_of(&it) };
                            run.operations.entry(group).or_default().add(it.duration);
                            if let Some(range) = labeller.path(process.path(it.range)) {
                                run.in_ranges.entry((range, group)).or_default().add(it.duration);
                            }
                        }
                    }
                    Record::Range(it) if it.kind() != RangeKind::Marker => {
                        if let Some(range) = labeller.path(process.path(it.id)) {
                            let duration = process.range_end(&it) - it.start;
                            run.ranges.entry(range).or_default().add(duration);
                        }
                    }
                    Record::Call(it) if it.kind() == CallKind::Driver => {
                        let name = process.name(it.name);
                        if appends[name] {
                            run.appends.entry(name).or_default().add(it.duration);
                        }
                    }
                    _ => {}
                }
                Ok(())
            })?;
        }
        Ok(run)
    }

    /// The largest factor by which a repeated operation exceeded its median.
    pub fn device_outliers(&self) -> Option<f64> {
        let repeated = self.operations.values().filter(|it| it.all.count >= REPEATED);
        repeated.map(|it| it.all.max as f64 / it.median().max(1.0)).reduce(f64::max)
    }

    pub fn longest_append(&self) -> u64 {
        self.appends.values().map(|it| it.all.max).max().unwrap_or(0)
    }

    /// The factor by which outliers prolonged the calls that append. Each function's longest call is
    /// left out, since the first has more to do.
    pub fn host_outliers(&self) -> Option<f64> {
        let repeated = || self.appends.values().filter(|it| it.all.count >= REPEATED);
        let total: f64 = repeated().map(|it| (it.all.total - it.all.max) as f64).sum();
        let usual: f64 = repeated().map(|it| (it.all.count - 1) as f64 * it.median()).sum();
        (usual > 0.0).then(|| total / usual)
    }
}
