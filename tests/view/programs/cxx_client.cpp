// A client that does what only C++ can: it throws from callbacks and calls from destructors.
// The argument names a scenario. Each fill gives one record.
#include <level_zero/ze_api.h>
#include <pti/pti_view.h>
#include <pti/ptix.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string_view>
#include <thread>

#define CHECK(call) ((call) == 0 ? (void)0 : (std::fputs(#call " failed\n", stderr), std::_Exit(1)))

namespace {

constexpr size_t kBufferSize = 1024;

std::atomic<bool> request_throws, completion_throws, clock_throws;
std::atomic<int> records;
ze_context_handle_t context;
ze_command_list_handle_t list;
void *memory;

void Request(unsigned char **buffer, size_t *size) {
  if (request_throws) throw std::bad_alloc();
  *buffer = static_cast<unsigned char *>(std::malloc(kBufferSize));
  *size = kBufferSize;
}

void Complete(unsigned char *buffer, size_t, size_t used) {
  pti_view_record_base *record = nullptr;
  while (ptiViewGetNextRecord(buffer, used, &record) == PTI_SUCCESS) ++records;
  std::free(buffer);
  if (completion_throws) throw std::runtime_error("completion");
}

uint64_t Clock() {
  if (clock_throws) throw 7;
  return std::chrono::system_clock::now().time_since_epoch().count();
}

void OpenDevice() {
  uint32_t one = 1;
  ze_driver_handle_t driver;
  ze_device_handle_t device;
  CHECK(zeInit(ZE_INIT_FLAG_GPU_ONLY));
  CHECK(zeDriverGet(&one, &driver));
  CHECK(zeDeviceGet(driver, &one, &device));
  ze_context_desc_t context_desc{};
  context_desc.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC;
  CHECK(zeContextCreate(driver, &context_desc, &context));
  ze_command_queue_desc_t queue_desc{};
  queue_desc.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC;
  queue_desc.mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS;
  CHECK(zeCommandListCreateImmediate(context, device, &queue_desc, &list));
  ze_host_mem_alloc_desc_t host_desc{};
  host_desc.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC;
  CHECK(zeMemAllocHost(context, &host_desc, 64, 64, &memory));
}

void AppendFills(int count) {
  const char pattern = 1;
  for (int i = 0; i < count; ++i) {
    CHECK(zeCommandListAppendMemoryFill(list, memory, &pattern, 1, 64, nullptr, 0, nullptr));
  }
}

void Fill(int count) {
  AppendFills(count);
  CHECK(zeCommandListHostSynchronize(list, UINT64_MAX));
}

void Report() {
  CHECK(ptiViewDisable(PTI_VIEW_DEVICE_GPU_MEM_FILL));
  CHECK(ptiFlushAllViews());
  uint64_t lost;
  CHECK(ptixViewGetLostRecords(PTIX_LOSS_ALL, &lost));
  std::printf("records: %d, lost: %d\n", records.load(), static_cast<int>(lost));
}

// Makes `count` records while a callback throws, then ten more once it has stopped.
void ThrowDuring(std::atomic<bool> &throws, int count) {
  CHECK(ptiFlushAllViews());
  throws = true;
  Fill(count);
  ptiViewGetTimestamp();
  CHECK(ptiFlushAllViews());
  throws = false;
  Fill(10);
  Report();
}

struct AtDestruction {
  void (*action)() = nullptr;
  ~AtDestruction() {
    if (action) action();
  }
};

// Built before the library starts, so destroyed after its exit handler has run.
AtDestruction global;

}  // namespace

int main(int, char **arguments) {
  const std::string_view scenario = arguments[1];
  OpenDevice();
  CHECK(ptiViewSetTimestampCallback(Clock));
  CHECK(ptiViewSetCallbacks(Request, Complete));
  CHECK(ptiViewEnable(PTI_VIEW_DEVICE_GPU_MEM_FILL));

  if (scenario == "request-throws") {
    ThrowDuring(request_throws, 10);
  } else if (scenario == "completion-throws") {
    ThrowDuring(completion_throws, 1000);
  } else if (scenario == "clock-throws") {
    ThrowDuring(clock_throws, 10);
  } else if (scenario == "flush-in-destructor") {
    Fill(10);
    global.action = Report;
  } else if (scenario == "thread-local-destructor") {
    std::thread([] {
      // Destroyed last, when the loader has stopped tracing this thread.
      thread_local AtDestruction first;
      first.action = [] {
        CHECK(ptiViewPopExternalCorrelationId(PTI_VIEW_EXTERNAL_KIND_CUSTOM_0, nullptr));
        CHECK(ptiFlushAllViews());
      };
      CHECK(ptiViewPushExternalCorrelationId(PTI_VIEW_EXTERNAL_KIND_CUSTOM_0, 1));
      Fill(10);
      thread_local AtDestruction second;
      second.action = [] { Fill(10); };
    }).join();
    Report();
  } else if (scenario == "return-in-flight") {
    Fill(10);
    if (fork() == 0) {
      alarm(30);
      return 0;
    }
    int status = -1;
    wait(&status);
    CHECK(status);
    AppendFills(5000);
  } else {
    return 2;
  }
}
