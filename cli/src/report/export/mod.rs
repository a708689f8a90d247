//! Writes a trace as a timeline, or its captures as one [`bundle`].
//!
//! The [`feed`] passes records through a [`window`] that sorts them and finds each operation's launch.
//! [`timeline`] makes [`slices`] of them, puts those on [`tracks`], and hands them to a
//! [`format`](mod@format). It derives further rows from them: [`work`], [`extents`] and [`memory`].

mod bundle;
mod chrome;
mod csv;
mod draft;
mod extents;
mod external;
mod feed;
mod format;
mod lanes;
mod memory;
mod output;
mod perfetto;
mod slices;
pub mod tables;
mod texts;
mod timeline;
mod tracks;
mod window;
mod work;

pub use output::Output;
