//! The report's tables as a page for a terminal.

mod layout;
mod sentences;

pub use layout::Layout;

use super::analysis::Analysis;
use super::table::Table;
use super::tables::Name::{self, *};
use super::trace;
use clap::ValueEnum;
use itertools::Itertools;

/// The lines of one screen. Lost records and notes come on top of them.
const SCREEN: usize = 40;

/// The tables of the default page, and the most rows of each.
const DEFAULT: [(Name, usize); 14] = [
    (Findings, 4),
    (Devices, 9),
    (Idle, 6),
    (Gaps, 4),
    (Kernels, 11),
    (Counters, 11),
    (Stalls, 9),
    (Transfers, 5),
    (Ranges, 7),
    (Lines, 6),
    (Collectives, 4),
    (Waits, 4),
    (Calls, 7),
    (Memory, 4),
];

/// What a page that is too long goes without, in that order: a table, and the rows that it keeps.
const CUTS: &[(Name, usize)] = &[
    (Calls, 4),
    (Waits, 2),
    (Kernels, 8),
    (Gaps, 3),
    (Calls, 0),
    (Transfers, 3),
    (Ranges, 5),
    (Lines, 4),
    (Kernels, 6),
    (Waits, 0),
    (Devices, 5),
    (Idle, 4),
    (Memory, 2),
    (Findings, 3),
    (Counters, 6),
    (Stalls, 5),
    // The findings name the largest gaps too.
    (Gaps, 0),
    (Kernels, 4),
    (Memory, 0),
    (Transfers, 0),
    (Lines, 0),
    (Collectives, 0),
    (Ranges, 0),
    (Idle, 0),
];

/// The tables with those names, whole. Without names, it is what matters most and fits a screen,
/// or with [`Layout::Everything`] all tables.
pub fn render(trace: &trace::Trace, analysis: &Analysis, names: &[Name], layout: Layout) -> String {
    let page = Page {
        tables: Name::value_variants().iter().map(|_| Default::default()).collect(),
        trace,
        analysis,
        layout,
    };
    let sections = match (names, layout) {
        ([], Layout::Width(_)) => page.screen(),
        ([], _) => Name::value_variants().iter().map(|&it| page.section(it, usize::MAX)).collect(),
        _ => names.iter().unique_by(|name| name.key()).map(|&it| page.asked_for(it)).collect(),
    };
    let heading = sentences::heading(page.table(Trace), layout);
    let remarks = sentences::remarks(page.table(Remarks), layout);
    [heading].iter().chain(&sections).chain([&remarks]).filter(|it| !it.is_empty()).join("\n")
}

struct Page<'a> {
    /// Each table, once it is needed.
    tables: Vec<std::cell::OnceCell<Table>>,
    trace: &'a trace::Trace<'a>,
    analysis: &'a Analysis,
    layout: Layout,
}

impl Page<'_> {
    fn table(&self, name: Name) -> &Table {
        self.tables[name as usize].get_or_init(|| name.build(self.trace, self.analysis))
    }

    fn section(&self, name: Name, most: usize) -> String {
        match name {
            // Every page begins and ends with these.
            Trace | Remarks => String::new(),
            Findings => sentences::findings(self.table(name), self.analysis, most, self.layout),
            _ => self.layout.table(self.table(name), most),
        }
    }

    fn asked_for(&self, name: Name) -> String {
        let section = self.section(name, usize::MAX);
        if section.is_empty() && !matches!(name, Trace | Remarks) {
            return self.layout.paragraph(&sentences::absent(name));
        }
        section
    }

    fn screen(&self) -> Vec<String> {
        let mut rows = DEFAULT;
        let cut = |rows: &mut [(Name, usize)], (name, most)| {
            rows.iter_mut().filter(|row| row.0 == name).for_each(|row| row.1 = row.1.min(most));
        };
        // Without stacks, the lines are those that SYCL tells, which are mostly a library's.
        if self.trace.processes.iter().all(|process| process.stacks.stacks.is_empty()) {
            cut(&mut rows, (Lines, 0));
        }
        // Libraries such as oneTBB mark ranges of their own, which launch nothing.
        if !self.analysis.work.has_work_in_ranges() {
            cut(&mut rows, (Ranges, 0));
        }
        let mut cuts = CUTS.iter().copied();
        loop {
            let mut sections = rows.map(|(name, most)| self.section(name, most)).to_vec();
            sections.push(self.others(&rows));
            sections.retain(|section| !section.is_empty());
            // The heading may take two lines.
            let height = 2 + sections.iter().map(|it| it.lines().count() + 1).sum::<usize>();
            match cuts.next() {
                Some(next) if height > SCREEN => cut(&mut rows, next),
                _ => return sections,
            }
        }
    }

    /// Names the tables that have more rows than the page shows.
    fn others(&self, shown: &[(Name, usize)]) -> String {
        let most = |name| shown.iter().find(|it| it.0 == name).map_or(0, |it| it.1);
        let names = Name::value_variants().iter().filter(|&&name| {
            !matches!(name, Trace | Remarks) && self.table(name).rows.len() > most(name)
        });
        match names.map(|name| name.key()).join(", ") {
            names if names.is_empty() => names,
            names => self.layout.paragraph(&format!("More with --table: {names}")),
        }
    }
}
