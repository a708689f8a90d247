//! Numbers for people.

use indicatif::HumanCount;

pub fn count(count: u64) -> String {
    HumanCount(count).to_string()
}

/// A number with its noun, such as `1 kernel` or `2,000 kernels`.
pub fn counted(number: u64, one: &str, many: &str) -> String {
    format!("{} {}", count(number), if number == 1 { one } else { many })
}

pub fn time(nanoseconds: f64) -> String {
    scaled(nanoseconds, &["ns", "µs", "ms", "s"])
}

pub fn bytes(bytes: f64) -> String {
    scaled(bytes, &["B", "kB", "MB", "GB", "TB", "PB"])
}

/// A number of no known unit: whole if it is large, and else with three digits.
pub fn number(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        size if !(1e-3..1e15).contains(&size) => format!("{value:.2e}"),
        size if size >= 99.95 || size.fract() == 0.0 => {
            format!("{}{}", if value < 0.0 { "-" } else { "" }, count(size.round() as u64))
        }
        size => format!("{value:.*}", (2.0 - size.log10().floor()) as usize),
    }
}

pub fn share(part: f64, whole: f64) -> String {
    if whole > 0.0 { format!("{:.1}%", part / whole * 100.0) } else { "-".into() }
}

/// Three digits, in units that are each a thousand of the one before.
fn scaled(mut value: f64, units: &[&str]) -> String {
    let mut unit = 0;
    while value >= 999.5 && unit + 1 < units.len() {
        (value, unit) = (value / 1000.0, unit + 1);
    }
    let decimals =
        if unit == 0 { 0 } else { usize::from(value < 99.95) + usize::from(value < 9.995) };
    format!("{value:.decimals$} {}", units[unit])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_never_adds_a_digit() {
        let times = [0.0, 999.0, 999.6, 9_996.0, 99_960.0, 999_600.0, 4e12].map(time);
        assert_eq!(times, ["0 ns", "999 ns", "1.00 µs", "10.0 µs", "100 µs", "1.00 ms", "4000 s"]);
        let numbers = [0.0, 4.0, -1234.5, 62.54, 0.01234, 2e-9].map(number);
        assert_eq!(numbers, ["0", "4", "-1,235", "62.5", "0.0123", "2.00e-9"]);
        assert_eq!(share(0.0, 0.0), "-");
    }
}
