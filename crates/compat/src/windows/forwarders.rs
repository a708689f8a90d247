//! The exports of 0.17 that 1.x serves as they are. Each is a jump, so it needs no signature.

use std::ffi::{CStr, c_void};
use std::sync::atomic::{AtomicPtr, Ordering::Release};

macro_rules! forwarders {
    ($($name:ident $(= $current:ident)?)*) => {
        #[allow(non_upper_case_globals)]
        mod targets {
            use super::*;
            $(pub static $name: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());)*
        }

        $(
            #[unsafe(no_mangle)]
            #[unsafe(naked)]
            unsafe extern "C" fn $name() {
                std::arch::naked_asm!("jmp [rip + {target}]", target = sym targets::$name)
            }
        )*

        /// Points each export at its function, which every release of our 1.x library has.
        pub fn connect() {
            $(
                let name = [$(concat!(stringify!($current), "\0"),)? concat!(stringify!($name), "\0")][0];
                let name = CStr::from_bytes_until_nul(name.as_bytes()).unwrap_or_default();
                targets::$name.store(super::find(name), Release);
            )*
        }
    };
}

forwarders! {
    ptiCallbackDisableAllDomains ptiCallbackDisableDomain ptiCallbackDomainTypeToString
    ptiCallbackEnableDomain ptiCallbackPhaseTypeToString ptiCallbackSubscribe ptiCallbackUnsubscribe
    ptiFlushAllViews ptiMetricsGetCalculatedData ptiMetricsGetDevices ptiMetricsGetMetricGroups
    ptiMetricsGetMetricsProperties ptiMetricsPauseCollection ptiMetricsResumeCollection
    ptiMetricsScopeCalculateMetrics ptiMetricsScopeConfigure ptiMetricsScopeDisable
    ptiMetricsScopeEnable ptiMetricsScopeGetCollectionBuffer
    ptiMetricsScopeGetCollectionBufferProperties ptiMetricsScopeGetCollectionBuffersCount
    ptiMetricsScopeGetMetricsMetadata ptiMetricsScopeQueryCollectionBufferSize
    ptiMetricsScopeQueryMetricsBufferSize ptiMetricsScopeSetCollectionBufferSize
    ptiMetricsScopeStartCollection ptiMetricsScopeStopCollection ptiMetricsStartCollection
    ptiMetricsStartCollectionPaused ptiMetricsStopCollection ptiResultTypeToString ptiViewDisable
    ptiViewEnable ptiViewEnableDriverApi ptiViewEnableDriverApiClass ptiViewEnableRuntimeApi
    ptiViewEnableRuntimeApiClass ptiViewGPULocalAvailable ptiViewGetApiIdName ptiViewGetTimestamp
    ptiViewMemcpyTypeToString ptiViewPopExternalCorrelationId ptiViewPushExternalCorrelationId
    ptiViewSetTimestampCallback xptiTraceFinish xptiTraceInit

    // Tools tell this library from Intel's by it.
    ptixVersionString
    // The name until 0.15.
    ptiMetricGetCalculatedData = ptiMetricsGetCalculatedData
}
