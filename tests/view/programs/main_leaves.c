/* A program whose `main` ends with `pthread_exit`, while another thread goes on working.
 * `PROGRAM main|thread STEP...`: that thread loads the library and takes the steps. */

#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <level_zero/ze_api.h>
#include <pthread.h>
#include <pti/pti_metrics.h>
#include <pti/pti_view.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define CHECK(call) ((call) == 0 ? (void)0 : (fputs(#call " failed\n", stderr), _Exit(1)))
#define PTI(name) ((__typeof__(name) *)dlsym(library, #name))

enum { BUFFER_SIZE = 1024, FILLS = 100, MOST_GROUPS = 64 };

static void *library, *memory;
static ze_device_handle_t device;
static ze_command_list_handle_t list;
static pthread_t main_thread;
static atomic_int records, is_tracing, starts_worker_in_callback, has_worker;

static void *outlive_main(void *unused);

static void start_worker(void) {
  CHECK(pthread_create(&(pthread_t){0}, NULL, outlive_main, NULL));
  has_worker = 1;
}

static void request(unsigned char **buffer, size_t *size) {
  /* Such a thread inherits the name of the library's. */
  if (atomic_exchange(&starts_worker_in_callback, 0)) start_worker();
  *buffer = malloc(*size = BUFFER_SIZE);
}

static void complete(unsigned char *buffer, size_t size, size_t used) {
  (void)size;
  pti_view_record_base *record = NULL;
  while (PTI(ptiViewGetNextRecord)(buffer, used, &record) == PTI_SUCCESS) records++;
  free(buffer);
}

static void open_device(void) {
  ze_driver_handle_t driver;
  ze_context_handle_t context;
  CHECK(zeInit(ZE_INIT_FLAG_GPU_ONLY));
  CHECK(zeDriverGet(&(uint32_t){1}, &driver));
  CHECK(zeDeviceGet(driver, &(uint32_t){1}, &device));
  CHECK(zeContextCreate(driver, &(ze_context_desc_t){.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC}, &context));
  const ze_command_queue_desc_t queue = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC};
  CHECK(zeCommandListCreateImmediate(context, device, &queue, &list));
  const ze_host_mem_alloc_desc_t host = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
  CHECK(zeMemAllocHost(context, &host, 64, 64, &memory));
}

static void fill(int count) {
  while (count--) CHECK(zeCommandListAppendMemoryFill(list, memory, "", 1, 64, NULL, 0, NULL));
  CHECK(zeCommandListHostSynchronize(list, UINT64_MAX));
}

static void start_sampling(void) {
  pti_metrics_group_properties_t groups[MOST_GROUPS], *group = groups;
  CHECK(PTI(ptiMetricsGetMetricGroups)(device, groups, &(uint32_t){MOST_GROUPS}));
  while (group->_type != PTI_METRIC_GROUP_TYPE_TIME_BASED) group++;
  pti_metrics_group_collection_params_t wanted = {sizeof wanted, group->_handle, 1000000, 0};
  CHECK(PTI(ptiMetricsConfigureCollection)(device, &wanted, 1));
  CHECK(PTI(ptiMetricsStartCollection)(device));
}

static void *take_steps(void *steps) {
  if (!library) {
    CHECK(!(library = dlopen("libpti_view.so.1", RTLD_NOW)));
    CHECK(PTI(ptiMetricsEnable)(NULL));
    open_device();
    CHECK(PTI(ptiViewSetCallbacks)(request, complete));
  }
  for (char **step = steps; *step; step++) {
    if (strcmp(*step, "sample") == 0) {
      start_sampling();
    } else if (strcmp(*step, "no-descriptors") == 0) {
      CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0}));
    } else if (strcmp(*step, "worker-from-callback") == 0) {
      CHECK(PTI(ptiFlushAllViews)());
      starts_worker_in_callback = 1;
      fill(1);
      while (!has_worker) usleep(1000);
    } else if ((is_tracing = strcmp(*step, "enable") == 0)) {
      CHECK(PTI(ptiViewEnable)(PTI_VIEW_DEVICE_GPU_MEM_FILL));
    } else {
      CHECK(PTI(ptiViewDisable)(PTI_VIEW_DEVICE_GPU_MEM_FILL));
    }
  }
  return NULL;
}

static void take_steps_on_a_thread(char **steps) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, take_steps, steps));
  CHECK(pthread_join(thread, NULL));
}

static int count_threads(void) {
  int count = 0;
  DIR *threads = opendir("/proc/self/task");
  for (struct dirent *entry; (entry = readdir(threads));) count += entry->d_name[0] != '.';
  closedir(threads);
  return count;
}

static void *outlive_main(void *unused) {
  CHECK(pthread_join(main_thread, NULL));
  /* Many turns of the library's thread, in which it must not take the program for ended. */
  usleep(100000);
  fill(FILLS);
  /* Nobody flushes, so only the library's thread can deliver a buffer. */
  while (is_tracing && !records) usleep(1000);
  return unused;
}

static void report(void) {
  /* Any thread of the program's has room for this. */
  pthread_attr_t defaults;
  size_t stack_size;
  CHECK(pthread_attr_init(&defaults) || pthread_attr_getstacksize(&defaults, &stack_size));
  volatile char deep[stack_size / 2];
  for (size_t at = sizeof deep; at--;) deep[at] = 0;

  sigset_t blocked;
  CHECK(pthread_sigmask(SIG_BLOCK, NULL, &blocked));
  CHECK(sigismember(&blocked, SIGTERM));
  CHECK(PTI(ptiFlushAllViews)());
  printf("records: %d\n", records);
}

int main(int count, char **arguments) {
  CHECK(count < 2);
  main_thread = pthread_self();
  /* `pthread_exit` needs it, and may have no descriptor to load it with. */
  CHECK(!dlopen("libgcc_s.so.1", RTLD_NOW));
  if (strcmp(arguments[1], "main") == 0) {
    take_steps(arguments + 2);
  } else {
    /* A thread that only starts the library leaves nothing to look after. */
    take_steps_on_a_thread((char *[]){NULL});
    while (count_threads() > 1) usleep(1000);
    take_steps_on_a_thread(arguments + 2);
  }
  atexit(report);
  if (!has_worker) start_worker();
  pthread_exit(NULL);
}
