//! The View and Callback APIs, from outside. `harness` explains how a case runs.

mod callback;
mod clients;
mod compatibility_page;
mod complete;
mod contract;
mod evidence;
mod explanations;
mod full_buffers;
mod times;
mod unharmed;
