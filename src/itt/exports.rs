//! The exports that ITT clients look up. No header declares them.

#![allow(unsafe_code)]

use super::collector;
use super::types::IttGlobal;
use crate::clients::publish;
use crate::logging;
use std::ffi::c_int;

#[unsafe(no_mangle)]
unsafe extern "C" fn __itt_api_init(client: *const IttGlobal, _groups: c_int) {
    logging::start();
    if !client.is_null() {
        // SAFETY: a client passes its own state, under its lock.
        publish::guarded(|| unsafe { collector::adopt(client) });
    }
}

/// Intel's library exports these too. Each ignores its arguments, and gives null or zero.
macro_rules! idle_exports {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> usize {
            0
        }
    )*};
}

idle_exports! {
    __itt_av_save __itt_clock_domain_create __itt_clock_domain_reset __itt_counter_create
    __itt_counter_create_typed __itt_counter_dec __itt_counter_dec_delta __itt_counter_dec_delta_v3
    __itt_counter_dec_v3 __itt_counter_destroy __itt_counter_inc __itt_counter_inc_delta
    __itt_counter_inc_delta_v3 __itt_counter_inc_v3 __itt_counter_set_value
    __itt_counter_set_value_ex __itt_detach __itt_enable_attach __itt_event_create
    __itt_event_start __itt_frame_begin_v3 __itt_frame_end_v3 __itt_frame_submit_v3
    __itt_fsync_acquired __itt_fsync_cancel __itt_fsync_prepare __itt_fsync_releasing
    __itt_get_timestamp __itt_heap_allocate_begin __itt_heap_allocate_end __itt_heap_free_begin
    __itt_heap_free_end __itt_heap_function_create __itt_heap_internal_access_begin
    __itt_heap_internal_access_end __itt_heap_reallocate_begin __itt_heap_reallocate_end
    __itt_heap_record __itt_heap_record_memory_growth_begin __itt_heap_record_memory_growth_end
    __itt_heap_reset_detection __itt_histogram_create __itt_histogram_submit __itt_id_create
    __itt_id_create_ex __itt_id_destroy __itt_id_destroy_ex __itt_mark __itt_mark_create
    __itt_mark_global __itt_mark_global_off __itt_mark_off __itt_marker __itt_marker_ex
    __itt_metadata_add_with_scope __itt_metadata_str_add __itt_metadata_str_add_with_scope
    __itt_model_aggregate_task __itt_model_clear_uses __itt_model_disable_pop
    __itt_model_disable_push __itt_model_induction_uses __itt_model_iteration_taskA
    __itt_model_iteration_taskAL __itt_model_lock_acquire __itt_model_lock_acquire_2
    __itt_model_lock_release __itt_model_lock_release_2 __itt_model_observe_uses
    __itt_model_record_allocation __itt_model_record_deallocation __itt_model_reduction_uses
    __itt_model_site_begin __itt_model_site_beginA __itt_model_site_beginAL __itt_model_site_end
    __itt_model_site_end_2 __itt_model_task_begin __itt_model_task_beginA __itt_model_task_beginAL
    __itt_model_task_end __itt_model_task_end_2 __itt_module_load __itt_module_load_with_sections
    __itt_module_unload __itt_module_unload_with_sections __itt_pause __itt_pause_scoped
    __itt_pt_region_create __itt_region_begin __itt_region_end __itt_relation_add
    __itt_relation_add_ex __itt_relation_add_to_current __itt_relation_add_to_current_ex
    __itt_resume __itt_resume_scoped __itt_set_track __itt_stack_callee_enter
    __itt_stack_callee_leave __itt_stack_caller_create __itt_stack_caller_destroy
    __itt_suppress_clear_range __itt_suppress_mark_range __itt_suppress_pop __itt_suppress_push
    __itt_sync_acquired __itt_sync_cancel __itt_sync_create __itt_sync_destroy __itt_sync_prepare
    __itt_sync_releasing __itt_sync_rename __itt_task_begin_ex __itt_task_begin_fn
    __itt_task_begin_fn_ex __itt_task_begin_overlapped __itt_task_begin_overlapped_ex
    __itt_task_end_ex __itt_task_end_internal_callback_info __itt_task_end_overlapped
    __itt_task_end_overlapped_ex __itt_task_group __itt_thread_ignore __itt_thread_set_name
    __itt_track_create __itt_track_group_create
}
