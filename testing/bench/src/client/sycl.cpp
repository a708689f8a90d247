// The SYCL workload, as a library that the client opens after the PTI library.
#include <sycl/sycl.hpp>

class Empty;

struct Work {
  sycl::queue queue;
  // For a compiler without SYCL, which cannot make a kernel of a lambda.
  std::optional<sycl::kernel> kernel;
};

static sycl::property_list properties(bool in_order, bool profiling) {
  const sycl::property::queue::in_order order;
  const sycl::property::queue::enable_profiling times;
  if (in_order) return profiling ? sycl::property_list(order, times) : sycl::property_list(order);
  return profiling ? sycl::property_list(times) : sycl::property_list();
}

extern "C" Work *bench_sycl_open(bool in_order, bool profiling, [[maybe_unused]] const std::byte *spirv,
                                 [[maybe_unused]] size_t bytes) {
  auto *work = new Work{sycl::queue(sycl::gpu_selector_v, properties(in_order, profiling)), {}};
#ifndef SYCL_LANGUAGE_VERSION
  namespace ext = sycl::ext::oneapi::experimental;
  const std::vector<std::byte> code(spirv, spirv + bytes);
  auto source = ext::create_kernel_bundle_from_source(work->queue.get_context(), ext::source_language::spirv, code);
  work->kernel = ext::build(source).ext_oneapi_get_kernel("Empty");
#endif
  return work;
}

extern "C" void bench_sycl_submit(Work *work) {
  work->queue.submit([&](sycl::handler &handler) {
#ifdef SYCL_LANGUAGE_VERSION
    handler.parallel_for<Empty>(sycl::nd_range<1>(1, 1), [](sycl::nd_item<1>) {});
#else
    handler.parallel_for(sycl::nd_range<1>(1, 1), *work->kernel);
#endif
  });
}

extern "C" void bench_sycl_wait(Work *work) { work->queue.wait(); }
