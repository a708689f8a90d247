//! The View API, from outside. `harness` explains how a case runs.

mod clients;
mod compatibility_page;
mod complete;
mod contract;
mod evidence;
mod explanations;
mod times;
mod unharmed;
