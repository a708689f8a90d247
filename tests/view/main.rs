//! The View and Callback APIs, from outside. `harness` explains how a case runs.

mod callback;
mod clients;
mod compatibility_page;
mod complete;
mod contract;
mod devices;
mod evidence;
mod exact;
mod explanations;
mod full_buffers;
mod old_work;
mod several_clients;
mod times;
mod transparent;
mod unharmed;
mod watch;
