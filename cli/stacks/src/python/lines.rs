//! Finds an instruction's line in a code object's `co_linetable`.
//!
//! The interpreter's own function for this needs its lock in some releases. Instructions are counted
//! in units of two bytes. The result is `None` for one that has no line.

/// Python 3.10 has pairs of bytes: a length in bytes, and a change of line.
pub fn from_pairs(table: &[u8], first_line: i32, instruction: usize) -> Option<u32> {
    const NO_LINE: i8 = -128;
    let (mut end, mut line) = (0, i64::from(first_line));
    for &[length, change] in table.as_chunks().0 {
        let change = Some(change as i8).filter(|&change| change != NO_LINE);
        line += i64::from(change.unwrap_or(0));
        end += usize::from(length);
        if 2 * instruction < end {
            return change.and(line.try_into().ok());
        }
    }
    None
}

/// Since Python 3.11, an entry starts with the only byte that has its top bit set. That byte also
/// holds the entry's form and its number of instructions.
pub fn from_locations(table: &[u8], first_line: i32, instruction: usize) -> Option<u32> {
    const NO_LINE: u8 = 15;
    let (mut end, mut line) = (0, i64::from(first_line));
    for entry in table.chunk_by(|_, next| next & 0x80 == 0) {
        let form = entry[0] >> 3 & 15;
        line += match form {
            10..=12 => i64::from(form - 10),
            13 | 14 => signed_number(&entry[1..]),
            _ => 0,
        };
        end += usize::from(entry[0] & 7) + 1;
        if instruction < end {
            return line.try_into().ok().filter(|_| form != NO_LINE);
        }
    }
    None
}

/// Each byte has six bits, lowest first, and one that says whether more follow. Bit 0 is the sign.
fn signed_number(bytes: &[u8]) -> i64 {
    let length = bytes.iter().take(5).take_while(|&byte| byte & 0x40 != 0).count() + 1;
    let number = bytes.iter().take(length).rfold(0, |all, byte| all << 6 | i64::from(byte & 0x3f));
    if number & 1 == 0 { number >> 1 } else { -(number >> 1) }
}
