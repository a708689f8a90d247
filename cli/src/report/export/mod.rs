//! Writes a trace as a timeline, or its captures as one [`bundle`].
//!
//! The [`feed`] passes records through a [`window`] that sorts them and finds each operation's launch.
//! [`timeline`] puts them on [`tracks`], and hands them to a [`format`](mod@format).

mod bundle;
mod chrome;
mod csv;
mod draft;
mod feed;
mod format;
mod lanes;
mod output;
mod perfetto;
mod timeline;
mod tracks;
mod window;

pub use output::Output;
