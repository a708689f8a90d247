//! The work of the copy engine's commands.

use crate::commands::Command;
use crate::commands::blitter::{BLOCK_COPY, mem_copy, mem_set};
use crate::work::{Rows, Work};

pub fn work(opcode: u64, command: &Command) -> Work {
    let rows = |start, pitch| Rows::flat(command.get(start), command.count(pitch));
    let size = |has_rows, width, height| {
        [command.count(width), if command.is_set(has_rows) { command.count(height) } else { 1 }, 1]
    };
    match opcode {
        mem_copy::OPCODE => Work::Copy {
            to: rows(mem_copy::DESTINATION, mem_copy::DESTINATION_PITCH),
            from: rows(mem_copy::SOURCE, mem_copy::SOURCE_PITCH),
            size: size(mem_copy::HAS_ROWS, mem_copy::WIDTH, mem_copy::HEIGHT),
        },
        mem_set::OPCODE => Work::Fill {
            to: rows(mem_set::DESTINATION, mem_set::PITCH),
            pattern: vec![command.get(mem_set::BYTE) as u8],
            size: size(mem_set::HAS_ROWS, mem_set::WIDTH, mem_set::HEIGHT),
        },
        BLOCK_COPY => Work::ImageCopy,
        _ => fatal!("unknown blit {opcode:#x}"),
    }
}
