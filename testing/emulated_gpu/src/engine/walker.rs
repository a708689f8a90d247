//! The work of a `COMPUTE_WALKER`.

use super::registers::{self, Registers};
use crate::builtins::{self, Launch};
use crate::commands::Command;
use crate::commands::pipeline::{state_base_address, walker};
use crate::config::CONFIG;
use crate::memory::AddressSpace;
use crate::work::Work;

/// What a walker's offsets count from.
#[derive(Default)]
pub struct Bases {
    general_state: u64,
    instructions: u64,
}

impl Bases {
    pub fn set(&mut self, command: &Command) {
        if command.is_set(state_base_address::SETS_GENERAL_STATE) {
            self.general_state = command.address(state_base_address::GENERAL_STATE);
        }
        if command.is_set(state_base_address::SETS_INSTRUCTIONS) {
            self.instructions = command.address(state_base_address::INSTRUCTIONS);
        }
    }
}

pub fn work(
    command: &Command,
    bases: &Bases,
    registers: &Registers,
    memory: &AddressSpace,
) -> Work {
    let groups = if command.is_set(walker::GROUPS_ARE_IN_REGISTERS) {
        registers::GROUPS.map(|register| registers.get(register).into())
    } else {
        walker::GROUPS.map(|field| command.get(field))
    };
    let code = bases.instructions + command.address(walker::KERNEL_START);
    let launch = || Launch {
        inline_data: command.bytes_from(walker::INLINE_DATA),
        indirect_data: bases.general_state + command.address(walker::INDIRECT_DATA),
        items: [0, 1, 2].map(|axis| groups[axis] * command.count(walker::GROUP_SIZE[axis])),
    };
    if let Some(builtin) = builtins::recognise(memory.code(code)) {
        return builtins::work(builtin, &launch(), memory);
    }
    let self_test = CONFIG.runs_self_test.then(|| builtins::self_test(&launch(), memory));
    Work::Kernel { code: AddressSpace::plain(code), groups: groups.iter().product(), self_test }
}
