//! The kernel of `pti-trace doctor --self-test`, imitated. Each work-item takes one word through
//! some rounds of `word * FACTOR + ADDEND`.

use crate::memory::AddressSpace;

const FACTOR: u32 = 1_664_525;
const ADDEND: u32 = 1_013_904_223;
const ROUND_NS: u64 = 4;

pub struct SelfTest {
    /// The address of the first word.
    pub words: u64,
    pub count: u64,
    pub rounds: u32,
}

impl SelfTest {
    pub fn length_ns(&self) -> u64 {
        u64::from(self.rounds) * ROUND_NS
    }

    pub fn perform(&self, memory: &AddressSpace) {
        for address in (0..self.count).map(|index| self.words + index * 4) {
            memory.store_dword(address, self.result(memory.load_dword(address)));
        }
    }

    /// By repeated squaring, so that the host is done long before the kernel would be.
    fn result(&self, mut word: u32) -> u32 {
        let (mut factor, mut addend) = (FACTOR, ADDEND);
        for bit in 0..u32::BITS {
            if self.rounds >> bit & 1 == 1 {
                word = word.wrapping_mul(factor).wrapping_add(addend);
            }
            addend = addend.wrapping_mul(factor).wrapping_add(addend);
            factor = factor.wrapping_mul(factor);
        }
        word
    }
}
