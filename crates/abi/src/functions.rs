//! The one list of the functions that the public headers declare.

/// Passes the named macro every function: `name(parameter: Type, ..) -> Result;`
///
/// The types have no path, so use it where `pti_abi::*`, `c_char` and `c_void` are in scope.
#[macro_export]
#[rustfmt::skip]
macro_rules! for_each_pti_function { ($visit:ident) => { $visit! {
    // pti.h
    ptiResultTypeToString(result_value: raw_pti_result) -> *const c_char;

    // pti_version.h
    ptiVersionString() -> *const c_char;
    ptiVersion() -> pti_version;

    // pti_view.h
    ptiViewSetCallbacks(fptr_bufferRequested: pti_fptr_buffer_requested, fptr_bufferCompleted: pti_fptr_buffer_completed) -> pti_result;
    ptiViewEnable(view_kind: raw_pti_view_kind) -> pti_result;
    ptiViewDisable(view_kind: raw_pti_view_kind) -> pti_result;
    ptiViewGPULocalAvailable() -> pti_result;
    ptiFlushAllViews() -> pti_result;
    ptiViewGetNextRecord(buffer: *mut u8, valid_bytes: usize, record: *mut *mut pti_view_record_base) -> pti_result;
    ptiViewPushExternalCorrelationId(external_kind: raw_pti_view_external_kind, external_id: u64) -> pti_result;
    ptiViewPopExternalCorrelationId(external_kind: raw_pti_view_external_kind, p_external_id: *mut u64) -> pti_result;
    ptiViewOverheadKindToString(r#type: raw_pti_view_overhead_kind) -> *const c_char;
    ptiViewMemoryTypeToString(r#type: raw_pti_view_memory_type) -> *const c_char;
    ptiViewMemcpyTypeToString(r#type: raw_pti_view_memcpy_type) -> *const c_char;
    ptiViewGetTimestamp() -> u64;
    ptiViewSetTimestampCallback(fptr_timestampRequested: pti_fptr_get_timestamp) -> pti_result;
    ptiViewGetApiIdName(r#type: raw_pti_api_group_id, unique_id: u32, name: *mut *const c_char) -> pti_result;
    ptiViewEnableDriverApi(enable: u32, api_group_id: raw_pti_api_group_id, api_id: u32) -> pti_result;
    ptiViewEnableRuntimeApi(enable: u32, api_group_id: raw_pti_api_group_id, api_id: u32) -> pti_result;
    ptiViewEnableDriverApiClass(enable: u32, api_class: raw_pti_api_class, group: raw_pti_api_group_id) -> pti_result;
    ptiViewEnableRuntimeApiClass(enable: u32, api_class: raw_pti_api_class, group: raw_pti_api_group_id) -> pti_result;

    // pti_callback.h
    ptiCallbackSubscribe(subscriber: *mut pti_callback_subscriber_handle, callback: pti_callback_function, user_data: *mut c_void) -> pti_result;
    ptiCallbackUnsubscribe(subscriber: pti_callback_subscriber_handle) -> pti_result;
    ptiCallbackEnableDomain(subscriber: pti_callback_subscriber_handle, domain: raw_pti_callback_domain, enter_cb: u32, exit_cb: u32) -> pti_result;
    ptiCallbackDisableDomain(subscriber: pti_callback_subscriber_handle, domain: raw_pti_callback_domain) -> pti_result;
    ptiCallbackDisableAllDomains(subscriber: pti_callback_subscriber_handle) -> pti_result;
    ptiCallbackDomainTypeToString(domain: raw_pti_callback_domain) -> *const c_char;
    ptiCallbackPhaseTypeToString(phase: raw_pti_callback_phase) -> *const c_char;

    // ptix.h
    ptixVersionString() -> *const c_char;
    ptixGetLastError() -> *const c_char;
    ptixViewGetLostRecords(reason: raw_ptix_loss_reason, count: *mut u64) -> pti_result;
    ptixViewGetUnfinishedOperations(count: *mut u64) -> pti_result;
    ptixLossReasonToString(reason: raw_ptix_loss_reason) -> *const c_char;
    ptixViewEnableLaunchGeometry(enable: u32) -> pti_result;
    ptixCallbackGetArguments() -> *const c_void;
    ptixClientOpen(desc: *const ptix_client_desc, client: *mut ptix_client_handle) -> pti_result;
    ptixClientClose(client: ptix_client_handle) -> pti_result;
    ptixClientEnableView(client: ptix_client_handle, enable: u32, view_kind: u32) -> pti_result;
    ptixClientEnableApi(client: ptix_client_handle, enable: u32, group: raw_pti_api_group_id, api_id: u32) -> pti_result;
    ptixClientEnableApiClass(client: ptix_client_handle, enable: u32, api_class: raw_pti_api_class, group: raw_pti_api_group_id) -> pti_result;
    ptixClientFlush(client: ptix_client_handle) -> pti_result;
    ptixClientDeliver(client: ptix_client_handle) -> pti_result;
    ptixAvoidHeap(enable: u32) -> pti_result;
    ptixClientGetLostRecords(client: ptix_client_handle, reason: raw_ptix_loss_reason, count: *mut u64) -> pti_result;
    ptixClientGetUnfinishedOperations(client: ptix_client_handle, count: *mut u64) -> pti_result;
    ptixViewGetNextRecord(record_layout: raw_ptix_record_layout, buffer: *mut u8, valid_bytes: usize, record: *mut *mut pti_view_record_base) -> pti_result;
    ptixRangePush(domain: *const c_char, name: *const c_char) -> pti_result;
    ptixRangePop() -> pti_result;
    ptixRangeMark(domain: *const c_char, name: *const c_char) -> pti_result;
    ptixRangeSetFallback(callback: ptix_fptr_range) -> pti_result;
    ptixControlSubscribe(callback: ptix_fptr_control, range_name: *const c_char, user_data: *mut c_void) -> pti_result;
    ptixControlUnsubscribe(callback: ptix_fptr_control, user_data: *mut c_void) -> pti_result;
    ptixClientSetTagCallback(client: ptix_client_handle, callback: ptix_fptr_get_tag, user_data: *mut c_void) -> pti_result;

    // pti_metrics.h
    ptiMetricsEnable(device_handle: pti_device_handle_t) -> pti_result;
    ptiMetricsDisable(device_handle: pti_device_handle_t) -> pti_result;
    ptiMetricsGetDevices(devices: *mut pti_device_properties_t, device_count: *mut u32) -> pti_result;
    ptiMetricsGetMetricGroups(device_handle: pti_device_handle_t, metrics_groups: *mut pti_metrics_group_properties_t, metrics_group_count: *mut u32) -> pti_result;
    ptiMetricsGetMetricsProperties(metrics_group_handle: pti_metrics_group_handle_t, metrics: *mut pti_metric_properties_t) -> pti_result;
    ptiMetricsConfigureCollection(device_handle: pti_device_handle_t, metrics_group_collection_params: *mut pti_metrics_group_collection_params_t, metrics_group_count: u32) -> pti_result;
    ptiMetricsStartCollection(device_handle: pti_device_handle_t) -> pti_result;
    ptiMetricsStartCollectionPaused(device_handle: pti_device_handle_t) -> pti_result;
    ptiMetricsPauseCollection(device_handle: pti_device_handle_t) -> pti_result;
    ptiMetricsResumeCollection(device_handle: pti_device_handle_t) -> pti_result;
    ptiMetricsStopCollection(device_handle: pti_device_handle_t) -> pti_result;
    ptiMetricsGetCalculatedData(device_handle: pti_device_handle_t, metrics_group_handle: pti_metrics_group_handle_t, metrics_values_buffer: *mut pti_value_t, metrics_values_count: *mut u32) -> pti_result;

    // pti_metrics_scope.h
    ptiMetricsScopeEnable(scope_collection_handle: *mut pti_scope_collection_handle_t) -> pti_result;
    ptiMetricsScopeConfigure(scope_collection_handle: pti_scope_collection_handle_t, collection_mode: raw_pti_metrics_scope_mode_t, devices_to_profile: *mut pti_device_handle_t, device_count: u32, metric_names: *mut *const c_char, metric_count: usize) -> pti_result;
    ptiMetricsScopeQueryCollectionBufferSize(scope_collection_handle: pti_scope_collection_handle_t, scopes_number: usize, estimated_buffer_size: *mut usize) -> pti_result;
    ptiMetricsScopeSetCollectionBufferSize(scope_collection_handle: pti_scope_collection_handle_t, buffer_size: usize) -> pti_result;
    ptiMetricsScopeStartCollection(scope_collection_handle: pti_scope_collection_handle_t) -> pti_result;
    ptiMetricsScopeStopCollection(scope_collection_handle: pti_scope_collection_handle_t) -> pti_result;
    ptiMetricsScopeDisable(scope_collection_handle: pti_scope_collection_handle_t) -> pti_result;
    ptiMetricsScopeGetCollectionBuffersCount(scope_collection_handle: pti_scope_collection_handle_t, buffer_count: *mut usize) -> pti_result;
    ptiMetricsScopeGetCollectionBuffer(scope_collection_handle: pti_scope_collection_handle_t, buffer_index: usize, buffer: *mut *mut c_void, buffer_size: *mut usize) -> pti_result;
    ptiMetricsScopeGetCollectionBufferProperties(scope_collection_handle: pti_scope_collection_handle_t, collection_buffer: *mut c_void, props: *mut pti_metrics_scope_collection_buffer_properties_t) -> pti_result;
    ptiMetricsScopeQueryMetricsBufferSize(scope_collection_handle: pti_scope_collection_handle_t, collection_buffer: *mut c_void, required_metrics_buffer_size: *mut usize, records_count: *mut usize) -> pti_result;
    ptiMetricsScopeCalculateMetrics(scope_collection_handle: pti_scope_collection_handle_t, collection_buffer: *mut c_void, metrics_buffer: *mut c_void, metrics_buffer_size: usize, records_count: *mut usize) -> pti_result;
    ptiMetricsScopeGetMetricsMetadata(scope_collection_handle: pti_scope_collection_handle_t, metadata: *mut pti_metrics_scope_record_metadata_t) -> pti_result;

    // pti_pc_sampling.h
    ptiPcSamplingEnable(handle: *mut pti_pc_sampling_handle_t) -> pti_result;
    ptiPcSamplingConfigure(handle: pti_pc_sampling_handle_t, devices: *const pti_device_handle_t, device_count: usize, sampling_period_ns: u32) -> pti_result;
    ptiPcSamplingQueryCollectionBufferSize(handle: pti_pc_sampling_handle_t, buffer_size: *mut usize) -> pti_result;
    ptiPcSamplingSetCollectionBufferSize(handle: pti_pc_sampling_handle_t, buffer_size: usize) -> pti_result;
    ptiPcSamplingStartCollection(handle: pti_pc_sampling_handle_t) -> pti_result;
    ptiPcSamplingStopCollection(handle: pti_pc_sampling_handle_t) -> pti_result;
    ptiPcSamplingGetStallReasons(handle: pti_pc_sampling_handle_t, reasons: *mut pti_pc_sampling_stall_reason_info_t, reason_count: *mut usize) -> pti_result;
    ptiPcSamplingGetProfiledDevices(handle: pti_pc_sampling_handle_t, devices: *mut pti_device_handle_t, device_count: *mut usize) -> pti_result;
    ptiPcSamplingGetObservedKernelHandles(handle: pti_pc_sampling_handle_t, device: pti_device_handle_t, kernel_handles: *mut u64, kernel_count: *mut usize) -> pti_result;
    ptiPcSamplingGetObservedKernelInfo(handle: pti_pc_sampling_handle_t, device: pti_device_handle_t, kernel_handle: u64, kernel_info: *mut pti_pc_sampling_kernel_info_t) -> pti_result;
    ptiPcSamplingGetSamplesPerInstruction(handle: pti_pc_sampling_handle_t, device: pti_device_handle_t, kernel_handle: u64, instruction_buffer: *mut pti_pc_sampling_instruction_t, instruction_buffer_count: usize, samples_buffer: *mut u64, samples_buffer_count: usize) -> pti_result;
    ptiPcSamplingGetDeviceStatus(handle: pti_pc_sampling_handle_t, device: pti_device_handle_t, device_status: *mut pti_pc_sampling_device_status_t) -> pti_result;
    ptiPcSamplingDisable(handle: pti_pc_sampling_handle_t) -> pti_result;

    // ptix_metrics.h
    ptixMetricsGetCapabilities(device: pti_device_handle_t, capabilities: *mut u32) -> pti_result;
    ptixMetricsPlanPasses(device: pti_device_handle_t, groups: *const pti_metrics_group_handle_t, group_count: u32, pass_of_group: *mut u32, pass_count: *mut u32) -> pti_result;
    ptixClientReadMetrics(client: ptix_client_handle, device: pti_device_handle_t, group: pti_metrics_group_handle_t, rows: *mut ptix_metrics_row, values: *mut pti_value_t, row_count: *mut u32) -> pti_result;
    ptixMetricsRead(device: pti_device_handle_t, group: pti_metrics_group_handle_t, rows: *mut ptix_metrics_row, values: *mut pti_value_t, row_count: *mut u32) -> pti_result;
    ptixMetricsGetStatus(device: pti_device_handle_t, group: pti_metrics_group_handle_t, status: *mut ptix_metrics_status) -> pti_result;
    ptixMetricsToViewTime(device: pti_device_handle_t, group: pti_metrics_group_handle_t, metric_time: u64, view_time: *mut u64) -> pti_result;
    ptixMetricsAppendMarker(list: pti_backend_command_list_t, group: pti_metrics_group_handle_t, value: u32) -> pti_result;
    ptixMetricsExport(device: pti_device_handle_t, group: pti_metrics_group_handle_t, data: *mut u8, size: *mut usize) -> pti_result;
    ptixMetricsCalculateExported(data: *const c_void, size: usize, metric_count: *mut u32, rows: *mut ptix_metrics_row, values: *mut pti_value_t, row_count: *mut u32) -> pti_result;
    ptixMetricsGetExportedMemory(group: pti_metrics_group_handle_t, descriptor: *mut i32, size: *mut usize) -> pti_result;
    ptixMetricsGetTraceEntries(device: pti_device_handle_t, entries: *mut ptix_metrics_trace_entry, entry_count: *mut u32) -> pti_result;
    ptixMetricsGetProgrammables(device: pti_device_handle_t, programmables: *mut ptix_metrics_programmable, programmable_count: *mut u32) -> pti_result;
    ptixMetricsGetParameters(device: pti_device_handle_t, programmable: ptix_metrics_programmable_handle, parameters: *mut ptix_metrics_parameter, parameter_count: *mut u32) -> pti_result;
    ptixMetricsGetParameterChoices(device: pti_device_handle_t, programmable: ptix_metrics_programmable_handle, parameter: u32, choices: *mut ptix_metrics_choice, choice_count: *mut u32) -> pti_result;
    ptixMetricsCreateGroups(device: pti_device_handle_t, name: *const c_char, requests: *const ptix_metrics_request, request_count: u32, groups: *mut pti_metrics_group_properties_t, group_count: *mut u32) -> pti_result;
    ptixMetricsDestroyGroup(group: pti_metrics_group_handle_t) -> pti_result;
    ptixMetricsScopeGetStatus(handle: pti_scope_collection_handle_t, status: *mut ptix_metrics_scope_status) -> pti_result;
    ptixMetricsScopeRead(handle: pti_scope_collection_handle_t, buffer: *mut c_void, size: usize, record_count: *mut usize) -> pti_result;
    ptixPcSamplingSnapshot(handle: pti_pc_sampling_handle_t) -> pti_result;
    ptixPcSamplingResume(handle: pti_pc_sampling_handle_t) -> pti_result;
    ptixPcSamplingReset(handle: pti_pc_sampling_handle_t) -> pti_result;
    ptixPcSamplingGetStatus(handle: pti_pc_sampling_handle_t, device: pti_device_handle_t, status: *mut ptix_pc_sampling_status) -> pti_result;
    ptixPcSamplingGetTileSamples(handle: pti_pc_sampling_handle_t, device: pti_device_handle_t, tile: u32, kernel_handle: u64, samples: *mut u64, reason_count: *mut usize) -> pti_result;
    ptixEngineGetList(device: pti_device_handle_t, engines: *mut ptix_engine_properties, engine_count: *mut u32) -> pti_result;
    ptixEngineGetActivity(engine: ptix_engine_handle, activity: *mut ptix_engine_activity, activity_count: *mut u32) -> pti_result;
} } }
