/* A program that profiles itself as PyTorch's Kineto does, then as Proton does, then as Kineto
 * again. It also runs kernels outside these profiles. With an argument, it has a clock of its own. */

#define _GNU_SOURCE
#include "../../../../../samples/trace.h"
#include "../../../../../samples/workload.h"

#include <time.h>

/* Proton's sequence, from a library of its own. It runs each kernel once. */
void profile(const char *program);

static const pti_view_kind views[] = {
    PTI_VIEW_DEVICE_GPU_KERNEL,    PTI_VIEW_DEVICE_GPU_MEM_COPY, PTI_VIEW_DEVICE_GPU_MEM_FILL,
    PTI_VIEW_EXTERNAL_CORRELATION, PTI_VIEW_RUNTIME_API,         PTI_VIEW_DRIVER_API,
    PTI_VIEW_COLLECTION_OVERHEAD,  PTI_VIEW_DEVICE_SYNCHRONIZATION};
enum { VIEW_COUNT = sizeof views / sizeof *views };

static clockid_t clock_id = CLOCK_REALTIME;
static _Atomic int lent;

static uint64_t read_clock(void) {
  struct timespec time;
  clock_gettime(clock_id, &time);
  return time.tv_sec * 1000000000ull + time.tv_nsec;
}

static void lend(unsigned char **buffer, size_t *size) {
  lent++;
  provide_buffer(buffer, size);
}

static void take_back(unsigned char *buffer, size_t size, size_t used) {
  lent--;
  keep_buffer(buffer, size, used);
}

static void run(const Workload *work, ze_kernel_handle_t kernel) {
  workload_launch(work, kernel);
  ZE(zeCommandListHostSynchronize(work->list, UINT64_MAX));
}

static void kineto(const Workload *work) {
  const uint64_t opened = read_clock();
  record_count = 0;
  CHECK(ptiViewSetCallbacks(lend, take_back));
  for (int i = 0; i < VIEW_COUNT; i++) CHECK(ptiViewEnable(views[i]));
  CHECK(ptiViewEnableRuntimeApiClass(1, PTI_API_CLASS_GPU_OPERATION_CORE, PTI_API_GROUP_ALL));
  for (uint64_t id = 1; id <= 2; id++) {
    CHECK(ptiViewPushExternalCorrelationId(PTI_VIEW_EXTERNAL_KIND_CUSTOM_0, id));
    run(work, work->scramble);
    CHECK(ptiViewPopExternalCorrelationId(PTI_VIEW_EXTERNAL_KIND_CUSTOM_0, NULL));
  }
  /* The agent flushes meanwhile, which must not take Kineto's buffer. */
  nanosleep(&(struct timespec){.tv_nsec = 250000000}, NULL);
  for (int i = 0; i < VIEW_COUNT; i++) CHECK(ptiViewDisable(views[i]));
  const uint64_t closed = read_clock();
  EXPECT(lent > 0 && record_count == 0);
  CHECK(ptiFlushAllViews());
  EXPECT(lent == 0);
  FOR_EACH_RECORD(record, PTI_VIEW_DEVICE_GPU_KERNEL) {
    const pti_view_record_kernel *kernel = &record->kernel;
    EXPECT(opened <= kernel->_start_timestamp && kernel->_end_timestamp <= closed);
    printf("Kineto saw %s in %d\n", kernel->_name, (int)external_id(kernel->_correlation_id));
  }
  printf("Kineto saw %d calls\n", (int)count_of(PTI_VIEW_DRIVER_API));
}

int main(int argc, char **argv) {
  CHECK(ptiViewGPULocalAvailable());
  if (argc > 1) {
    clock_id = CLOCK_MONOTONIC;
    CHECK(ptiViewSetTimestampCallback(read_clock));
  }
  const Workload work = workload_open(argv[0]);
  run(&work, work.increment);
  kineto(&work);
  run(&work, work.increment);
  profile(argv[0]);
  kineto(&work);
  run(&work, work.increment);
  workload_close(&work);
}
