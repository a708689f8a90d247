// The SYCL workload, as a library that the client opens after the PTI library.
#include <sycl/sycl.hpp>

class Empty;

extern "C" sycl::queue *bench_sycl_open() {
  return new sycl::queue(sycl::gpu_selector_v, sycl::property::queue::in_order());
}

extern "C" void bench_sycl_submit(sycl::queue *queue) {
  queue->submit([](sycl::handler &handler) {
    handler.parallel_for<Empty>(sycl::nd_range<1>(1, 1), [](sycl::nd_item<1>) {});
  });
}

extern "C" void bench_sycl_wait(sycl::queue *queue) { queue->wait(); }
