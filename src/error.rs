//! Why a call failed, as a result code and as a sentence that names the remedy.

use crate::abi::pti_result::{self, *};
use crate::os::remedies;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("Bad argument: {0}.")]
    BadArgument(&'static str),
    #[error("{0} is not implemented.")]
    NotImplemented(&'static str),
    #[error("No buffer callbacks are set: call ptiViewSetCallbacks first.")]
    NoCallbacks,
    #[error(
        "That is not the handle of an open client: use one from ptixClientOpen, until its close."
    )]
    NoSuchClient,
    #[error("7 clients are open beside the default one, which is the limit: close one first.")]
    TooManyClients,
    #[error("This thread has pushed no external correlation id of that kind.")]
    NoExternalId,
    #[error("{0} is no API id of that group: use one from the API id headers.")]
    UnknownApiId(u32),
    #[error("The Level Zero loader could not be opened ({0}): {remedy}.", remedy = remedies::NO_LOADER)]
    NoLoader(libloading::Error),
    #[error(
        "The Level Zero loader found no GPU driver (result {0:#x}): {remedy}.",
        remedy = remedies::NO_DRIVER
    )]
    NoDriver(u32),
    #[error(
        "The loader's tracing layer is not available (result {0:#x}): {remedy}, and for a loader \
         without run-time tracing start the program with ZE_ENABLE_TRACING_LAYER=1.",
        remedy = remedies::NO_TRACING_LAYER
    )]
    NoTracingLayer(u32),
    #[error(
        "This loader or driver cannot start tracing in a running program: update them, or start \
         the program with ZE_ENABLE_TRACING_LAYER=1 and call ptiViewSetCallbacks before it uses the GPU."
    )]
    NoLocalTracing,
    #[error(
        "Work on a command list from before tracing began has no records, since this loader or \
         driver cannot describe such a list: update them (the loader to 1.9 or later), or call \
         ptiViewSetCallbacks before the program creates its lists."
    )]
    ListOlderThanTracing,
    #[error(
        "The thread that delivers records could not be started ({0}): raise the limit on threads."
    )]
    NoThread(std::io::Error),
    #[error(
        "This process was forked after tracing had started, and Level Zero does not survive a \
         fork: fork first, or exec in the child."
    )]
    Forked,
    #[error(
        "This function cannot be called from inside a buffer or timestamp callback: call it afterwards."
    )]
    InsideCallback,
    #[error("The process is ending, and Level Zero has shut down: make this call earlier.")]
    LoaderGone,
    #[error(
        "The process is ending, and a thread was killed while it was handling this client's \
         records: flush before the process ends."
    )]
    ThreadKilled,
    /// From `metrics::MetricsError`.
    #[error("{1}")]
    Counters(pti_result, String),
    #[error("An internal error occurred: please report it with the output of PTILOG_LEVEL=debug.")]
    Panicked,
}

impl Error {
    pub fn code(&self) -> pti_result {
        match self {
            Self::BadArgument(_) | Self::NoSuchClient => PTI_ERROR_BAD_ARGUMENT,
            Self::NotImplemented(_) => PTI_ERROR_NOT_IMPLEMENTED,
            Self::NoCallbacks => PTI_ERROR_NO_CALLBACKS_SET,
            Self::NoExternalId => PTI_ERROR_EXTERNAL_ID_QUEUE_EMPTY,
            Self::UnknownApiId(_) => PTI_ERROR_BAD_API_ID,
            Self::NoLoader(_) | Self::NoDriver(_) | Self::LoaderGone => PTI_ERROR_DRIVER,
            Self::Counters(code, _) => *code,
            Self::NoTracingLayer(_) => PTI_ERROR_TRACING_NOT_INITIALIZED,
            Self::NoLocalTracing | Self::ListOlderThanTracing => {
                PTI_ERROR_L0_LOCAL_PROFILING_NOT_SUPPORTED
            }
            Self::NoThread(_)
            | Self::TooManyClients
            | Self::Forked
            | Self::ThreadKilled
            | Self::InsideCallback
            | Self::Panicked => PTI_ERROR_INTERNAL,
        }
    }
}
