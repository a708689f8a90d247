//! Totals over all records, as tables for a terminal.

mod busy;
mod page;
mod shorten;
mod table;
mod totals;
pub mod units;

pub use page::{loss, render};
pub use table::Layout;
pub use totals::Summary;
