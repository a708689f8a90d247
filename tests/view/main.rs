//! The View API, from outside. `harness` explains how a case runs.

mod contract;
