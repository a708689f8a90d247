//! `pti-trace doctor`.
