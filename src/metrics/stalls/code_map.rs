//! Which kernel's code lies at an address.

use crate::names::Name;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// The bits of an address that most devices report.
const LOW: u64 = 0xffff_ffff;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Code {
    /// What the client knows the kernel by: its low address, with a serial number above it if
    /// another kernel was there before.
    pub handle: u64,
    pub name: Name,
    size: u64,
}

#[derive(Default)]
pub struct CodeMap {
    /// Each kernel under its whole address and under its low one. Ranges do not overlap.
    ranges: BTreeMap<u64, Code>,
    /// The kernels that have been at a low address, in order.
    past_kernels: FxHashMap<u64, Vec<Name>>,
}

impl CodeMap {
    pub fn has(&self, base: u64, name: Name) -> bool {
        [base, base & LOW]
            .iter()
            .all(|key| self.ranges.get(key).is_some_and(|code| code.name == name))
    }

    /// Whether adding this range would evict a kernel.
    pub fn is_taken(&self, base: u64, size: u64) -> bool {
        [base, base & LOW].into_iter().any(|base| self.overlap(base, size).is_some())
    }

    fn overlap(&self, base: u64, size: u64) -> Option<(u64, Code)> {
        let (&start, &code) = self.ranges.range(..base.saturating_add(size)).next_back()?;
        (start.saturating_add(code.size) > base).then_some((start, code))
    }

    pub fn add(&mut self, base: u64, size: u64, name: Name) {
        let past_kernels = self.past_kernels.entry(base & LOW).or_default();
        let serial = past_kernels.iter().position(|&kernel| kernel == name).unwrap_or_else(|| {
            past_kernels.push(name);
            past_kernels.len() - 1
        });
        let code = Code { handle: (serial as u64) << 32 | base & LOW, name, size };
        for base in [base, base & LOW] {
            while let Some((evicted, _)) = self.overlap(base, size) {
                self.ranges.remove(&evicted);
            }
            self.ranges.insert(base, code);
        }
    }

    /// The kernel at an address, and the offset into it.
    pub fn find(&self, address: u64) -> Option<(Code, u64)> {
        let at = |address| self.overlap(address, 1).map(|(start, code)| (code, address - start));
        (address != 0).then(|| at(address).or_else(|| at(address & LOW)))?
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(map: &CodeMap, address: u64) -> Option<(u64, Name, u64)> {
        map.find(address).map(|(code, offset)| (code.handle, code.name, offset))
    }

    #[test]
    fn code_at_a_reused_address_is_another_kernel() {
        let mut map = CodeMap::default();
        map.add(0x8000_0000_1000, 0x100, c"old");
        assert_eq!(found(&map, 0x10f8), Some((0x1000, c"old", 0xf8)));
        assert_eq!(found(&map, 0x1100), None);
        assert!(map.is_taken(0x8000_0000_1000, 0x80) && !map.is_taken(0x8000_0000_1100, 0x80));
        map.add(0x8000_0000_1000, 0x80, c"new");
        assert_eq!(found(&map, 0x1008), Some((0x1_0000_1000, c"new", 8)));
        assert_eq!(found(&map, 0x10f8), None);
    }

    #[test]
    fn wide_addresses_tell_apart_what_the_low_bits_do_not() {
        let mut map = CodeMap::default();
        map.add(0x1_0000_1000, 0x100, c"first");
        map.add(0x2_0000_1000, 0x100, c"second");
        assert_eq!(found(&map, 0x1_0000_1010), Some((0x1000, c"first", 0x10)));
        assert_eq!(found(&map, 0x2_0000_1010), Some((0x1_0000_1000, c"second", 0x10)));
    }
}
