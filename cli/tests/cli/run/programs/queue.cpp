// A SYCL program: a fill, three kernels and a copy. With OWN_CLIENT, it profiles the second kernel.

#include <cstdio>
#include <sycl/sycl.hpp>

#ifdef OWN_CLIENT
#include "../../../../../samples/trace.h"

const pti_view_kind views[] = {PTI_VIEW_DEVICE_GPU_KERNEL, PTI_VIEW_RUNTIME_API, PTI_VIEW_INVALID};
#endif

class AddOne;

int main() {
  constexpr size_t kCount = 64;
  sycl::queue queue{sycl::property::queue::in_order()};
  int *numbers = sycl::malloc_device<int>(kCount, queue), result[kCount];
  queue.memset(numbers, 0, sizeof result);
  for (int i = 0; i < 3; i++) {
#ifdef OWN_CLIENT
    if (i == 1) trace_start(views);
    if (i == 2) queue.wait(), trace_stop(views);
#endif
    queue.parallel_for<AddOne>(sycl::nd_range<1>(kCount, 8),
                               [=](sycl::nd_item<1> item) { numbers[item.get_global_id(0)]++; });
  }
  queue.memcpy(result, numbers, sizeof result).wait();
  sycl::free(numbers, queue);
  std::printf("%d\n", result[kCount - 1]);
}
