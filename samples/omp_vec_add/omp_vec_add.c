/* Adds two vectors with OpenMP offload. That runtime calls Level Zero directly, so there are
 * driver calls and no runtime calls. */

#include "../trace.h"

enum { COUNT = 4096 };

static int x[COUNT], y[COUNT], sum[COUNT];

int main(void) {
  for (int i = 0; i < COUNT; i++) {
    x[i] = i;
    y[i] = 2 * i;
  }

  const pti_view_kind views[] = {PTI_VIEW_DEVICE_GPU_KERNEL, PTI_VIEW_DEVICE_GPU_MEM_COPY,
                                 PTI_VIEW_DRIVER_API, PTI_VIEW_INVALID};
  trace_start(views);
#pragma omp target teams distribute parallel for map(to : x, y) map(from : sum)
  for (int i = 0; i < COUNT; i++) sum[i] = x[i] + y[i];
  trace_stop(views);

  for (int i = 0; i < COUNT; i++) EXPECT(sum[i] == 3 * i);
  EXPECT(count_of(PTI_VIEW_DEVICE_GPU_KERNEL) == 1);
  FOR_EACH_RECORD(record, PTI_VIEW_DEVICE_GPU_KERNEL) {
    EXPECT(call_behind(PTI_VIEW_DRIVER_API, record->kernel._correlation_id) != NULL);
  }
  int vectors_copied = 0;
  FOR_EACH_RECORD(record, PTI_VIEW_DEVICE_GPU_MEM_COPY) {
    vectors_copied += record->copy._bytes == sizeof sum;
  }
  EXPECT(vectors_copied == 3);
  puts("Results are correct");
}
