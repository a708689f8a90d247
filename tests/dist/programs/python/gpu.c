/* GPU work for Python programs to call. */

#include "../../../../samples/workload.h"

static Workload work;
static ze_event_handle_t gate;

void open_gpu(const char *library) {
  work = workload_open(library);
  const ze_event_pool_desc_t visible = {.stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
                                        .flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE,
                                        .count = 1};
  ze_event_pool_handle_t pool;
  ZE(zeEventPoolCreate(work.context, &visible, 0, NULL, &pool));
  ZE(zeEventCreate(pool, &(ze_event_desc_t){.stype = ZE_STRUCTURE_TYPE_EVENT_DESC}, &gate));
}

static void launch(ze_kernel_handle_t kernel, int times) {
  for (int i = 0; i < times; i++) workload_launch(&work, kernel);
  ZE(zeCommandListHostSynchronize(work.list, UINT64_MAX));
}

void increment(int times) { launch(work.increment, times); }

void scramble(int times) { launch(work.scramble, times); }

void fill(int bytes) {
  ZE(zeCommandListAppendMemoryFill(work.list, work.words, "x", 1, bytes, NULL, 0, NULL));
  launch(NULL, 0);
}

/* A frame for native stacks. */
void native_caller(void) {
  fill(1);
  launch(NULL, 0);
}

/* Launches kernels that cannot run before `release`. */
void hold(int times) {
  ZE(zeCommandListAppendWaitOnEvents(work.list, 1, &gate));
  for (int i = 0; i < times; i++) workload_launch(&work, work.increment);
}

void release(void) {
  ZE(zeEventHostSignal(gate));
  launch(NULL, 0);
  ZE(zeEventHostReset(gate));
}
