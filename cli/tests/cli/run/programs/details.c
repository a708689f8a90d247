/* A Level Zero program with the real ITT client in it. Its argument names what it does. */

#define _GNU_SOURCE
#include "../../../../../samples/workload.h"

#include <dlfcn.h>
#include <ittnotify.h>
#include <pthread.h>
#include <pti/pti_view.h>
#include <string.h>

static Workload work;
static char bytes[4096];
static const ze_device_mem_alloc_desc_t on_device = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
static const ze_host_mem_alloc_desc_t on_host = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};

static void finish(void) { ZE(zeCommandListHostSynchronize(work.list, UINT64_MAX)); }

static void copy(void *to, const void *from, size_t size) {
  ZE(zeCommandListAppendMemoryCopy(work.list, to, from, size, NULL, 0, NULL));
}

static void begin(const char *domain, const char *name) {
  __itt_domain *own = __itt_domain_create(domain);
  __itt_task_begin(own, __itt_null, __itt_null, __itt_string_handle_create(name));
}

static void end(const char *domain) {
  __itt_domain *own = __itt_domain_create(domain);
  __itt_task_end(own);
}

static void *copy_outside_any_range(void *unused) {
  copy(work.words, bytes, 2);
  return unused;
}

static void ranges(void) {
  __itt_domain *app = __itt_domain_create("app");
  void *memory;
  begin("app", "step");
  copy(work.words, bytes, 1);
  pthread_t thread;
  pthread_create(&thread, NULL, copy_outside_any_range, NULL);
  pthread_join(thread, NULL);
  begin("library", "operator");
  workload_launch(&work, work.increment);
  ZE(zeMemAllocHost(work.context, &on_host, 300, 8, &memory));
  __itt_marker(app, __itt_null, __itt_string_handle_create("mark"), __itt_scope_task);
  end("library");
  const __itt_event event = __itt_event_create("event", 5);
  __itt_event_start(event);
  finish();
  __itt_event_end(event);
  end("app");
  workload_launch(&work, work.scramble);
}

static void phases(void) {
  for (int i = 0; i < 2; i++) {
    workload_launch(&work, work.increment), finish();
    begin("app", "measured");
    workload_launch(&work, work.scramble), finish();
    end("app");
  }
}

static void external_ids(void) {
  void *pti = dlopen("libpti_view.so.1", RTLD_NOW | RTLD_NOLOAD);
  __typeof__(&ptiViewPushExternalCorrelationId) push = dlsym(pti, "ptiViewPushExternalCorrelationId");
  __typeof__(&ptiViewPopExternalCorrelationId) pop = dlsym(pti, "ptiViewPopExternalCorrelationId");
  push(PTI_VIEW_EXTERNAL_KIND_CUSTOM_1, 42);
  workload_launch(&work, work.increment);
  finish();
  pop(PTI_VIEW_EXTERNAL_KIND_CUSTOM_1, &(uint64_t){0});
  workload_launch(&work, work.scramble);
}

static void allocations(void) {
  void *host, *shared;
  ZE(zeMemAllocHost(work.context, &on_host, 100, 8, &host));
  ZE(zeMemAllocShared(work.context, &on_device, &on_host, 200, 8, work.device, &shared));
  ZE(zeMemFree(work.context, host));
  printf("%ju", (uintmax_t)(uintptr_t)host);
}

/* Asks once whether a kernel has ended, spins until it has, and then asks many times more. */
static void polls(void) {
  ze_event_pool_handle_t pool;
  ze_event_handle_t gate, event;
  const ze_event_pool_desc_t visible = {.stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
                                        .flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE,
                                        .count = 2};
  ZE(zeEventPoolCreate(work.context, &visible, 0, NULL, &pool));
  ZE(zeEventCreate(pool, &(ze_event_desc_t){.stype = ZE_STRUCTURE_TYPE_EVENT_DESC}, &event));
  ZE(zeEventCreate(pool, &(ze_event_desc_t){.stype = ZE_STRUCTURE_TYPE_EVENT_DESC, .index = 1}, &gate));
  ZE(zeCommandListAppendLaunchKernel(work.list, work.increment, &(ze_group_count_t){1, 1, 1}, event,
                                     1, &gate));
  require(zeEventHostSynchronize(event, 0) == ZE_RESULT_NOT_READY, "the poll");
  ZE(zeEventHostSignal(gate));
  while (zeEventHostSynchronize(event, 0) == ZE_RESULT_NOT_READY) continue;
  for (int i = 0; i < 1000; i++) ZE(zeEventHostSynchronize(event, 0));
}

/* The first GPU works on the memory of the second. */
static void foreign_memory(void) {
  ze_driver_handle_t driver;
  ze_device_handle_t devices[2];
  void *foreign;
  ZE(zeDriverGet(&(uint32_t){1}, &driver));
  ZE(zeDeviceGet(driver, &(uint32_t){2}, devices));
  ZE(zeMemAllocDevice(work.context, &on_device, sizeof bytes, 8, devices[1], &foreign));
  ZE(zeCommandListAppendBarrier(work.list, NULL, 0, NULL));
  copy(foreign, bytes, 1), copy(bytes, foreign, 2);
  copy(foreign, work.words, 3), copy(work.words, foreign, 4);
  ZE(zeCommandListAppendMemoryFill(work.list, foreign, bytes, 1, 5, NULL, 0, NULL));
}

static void second_tile(void) {
  ze_device_handle_t tiles[2];
  ZE(zeDeviceGetSubDevices(work.device, &(uint32_t){2}, tiles));
  const ze_command_queue_desc_t plain = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC};
  ZE(zeCommandListCreateImmediate(work.context, tiles[1], &plain, &work.list));
  copy(work.words, bytes, 1);
}

#define STEP(function) if (strcmp(argv[1], #function) == 0) function()

int main(int argc, char **argv) {
  require(argc == 2, "one argument");
  begin("app", "main");
  work = workload_open(argv[0]);
  STEP(ranges);
  STEP(phases);
  STEP(external_ids);
  STEP(allocations);
  STEP(polls);
  STEP(foreign_memory);
  STEP(second_tile);
  finish();
}
