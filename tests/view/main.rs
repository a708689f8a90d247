//! The View and Callback APIs, from outside. `harness` explains how a case runs.

mod additions;
mod callback;
mod callers;
mod clients;
mod compatibility_page;
mod completeness;
mod contract;
mod devices;
mod diagnostics;
mod full_buffers;
mod kernel_times;
mod old_work;
mod robustness;
mod several_clients;
mod stress;
mod times;
mod transparent;
mod watch;
