//! The files that are shipped for Windows, used as `docs/install.md` says. They are built once, and
//! then unpacked or installed under paths that have a space and a letter outside ASCII.

mod files;
mod installed;
mod launcher;
mod link;
mod pip;
mod python;
mod vars;
