// Multiplies matrices from several threads, each with a queue and an external id of its own. Every
// kernel's record names the thread that submitted it.

#ifdef _WIN32
#define NOMINMAX
#include <windows.h>
static unsigned this_thread_id() { return GetCurrentThreadId(); }
#else
#include <sys/syscall.h>
#include <unistd.h>
static unsigned this_thread_id() { return syscall(SYS_gettid); }
#endif

#include <thread>

#include "../gemm.h"
#include "../trace.h"

constexpr size_t kThreads = 4;
constexpr size_t kRepeats = 3;

struct Worker {
  sycl::queue queue{sycl::gpu_selector_v};
  uint32_t thread_id = 0;
  size_t kernels = 0;

  void run(uint64_t number) {
    thread_id = this_thread_id();
    CHECK(ptiViewPushExternalCorrelationId(PTI_VIEW_EXTERNAL_KIND_CUSTOM_0, number));
    for (size_t i = 0; i < kRepeats; i++) {
      Matrices matrices;
      matrices.multiply(queue);
      EXPECT(matrices.product_is_right());
    }
    queue.wait();
    CHECK(ptiViewPopExternalCorrelationId(PTI_VIEW_EXTERNAL_KIND_CUSTOM_0, nullptr));
  }
};

int main() {
  const pti_view_kind views[] = {PTI_VIEW_DEVICE_GPU_KERNEL, PTI_VIEW_DEVICE_GPU_MEM_COPY,
                                 PTI_VIEW_RUNTIME_API, PTI_VIEW_EXTERNAL_CORRELATION,
                                 PTI_VIEW_INVALID};
  trace_start(views);
  std::vector<Worker> workers(kThreads);
  std::vector<std::thread> threads;
  for (size_t i = 0; i < kThreads; i++) threads.emplace_back(&Worker::run, &workers[i], i + 1);
  for (std::thread &thread : threads) thread.join();
  trace_stop(views);

  FOR_EACH_RECORD(record, PTI_VIEW_DEVICE_GPU_KERNEL) {
    const uint64_t number = external_id(record->kernel._correlation_id);
    EXPECT(1 <= number && number <= kThreads);
    EXPECT(record->kernel._thread_id == workers[number - 1].thread_id);
    workers[number - 1].kernels++;
  }
  for (const Worker &worker : workers) EXPECT(worker.kernels == kRepeats);
  puts("Results are correct");
}
