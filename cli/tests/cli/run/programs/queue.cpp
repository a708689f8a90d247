// A SYCL program with no profiler in it: a fill, three kernels and a copy.

#include <cstdio>
#include <sycl/sycl.hpp>

class AddOne;

int main() {
  constexpr size_t kCount = 64;
  sycl::queue queue{sycl::property::queue::in_order()};
  int *numbers = sycl::malloc_device<int>(kCount, queue), result[kCount];
  queue.memset(numbers, 0, sizeof result);
  for (int i = 0; i < 3; i++) {
    queue.parallel_for<AddOne>(sycl::nd_range<1>(kCount, 8),
                               [=](sycl::nd_item<1> item) { numbers[item.get_global_id(0)]++; });
  }
  queue.memcpy(result, numbers, sizeof result).wait();
  sycl::free(numbers, queue);
  std::printf("%d\n", result[kCount - 1]);
}
