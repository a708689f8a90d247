// A client of the library in a DLL, as PyTorch's is. It takes steps when the host asks, and those
// in the variables CONSTRUCTOR, ATTACH, DETACH and DESTRUCTOR at these points of its life.
#include <level_zero/ze_api.h>
#include <pti/pti_callback.h>
#include <pti/pti_view.h>
#include <pti/ptix.h>
#include <windows.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

#define CHECK(call) ((call) == 0 ? (void)0 : Fail(#call))

namespace {

constexpr int kFills = 10;
constexpr DWORD kStatus = 7;
constexpr pti_view_kind kViews[] = {PTI_VIEW_DEVICE_GPU_MEM_FILL, PTI_VIEW_DRIVER_API};

ze_driver_handle_t driver;
ze_device_handle_t device;
ze_context_handle_t context;
ze_command_list_handle_t list;
void *memory;
pti_callback_subscriber_handle subscriber;
std::atomic<int> fills, rounds;
std::atomic<bool> blocks, is_blocked;

// The C runtime's streams have locks, which a killed thread may hold.
void Print(const std::string &line) {
  DWORD written;
  WriteFile(GetStdHandle(STD_OUTPUT_HANDLE), (line + "\n").c_str(), line.size() + 1, &written, nullptr);
}

void Fail(const std::string &what) {
  Print(what + " failed");
  TerminateProcess(GetCurrentProcess(), 1);
}

void Request(unsigned char **buffer, size_t *size) {
  if (blocks) is_blocked = true, Sleep(INFINITE);
  *buffer = static_cast<unsigned char *>(std::malloc(*size = 1 << 16));
}

void Complete(unsigned char *buffer, size_t, size_t used) {
  pti_view_record_base *record = nullptr;
  while (ptiViewGetNextRecord(buffer, used, &record) == PTI_SUCCESS)
    fills += record->_view_kind == PTI_VIEW_DEVICE_GPU_MEM_FILL;
  std::free(buffer);
}

void Notified(pti_callback_domain, pti_api_group_id, uint32_t, pti_backend_ctx_t, void *, void *, void **) {}

ze_command_list_handle_t NewList(ze_command_queue_mode_t mode = ZE_COMMAND_QUEUE_MODE_DEFAULT) {
  ze_command_queue_desc_t queue = {};
  queue.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC;
  queue.mode = mode;
  ze_command_list_handle_t made;
  CHECK(zeCommandListCreateImmediate(context, device, &queue, &made));
  return made;
}

void Open() {
  uint32_t one = 1;
  const ze_context_desc_t description = {ZE_STRUCTURE_TYPE_CONTEXT_DESC, nullptr, 0};
  const ze_host_mem_alloc_desc_t host = {ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC, nullptr, 0};
  CHECK(zeInit(ZE_INIT_FLAG_GPU_ONLY));
  CHECK(zeDriverGet(&one, &driver));
  CHECK(zeDeviceGet(driver, &one, &device));
  CHECK(zeContextCreate(driver, &description, &context));
  CHECK(zeMemAllocHost(context, &host, 64, 64, &memory));
  list = NewList();
}

void Append(ze_command_list_handle_t to) {
  for (int count = kFills; count--;)
    CHECK(zeCommandListAppendMemoryFill(to, memory, "", 1, 64, nullptr, 0, nullptr));
}

void Fill(ze_command_list_handle_t on) {
  Append(on);
  CHECK(zeCommandListHostSynchronize(on, UINT64_MAX));
}

void Switch(pti_result (*change)(pti_view_kind)) {
  for (pti_view_kind view : kViews) CHECK(change(view));
}

HANDLE Start(LPTHREAD_START_ROUTINE work, void *argument = nullptr) {
  return CreateThread(nullptr, 0, work, argument, 0, nullptr);
}

void Join(HANDLE thread) {
  WaitForSingleObject(thread, INFINITE);
  CloseHandle(thread);
}

// Threads that are always inside the library, so that the end of the process finds them there.
void StartBusyThreads() {
  const auto launch = [](void *) -> DWORD {
    for (const auto own = NewList();; rounds++) Fill(own);
  };
  Start(launch), Start(launch);
  Start([](void *) -> DWORD {
    for (;;) ptiViewEnable(PTI_VIEW_DEVICE_SYNCHRONIZATION), ptiViewDisable(PTI_VIEW_DEVICE_SYNCHRONIZATION);
  });
  Start([](void *) -> DWORD {
    for (;;) ptiFlushAllViews();
  });
  while (rounds < 20) Sleep(1);
}

// Holds the steps that a thread takes as it ends, under the loader lock.
DWORD late_steps = TlsAlloc();

size_t MemoryInUse() {
  MEMORY_BASIC_INFORMATION region;
  size_t bytes = 0;
  for (char *at = nullptr; VirtualQuery(at, &region, sizeof region); at += region.RegionSize)
    if (region.State == MEM_COMMIT && region.Type == MEM_PRIVATE) bytes += region.RegionSize;
  return bytes;
}

// Each thread that makes a call gets a ring of 256 KiB, which later threads must take over.
void ComeAndGo() {
  const auto run = [](int threads) {
    for (int index = 0; index < threads; index++) {
      Join(Start([](void *) -> DWORD { return !TlsSetValue(late_steps, const_cast<char *>("fill")); }));
      CHECK(ptiFlushAllViews());
    }
    return MemoryInUse();
  };
  const size_t before = run(20);
  CHECK(run(100) > before + (8 << 20));
}

void Report() {
  const pti_result result = ptiFlushAllViews();
  uint64_t lost, late;
  CHECK(ptixViewGetLostRecords(PTIX_LOSS_ALL, &lost));
  CHECK(ptixViewGetLostRecords(PTIX_LOSS_PROCESS_ENDED, &late));
  using std::to_string;
  Print("flush " + to_string(result) + ", fills " + to_string(fills) + ", lost " + to_string(lost) +
        ", late " + to_string(late));
}

void Step(const std::string &step) {
  if (step == "open") return Open();
  if (step == "callbacks") return CHECK(ptiViewSetCallbacks(Request, Complete));
  if (step == "enable") return Switch(ptiViewEnable);
  if (step == "disable") return Switch(ptiViewDisable);
  if (step == "fill") return Fill(list);
  if (step == "flush") return void(ptiFlushAllViews());
  if (step == "report") return Report();
  if (step == "busy") return StartBusyThreads();
  if (step == "come-and-go") return ComeAndGo();
  if (step == "unsubscribe") return CHECK(ptiCallbackUnsubscribe(subscriber));
  if (step == "done") return Print("done");
  if (step == "subscribe") {
    CHECK(ptiCallbackSubscribe(&subscriber, Notified, nullptr));
    CHECK(ptiCallbackEnableDomain(subscriber, PTI_CB_DOMAIN_DRIVER_API, 1, 1));
  } else if (step == "fill-unawaited") {
    // The program learns of the end from memory, and the library from nothing.
    Append(list);
    CHECK(zeCommandListAppendBarrier(list, nullptr, 0, nullptr));
    CHECK(zeCommandListAppendMemoryCopy(list, memory, "\1", 1, nullptr, 0, nullptr));
    while (!*static_cast<volatile char *>(memory)) Sleep(1);
  } else if (step == "block-drain") {
    CHECK(ptiFlushAllViews());
    blocks = true;
    Fill(list);
    while (!is_blocked) Sleep(1);
  } else if (step == "block-append") {
    Start([](void *) -> DWORD {
      const ze_event_pool_desc_t one = {ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, nullptr, 1, 1};
      const ze_event_desc_t first = {ZE_STRUCTURE_TYPE_EVENT_DESC, nullptr, 0, 0, 0};
      ze_event_pool_handle_t pool;
      ze_event_handle_t never;
      CHECK(zeEventPoolCreate(context, &one, 0, nullptr, &pool));
      CHECK(zeEventCreate(pool, &first, &never));
      const auto waiting = NewList(ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS);
      Append(waiting);
      is_blocked = true;
      zeCommandListAppendMemoryFill(waiting, memory, "", 1, 64, nullptr, 1, &never);
      return Fail("blocking"), 1;
    });
    while (!is_blocked) Sleep(1);
    Sleep(200);
  } else if (step == "worker") {
    Start([](void *main) -> DWORD {
      Join(main);
      // Many turns of the library's thread, in which it must not take the program for ended.
      Sleep(600);
      while (!fills) Fill(list);
      Print("delivered");
      return kStatus;
    }, OpenThread(SYNCHRONIZE, FALSE, GetCurrentThreadId()));
  } else if (step == "level-zero") {
    ze_api_version_t version;
    uint32_t count = 0;
    CHECK(zeDriverGetApiVersion(driver, &version));
    CHECK(zeDeviceGet(driver, &count, nullptr));
  } else if (step == "anything") {
    uint64_t id;
    ptiViewEnable(PTI_VIEW_DEVICE_GPU_KERNEL), ptiViewSetCallbacks(Request, Complete);
    ptiViewEnableDriverApi(1, PTI_API_GROUP_LEVELZERO, 1), ptiViewGetTimestamp();
    ptiViewPushExternalCorrelationId(PTI_VIEW_EXTERNAL_KIND_CUSTOM_0, 1);
    ptiViewPopExternalCorrelationId(PTI_VIEW_EXTERNAL_KIND_CUSTOM_0, &id);
    ptixRangePush("domain", "name"), ptixRangePop(), ptixViewGetUnfinishedOperations(&id);
  } else {
    Fail("the unknown step " + step);
  }
}

}  // namespace

extern "C" __declspec(dllexport) void take_steps(const char *steps) {
  for (size_t length; steps && *steps; steps += length + (steps[length] != 0))
    Step(std::string(steps, length = std::strcspn(steps, " ")));
}

static void TakeStepsOf(const char *variable) {
  char steps[256];
  if (GetEnvironmentVariableA(variable, steps, sizeof steps)) take_steps(steps);
}

static struct Static {
  Static() { TakeStepsOf("CONSTRUCTOR"); }
  ~Static() { TakeStepsOf("DESTRUCTOR"); }
} instance;

extern "C" BOOL WINAPI DllMain(HINSTANCE, DWORD reason, void *) {
  if (reason == DLL_PROCESS_ATTACH) TakeStepsOf("ATTACH");
  if (reason == DLL_PROCESS_DETACH) TakeStepsOf("DETACH");
  if (reason == DLL_THREAD_DETACH) take_steps(static_cast<char *>(TlsGetValue(late_steps)));
  return TRUE;
}
