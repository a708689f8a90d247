//! What the rules look at, and what they give.

use crate::report::analysis::distribution::{Distribution, merged};
use crate::report::analysis::idle::{Cause, Group};
use crate::report::analysis::work::Shape;
use crate::report::analysis::{Analysis, Site, sum};
use crate::report::shorten::shorten;
use crate::report::text::printable;
use crate::report::trace::{NameId, Trace};
use std::hash::Hash;

/// What happens so often happens in a loop.
const LOOP: u64 = 5;

pub struct Fault {
    /// The time that the fault takes. A remedy wins back that much at most.
    pub stake: u64,
    /// A sentence on what the trace shows.
    pub text: String,
    pub remedy: &'static str,
    /// Where most of the stake lies. None if the fault has no place in the program.
    pub site: Option<Site>,
}

pub struct Evidence<'a> {
    pub trace: &'a Trace<'a>,
    pub analysis: &'a Analysis,
    /// The idle time in which kernels were compiled for their first use.
    pub first_compiling: u64,
}

/// Durations together, and the key that has most of their time.
pub struct Tally<K> {
    pub count: u64,
    pub total: u64,
    pub longest: u64,
    pub largest: K,
    largest_total: u64,
}

impl<K: Copy + Ord + Hash> Tally<K> {
    pub fn of<'a>(parts: impl IntoIterator<Item = (K, &'a Distribution)>) -> Option<Self> {
        let parts = merged(parts);
        Some(Self {
            largest: *parts.iter().max_by_key(|(key, times)| (times.total, **key))?.0,
            largest_total: parts.values().map(|times| times.total).max()?,
            longest: parts.values().map(|times| times.max).max()?,
            count: sum(parts.values().map(|times| times.count)),
            total: sum(parts.values().map(|times| times.total)),
        })
    }
}

impl Tally<Site> {
    /// Its `largest` has a quarter of the time at least. If no site has, it is a line alone, or none.
    pub fn by_site<'a>(parts: impl IntoIterator<Item = (Site, &'a Distribution)>) -> Option<Self> {
        let parts: Vec<_> = parts.into_iter().collect();
        let views: [fn(Site) -> Site; 3] =
            [|it| it, |it| Site { path: 0, ..it }, |_| Site::default()];
        let tallies = views.iter().map(|view| Self::of(parts.iter().map(|it| (view(it.0), it.1))));
        tallies.flatten().find(|tally| tally.largest_total >= tally.total / 4)
    }
}

impl<'a> Evidence<'a> {
    pub fn new(trace: &'a Trace, analysis: &'a Analysis) -> Self {
        let compiling = analysis.idle.causes().get(&Cause::Compiling).map_or(0, |it| it.total);
        let again = recompiling(analysis).map_or(0, |it| it.total);
        Self { trace, analysis, first_compiling: compiling.saturating_sub(again) }
    }

    /// Whether a stake is so many percent of the span. The first compiling is left out of that,
    /// since in a short run it would hide what a long run suffers from.
    pub fn reaches(&self, stake: u64, percent: u64) -> bool {
        stake >= self.analysis.idle.span().saturating_sub(self.first_compiling) / 100 * percent
    }

    /// The same for something that recurs. One long wait among harmless ones is no fault of a loop.
    pub fn recurs(&self, tally: &Tally<Site>, percent: u64) -> bool {
        tally.count >= LOOP && self.reaches(tally.total - tally.longest, percent)
    }

    /// The parts of gaps that meet a condition, by their site.
    pub fn gaps(&self, is_wanted: impl Fn(&Group) -> bool) -> Option<Tally<Site>> {
        let groups = self.analysis.idle.groups.iter().filter(|(group, _)| is_wanted(group));
        Tally::by_site(groups.map(|(group, times)| (group.site, times)))
    }

    /// The runs of kernels that meet a condition, by their shape.
    pub fn kernels(
        &self,
        is_wanted: impl Fn(&Shape, &Distribution) -> bool,
    ) -> Option<Tally<Shape>> {
        let shapes = self.analysis.work.shapes.iter().filter(|it| is_wanted(it.0, it.1));
        Tally::of(shapes.map(|(shape, times)| (*shape, times)))
    }

    /// A kernel's name, short enough for a sentence.
    pub fn kernel(&self, name: NameId) -> String {
        short(&self.trace.names[name], 40)
    }

    /// Words such as ` in step/check at solve.py:17`, or none if the site is unknown.
    pub fn place(&self, site: Site) -> String {
        let range = self.trace.path_label(site.path).map(|path| ("in", path));
        let line = site.line.map(|line| ("at", self.trace.line_label(line)));
        let parts = range.into_iter().chain(line);
        parts.map(|(word, name)| format!(" {word} {}", short(&name, 60))).collect()
    }

    /// The same for a tally, whose time may have other sites too.
    pub fn largest_place(&self, site: Site) -> String {
        let place = self.place(site);
        if place.is_empty() { place } else { format!(", above all{place}") }
    }
}

fn short(name: &str, width: usize) -> String {
    shorten(&[printable(name).into_owned()], width).remove(0)
}

/// The repeated compiling, if there is enough of it to be a loop's.
pub fn recompiling(analysis: &Analysis) -> Option<Tally<Site>> {
    let builds = analysis.idle.recompiling.iter().map(|(site, times)| (*site, times));
    Tally::by_site(builds).filter(|builds| builds.count >= LOOP)
}
