//! Starting the runtime, on a client's first call that needs it.

use super::state::{RUNTIME, Runtime};
use super::{housekeeping, process};
use crate::clients::Client;
use crate::error::Result;

/// The runtime, for a call of Intel's API. After a start that fails, the next call tries again.
pub fn started() -> Result<&'static Runtime> {
    let start_thread = || housekeeping::start_thread(Client::default());
    process::with_locks(|| RUNTIME.get_or_try_init(|| Runtime::start(start_thread)))
}
