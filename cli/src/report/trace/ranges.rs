//! The program's ranges, and the paths by which all runs of one range are counted together.

use super::ids::NameId;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::iter;

/// A range's name together with the names of those around it. 0 is "outside every range".
pub type PathId = u32;

/// A deeper range counts as a sibling of its parent. Ranges that never end would nest without limit.
const MOST_DEPTH: u8 = 32;

/// The paths of all processes. A path's id is above that of its parent.
#[derive(Default)]
pub struct Paths(IndexSet<Step, FxBuildHasher>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Step {
    parent: PathId,
    name: NameId,
    depth: u8,
}

impl Paths {
    pub(super) fn insert(&mut self, parent: PathId, name: NameId) -> PathId {
        let step = match self.step(parent) {
            Some(step) if step.depth == MOST_DEPTH => Step { name, ..step },
            outer => Step { parent, name, depth: outer.map_or(1, |step| step.depth + 1) },
        };
        self.0.insert_full(step).0 as PathId + 1
    }

    fn step(&self, path: PathId) -> Option<Step> {
        self.0.get_index(path.checked_sub(1)? as usize).copied()
    }

    /// All ids, 0 included.
    pub fn ids(&self) -> std::ops::Range<PathId> {
        0..self.0.len() as PathId + 1
    }

    pub fn parent(&self, path: PathId) -> PathId {
        self.step(path).map_or(0, |step| step.parent)
    }

    /// A path and those around it, from the innermost outwards. Path 0 is around none.
    pub fn outwards(&self, path: PathId) -> impl Iterator<Item = PathId> {
        iter::successors(Some(path), |&inner| Some(self.parent(inner)).filter(|&outer| outer != 0))
    }

    /// The names of a path, from the innermost outwards.
    pub fn names(&self, path: PathId) -> impl Iterator<Item = NameId> {
        iter::successors(self.step(path), |step| self.step(step.parent)).map(|step| step.name)
    }
}

const PAGE: u32 = 16;

/// The path and the end of each range of a process. There may be millions, whose ids are dense.
#[derive(Default)]
pub struct Ranges(FxHashMap<u32, Box<Page>>);

#[derive(Default)]
struct Page {
    paths: [PathId; PAGE as usize],
    ends: [u64; PAGE as usize],
}

impl Ranges {
    pub fn set_path(&mut self, id: u32, path: PathId) {
        self.0.entry(id / PAGE).or_default().paths[(id % PAGE) as usize] = path;
    }

    pub fn set_end(&mut self, id: u32, end: u64) {
        self.0.entry(id / PAGE).or_default().ends[(id % PAGE) as usize] = end;
    }

    pub fn path(&self, id: u32) -> PathId {
        self.page(id).map_or(0, |page| page.paths[(id % PAGE) as usize])
    }

    pub fn end(&self, id: u32) -> Option<u64> {
        self.page(id).map(|page| page.ends[(id % PAGE) as usize]).filter(|&end| end != 0)
    }

    fn page(&self, id: u32) -> Option<&Page> {
        self.0.get(&(id / PAGE)).map(Box::as_ref).filter(|_| id != 0)
    }
}
