// One binary for old and new libraries. A _v2 record starts with the fields of the first version,
// which can always be read; its own fields are there only if the library is new enough.

#include <sycl/sycl.hpp>

#include "../trace.h"

class Count;

constexpr size_t kCount = 256;

int main() {
  const pti_version version = ptiVersion();
  const bool has_v2 = version._major > 0 || version._minor >= 18;
  printf("Reading %s records\n", has_v2 ? "_v2" : "first-version");

  const pti_view_kind views[] = {PTI_VIEW_DEVICE_GPU_KERNEL, PTI_VIEW_INVALID};
  trace_start(views);
  sycl::queue queue(sycl::gpu_selector_v);
  size_t *numbers = sycl::malloc_shared<size_t>(kCount, queue);
  queue.parallel_for<Count>(kCount, [=](size_t i) { numbers[i] = i; }).wait();
  trace_stop(views);

  EXPECT(count_of(PTI_VIEW_DEVICE_GPU_KERNEL) == 1);
  FOR_EACH_RECORD(record, PTI_VIEW_DEVICE_GPU_KERNEL) {
    printf("Device: %s\n", record->kernel._pci_address);
    if (!has_v2) continue;
    const auto *kernel = reinterpret_cast<const pti_view_record_kernel_v2 *>(record);
    EXPECT(kernel->_device_handle != nullptr);
    printf("Engine: %u of group %u\n", kernel->_engine_index, kernel->_engine_ordinal);
  }
  for (size_t i = 0; i < kCount; i++) EXPECT(numbers[i] == i);
  sycl::free(numbers, queue);
  puts("Results are correct");
}
