// Computes x * x + y in SYCL, and shows how a kernel's record leads back to its source line, its
// runtime call and the program's own id for that step.

#include <cstring>
#include <sycl/sycl.hpp>
#include <vector>

#include "../trace.h"

class VecSq;
class VecAdd;

constexpr size_t kCount = 5120;
constexpr size_t kBytes = kCount * sizeof(float);
enum Step : uint64_t { kUpload = 1, kSquare, kAdd, kDownload };

// Every call that `work` makes on this thread carries the id.
template <typename Work>
void step(Step id, Work work) {
  CHECK(ptiViewPushExternalCorrelationId(PTI_VIEW_EXTERNAL_KIND_CUSTOM_0, id));
  work();
  CHECK(ptiViewPopExternalCorrelationId(PTI_VIEW_EXTERNAL_KIND_CUSTOM_0, nullptr));
}

std::vector<float> square_and_add(const std::vector<float> &x, const std::vector<float> &y) {
  sycl::queue queue(sycl::gpu_selector_v, sycl::property::queue::in_order());
  float *input = sycl::malloc_device<float>(kCount, queue);
  float *sum = sycl::malloc_device<float>(kCount, queue);
  std::vector<float> result(kCount);
  step(kUpload, [&] {
    queue.memset(sum, 0, kBytes);
    queue.memcpy(input, x.data(), kBytes);
  });
  step(kSquare, [&] {
    queue.parallel_for<VecSq>(kCount, [=](size_t i) { sum[i] += input[i] * input[i]; });
  });
  step(kUpload, [&] { queue.memcpy(input, y.data(), kBytes); });
  step(kAdd, [&] { queue.parallel_for<VecAdd>(kCount, [=](size_t i) { sum[i] += input[i]; }); });
  step(kDownload, [&] { queue.memcpy(result.data(), sum, kBytes); });
  queue.wait();
  sycl::free(input, queue);
  sycl::free(sum, queue);
  return result;
}

int main() {
  std::vector<float> x(kCount), y(kCount);
  for (size_t i = 0; i < kCount; i++) {
    x[i] = i % 100;
    y[i] = i;
  }

  const pti_view_kind views[] = {PTI_VIEW_DEVICE_GPU_KERNEL,    PTI_VIEW_DEVICE_GPU_MEM_COPY,
                                 PTI_VIEW_DEVICE_GPU_MEM_FILL,  PTI_VIEW_RUNTIME_API,
                                 PTI_VIEW_EXTERNAL_CORRELATION, PTI_VIEW_INVALID};
  trace_start(views);
  const std::vector<float> result = square_and_add(x, y);
  trace_stop(views);

  for (size_t i = 0; i < kCount; i++) EXPECT(result[i] == x[i] * x[i] + y[i]);
  EXPECT(count_of(PTI_VIEW_DEVICE_GPU_KERNEL) == 2);
  EXPECT(count_of(PTI_VIEW_DEVICE_GPU_MEM_COPY) == 3);
  EXPECT(count_of(PTI_VIEW_DEVICE_GPU_MEM_FILL) == 1);
  FOR_EACH_RECORD(record, PTI_VIEW_DEVICE_GPU_KERNEL) {
    const pti_view_record_kernel &kernel = record->kernel;
    EXPECT(std::strstr(kernel._source_file_name, "vector_sq_add.cpp") != nullptr);
    EXPECT(external_id(kernel._correlation_id) ==
           (std::strcmp(kernel._name, "VecSq") == 0 ? kSquare : kAdd));
  }
  puts("Results are correct");
}
