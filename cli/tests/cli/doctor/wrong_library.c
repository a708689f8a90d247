/* The PTI library that it is linked with, but with the fault that the variable FAULT names. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pti/pti_callback.h>
#include <pti/pti_metrics_scope.h>
#include <pti/pti_pc_sampling.h>
#include <pti/pti_view.h>
#include <pti/ptix.h>
#include <pti/ptix_metrics.h>
#include <stdlib.h>
#include <string.h>

#define REAL(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

static int has(const char *fault) { return strcmp(getenv("FAULT"), fault) == 0; }

static void spoil(pti_view_record_kernel_v2 *kernel) {
  const uint64_t length = kernel->_end_timestamp - kernel->_start_timestamp;
  if (has("name")) kernel->_name = "self_test";
  if (has("engine")) kernel->_engine_index = 0;
  if (has("correlation")) kernel->_correlation_id += 1000000;
  if (has("too short")) kernel->_end_timestamp -= length / 2;
  if (has("too long")) kernel->_end_timestamp += 100000000000;
  if (has("starts when submitted")) kernel->_start_timestamp = kernel->_submit_timestamp;
}

pti_result ptiViewGetNextRecord(uint8_t *buffer, size_t size, pti_view_record_base **record) {
  static int kernels;
  const pti_result result = REAL(ptiViewGetNextRecord)(buffer, size, record);
  if (result != PTI_SUCCESS) return result;
  if ((*record)->_view_kind == PTI_VIEW_DEVICE_GPU_KERNEL) {
    if (has("drops one") && ++kernels == 3) return ptiViewGetNextRecord(buffer, size, record);
    spoil((pti_view_record_kernel_v2 *)*record);
  } else if ((*record)->_view_kind == PTI_VIEW_DEVICE_GPU_MEM_COPY && has("bytes")) {
    ((pti_view_record_memory_copy_v2 *)*record)->_bytes /= 4;
  }
  return result;
}

pti_result ptiFlushAllViews(void) {
  if (has("crash")) abort();
  return REAL(ptiFlushAllViews)();
}

pti_result ptiViewDisable(pti_view_kind view) {
  return has("stays on") ? PTI_SUCCESS : REAL(ptiViewDisable)(view);
}

pti_result ptixViewGetLostRecords(ptix_loss_reason reason, uint64_t *count) {
  const pti_result result = REAL(ptixViewGetLostRecords)(reason, count);
  if (has("silent loss")) *count = 0;
  return result;
}

pti_result ptiCallbackEnableDomain(pti_callback_subscriber_handle subscriber,
                                   pti_callback_domain domain, uint32_t enter, uint32_t leave) {
  if (has("no completions") && domain == PTI_CB_DOMAIN_DRIVER_GPU_OPERATION_COMPLETED)
    return PTI_SUCCESS;
  return REAL(ptiCallbackEnableDomain)(subscriber, domain, enter, leave);
}

pti_result ptixMetricsScopeRead(pti_scope_collection_handle_t scope, void *buffer, size_t size,
                                size_t *count) {
  const pti_result result = REAL(ptixMetricsScopeRead)(scope, buffer, size, count);
  if (has("counters' id")) ((pti_metrics_scope_record_t *)buffer)->_kernel_id += 1000000;
  return result;
}
