/* The profiler inside the stand-in for PyTorch. It counts the kernels of a stretch of the program. */

#include <pti/pti_version.h>
#include <pti/pti_view.h>
#include <stdlib.h>

static int kernels;

static void provide(unsigned char **buffer, size_t *size) { *buffer = malloc(*size = 1 << 16); }

static void count(unsigned char *buffer, size_t size, size_t used) {
  (void)size;
  pti_view_record_base *record = NULL;
  while (ptiViewGetNextRecord(buffer, used, &record) == PTI_SUCCESS) {
    kernels += record->_view_kind == PTI_VIEW_DEVICE_GPU_KERNEL;
  }
  free(buffer);
}

const char *version(void) { return ptiVersionString(); }

int start(void) {
  return ptiViewSetCallbacks(provide, count) || ptiViewEnable(PTI_VIEW_DEVICE_GPU_KERNEL);
}

int stop(void) {
  return ptiViewDisable(PTI_VIEW_DEVICE_GPU_KERNEL) || ptiFlushAllViews() ? -1 : kernels;
}
