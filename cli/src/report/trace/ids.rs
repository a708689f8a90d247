//! The ids that hold for all processes of a trace.

/// A place in the trace's names. Equal names of all processes have one, and 0 is the unknown name.
pub type NameId = usize;

/// A place in the trace's devices.
pub type DeviceId = usize;
