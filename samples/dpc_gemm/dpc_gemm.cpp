// Multiplies matrices in SYCL. One correlation id joins each runtime call to the driver call under
// it and to its kernel. The overhead view shows the driver calls that PTI made for itself.

#include "../gemm.h"
#include "../trace.h"

constexpr size_t kRepeats = 3;

int main() {
  const pti_view_kind views[] = {PTI_VIEW_DEVICE_GPU_KERNEL,   PTI_VIEW_DEVICE_GPU_MEM_COPY,
                                 PTI_VIEW_RUNTIME_API,         PTI_VIEW_DRIVER_API,
                                 PTI_VIEW_COLLECTION_OVERHEAD, PTI_VIEW_INVALID};
  trace_start(views);
  sycl::queue queue(sycl::gpu_selector_v);
  for (size_t i = 0; i < kRepeats; i++) {
    Matrices matrices;
    matrices.multiply(queue);
    EXPECT(matrices.product_is_right());
  }
  queue.wait();
  trace_stop(views);

  EXPECT(count_of(PTI_VIEW_DEVICE_GPU_KERNEL) == kRepeats);
  FOR_EACH_RECORD(record, PTI_VIEW_DEVICE_GPU_KERNEL) {
    const auto *runtime = call_behind(PTI_VIEW_RUNTIME_API, record->kernel._correlation_id);
    const auto *driver = call_behind(PTI_VIEW_DRIVER_API, record->kernel._correlation_id);
    EXPECT(runtime && driver);
    EXPECT(runtime->_start_timestamp <= driver->_start_timestamp);
    EXPECT(driver->_end_timestamp <= runtime->_end_timestamp);
  }

  uint64_t overhead = 0;
  FOR_EACH_RECORD(record, PTI_VIEW_COLLECTION_OVERHEAD) {
    overhead += record->overhead._overhead_duration_ns;
  }
  EXPECT(overhead > 0);
  printf("Overhead: %zu calls in %" PRIu64 " ns\n", count_of(PTI_VIEW_COLLECTION_OVERHEAD),
         overhead);
  puts("Results are correct");
}
