//! The names that the libraries may export on any system.

const INTELS: &str = include_str!("../../../tests/abi/facts/exports.txt");

/// What only the library for programs that were built against PTI 0.x has.
const OLD: &str = "ptiMetricGetCalculatedData";

pub fn is_public(symbol: &str, is_old_library: bool) -> bool {
    symbol.starts_with("ptix")
        || INTELS.lines().any(|name| name == symbol)
        || (is_old_library && symbol == OLD)
}
