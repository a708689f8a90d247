/* A profiler for jacobi.py. It enables PyTorch's views, reads every record and counts kernels. */

#include <pti/pti_view.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { BUFFER_BYTES = 1 << 20 };

static atomic_long kernels;

static void provide(unsigned char **buffer, size_t *size) { *buffer = malloc(*size = BUFFER_BYTES); }

static void consume(unsigned char *buffer, size_t size, size_t used) {
  (void)size;
  long count = 0;
  for (pti_view_record_base *record = NULL; ptiViewGetNextRecord(buffer, used, &record) == PTI_SUCCESS;)
    count += record->_view_kind == PTI_VIEW_DEVICE_GPU_KERNEL;
  kernels += count;
  free(buffer);
}

static void check(pti_result result) {
  if (result != PTI_SUCCESS) abort();
}

void start(void) {
  static const pti_view_kind views[] = {
      PTI_VIEW_DEVICE_GPU_KERNEL, PTI_VIEW_DEVICE_GPU_MEM_COPY,  PTI_VIEW_DEVICE_GPU_MEM_FILL, PTI_VIEW_RUNTIME_API,
      PTI_VIEW_DRIVER_API,        PTI_VIEW_EXTERNAL_CORRELATION, PTI_VIEW_COLLECTION_OVERHEAD};
  check(ptiViewSetCallbacks(provide, consume));
  for (size_t i = 0; i < sizeof views / sizeof *views; i++) check(ptiViewEnable(views[i]));
  check(ptiViewEnableRuntimeApiClass(1, PTI_API_CLASS_GPU_OPERATION_CORE, PTI_API_GROUP_ALL));
}

/* Returns the number of kernel records so far. */
long flush(void) {
  check(ptiFlushAllViews());
  return kernels;
}
