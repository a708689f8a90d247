//! Keeps slices that overlap off the same row, where a viewer would drop or garble them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The lanes that are searched for the first free one. Past them, any free one will do.
const ORDERLY: usize = 16;

/// Rows on which slices follow each other.
#[derive(Default)]
pub struct Lanes {
    ends: Vec<u64>,
    further: BinaryHeap<Reverse<(u64, usize)>>,
}

impl Lanes {
    /// The lane for a slice. Slices may come in any order, but need fewest lanes in that of their start.
    pub fn place(&mut self, start: u64, end: u64) -> usize {
        if let Some(lane) = self.ends.iter().position(|&last| last <= start) {
            self.ends[lane] = end;
            return lane;
        }
        if self.ends.len() < ORDERLY {
            self.ends.push(end);
            return self.ends.len() - 1;
        }
        let lane = match self.further.peek() {
            Some(&Reverse((last, lane))) if last <= start => {
                self.further.pop();
                lane
            }
            _ => ORDERLY + self.further.len(),
        };
        self.further.push(Reverse((end, lane)));
        lane
    }
}

/// Rows on which slices nest: they do on lane 0, and the few that do not go on the others.
#[derive(Default)]
pub struct Stack {
    open_ends: Vec<u64>,
    last_start: u64,
    misfits: Lanes,
}

impl Stack {
    pub fn place(&mut self, start: u64, end: u64) -> usize {
        let open = self.open_ends.iter().rposition(|&open| open > start).map_or(0, |last| last + 1);
        if start < self.last_start
            || self.open_ends[..open].last().is_some_and(|&outer| end > outer)
        {
            return self.set_aside(start, end);
        }
        self.open_ends.truncate(open);
        self.open_ends.push(end);
        self.last_start = start;
        0
    }

    pub fn set_aside(&mut self, start: u64, end: u64) -> usize {
        1 + self.misfits.place(start, end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use itertools::Itertools;

    #[test]
    fn slices_return_to_the_first_lane() {
        let (mut lanes, mut stack) = (Lanes::default(), Stack::default());
        let slices = [(0, 10), (2, 5), (5, 12), (10, 20), (20, 21)];
        assert_eq!(slices.map(|(start, end)| lanes.place(start, end)), [0, 1, 1, 0, 0]);
        assert_eq!(slices.map(|(start, end)| stack.place(start, end)), [0, 0, 1, 0, 0]);
    }

    #[test]
    fn no_order_makes_slices_of_a_lane_overlap() {
        let mut random = fastrand::Rng::with_seed(2);
        let (mut lanes, mut stack) = (Lanes::default(), Stack::default());
        let slices = (0..400).map(|step| {
            let start = step * 3 + random.u64(..20);
            let end = start + random.u64(..200);
            (start, end, lanes.place(start, end), stack.place(start, end))
        });
        let slices = slices.collect_vec();
        assert!(slices.iter().any(|slice| slice.2 > ORDERLY));
        for (a, b) in slices.iter().tuple_combinations() {
            let (apart, nested) = (a.1 <= b.0 || b.1 <= a.0, a.0 <= b.0 && b.1 <= a.1);
            assert!(a.2 != b.2 || apart, "{a:?} {b:?}");
            assert!(a.3 != b.3 || apart || (a.3 == 0 && nested), "{a:?} {b:?}");
        }
    }
}
