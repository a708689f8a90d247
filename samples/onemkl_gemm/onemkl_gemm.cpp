// Traces a matrix multiplication inside oneMKL: kernels that the program did not write.

#include <oneapi/mkl/blas.hpp>

#include "../gemm.h"
#include "../trace.h"

int main() {
  const pti_view_kind views[] = {PTI_VIEW_DEVICE_GPU_KERNEL, PTI_VIEW_DEVICE_GPU_MEM_COPY,
                                 PTI_VIEW_RUNTIME_API, PTI_VIEW_INVALID};
  trace_start(views);
  sycl::queue queue(sycl::gpu_selector_v);
  Matrices matrices;
  {
    sycl::buffer<float> a(matrices.a), b(matrices.b), product(matrices.product);
    const auto n = Matrices::kOrder;
    const auto plain = oneapi::mkl::transpose::nontrans;
    oneapi::mkl::blas::row_major::gemm(queue, plain, plain, n, n, n, 1, a, n, b, n, 0, product, n);
  }
  queue.wait();
  trace_stop(views);

  EXPECT(count_of(PTI_VIEW_DEVICE_GPU_KERNEL) > 0);
  FOR_EACH_RECORD(record, PTI_VIEW_DEVICE_GPU_KERNEL) {
    EXPECT(call_behind(PTI_VIEW_RUNTIME_API, record->kernel._correlation_id) != nullptr);
  }
  EXPECT(matrices.product_is_right());
  puts("Results are correct");
}
