//! oneCCL's tasks.

pub fn follow_view() {}
