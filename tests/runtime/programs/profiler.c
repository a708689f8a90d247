/* The samples' profiler as a library, for a program that is not written in C. */

#include "../../../samples/trace.h"

static const pti_view_kind views[] = {PTI_VIEW_DEVICE_GPU_KERNEL, PTI_VIEW_DEVICE_GPU_MEM_COPY,
                                      PTI_VIEW_DEVICE_GPU_MEM_FILL, PTI_VIEW_RUNTIME_API,
                                      PTI_VIEW_INVALID};

void start(void) { trace_start(views); }

void stop(void) {
  trace_stop(views);
  fflush(stdout);
}
