/* A Level Zero program with no profiler in it. Its arguments are the steps that it takes. */

#define _GNU_SOURCE
#include "../../../../../samples/workload.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef OWN_CLIENT
#include "../../../../../samples/trace.h"

static const pti_view_kind views[] = {PTI_VIEW_DEVICE_GPU_KERNEL, PTI_VIEW_INVALID};
#endif

static const char *program;
static Workload work;
static ze_command_list_handle_t recorded;

static void finish(void) { ZE(zeCommandListHostSynchronize(work.list, UINT64_MAX)); }

static void launch(ze_kernel_handle_t kernel, int times) {
  for (int i = 0; i < times; i++) workload_launch(&work, kernel);
  finish();
}

static void *scramble(void *unused) {
  launch(work.scramble, 1);
  return unused;
}

/* For an exit handler. The loader has stopped tracing the thread that runs those. */
static void scramble_on_a_thread(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, scramble, NULL);
  pthread_join(thread, NULL);
}

static void *scramble_after_main(void *name) {
  pthread_setname_np(pthread_self(), name);
  usleep(600000);
  return scramble(NULL);
}

static void leave_to_a_thread(char *name) {
  pthread_t thread;
  pthread_create(&thread, NULL, scramble_after_main, name);
  pthread_exit(NULL);
}

static void *open_and_launch(void *unused) {
  const Workload own = workload_open(program);
  for (int i = 0; i < 100; i++) workload_launch(&own, own.increment);
  ZE(zeCommandListHostSynchronize(own.list, UINT64_MAX));
  return unused;
}

static void race_to_start(void) {
  pthread_t threads[4];
  for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, open_and_launch, NULL);
  for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
}

static void transfer(void) {
  static char bytes[4096];
  ZE(zeCommandListAppendMemoryCopy(work.list, work.words, bytes, sizeof bytes, NULL, 0, NULL));
  ZE(zeCommandListAppendBarrier(work.list, NULL, 0, NULL));
  ZE(zeCommandListAppendMemoryFill(work.list, work.words, bytes, 1, 512, NULL, 0, NULL));
  finish();
}

static void record(void) {
  const ze_command_list_desc_t plain = {.stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC};
  ZE(zeCommandListCreate(work.context, work.device, &plain, &recorded));
  workload_launch(&(Workload){.list = recorded}, work.scramble);
  ZE(zeCommandListClose(recorded));
}

static void replay(void) {
  const ze_command_queue_desc_t plain = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC};
  ze_command_queue_handle_t queue;
  ZE(zeCommandQueueCreate(work.context, work.device, &plain, &queue));
  ZE(zeCommandQueueExecuteCommandLists(queue, 1, &recorded, NULL));
  ZE(zeCommandQueueSynchronize(queue, UINT64_MAX));
}

/* Level Zero cannot time these. */
static void launch_several_at_once(void) {
  uint32_t *numbers;
  const ze_host_mem_alloc_desc_t host = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
  ZE(zeMemAllocHost(work.context, &host, 4 * sizeof *numbers, 8, (void **)&numbers));
  for (int i = 0; i < 4; i++) numbers[i] = 1;
  ZE(zeCommandListAppendLaunchMultipleKernelsIndirect(
      work.list, 1, &work.increment, numbers, (ze_group_count_t *)(numbers + 1), NULL, 0, NULL));
  finish();
}

/* The child takes the remaining steps, and then so does the parent. */
static void fork_worker(void) {
  const pid_t worker = fork();
  int status = 0;
  require(worker == 0 || (waitpid(worker, &status, 0) == worker && status == 0), "the worker");
}

/* As a daemon does. The numbers then lead to a file of its own. */
static void reuse_descriptors(const char *name) {
  const int own = fileno(fopen(name, "w"));
  for (int number = 3; number < 600; number++) dup2(own, number);
}

static void print_maps(void) {
  FILE *maps = fopen("/proc/self/maps", "r");
  for (int next; (next = getc(maps)) != EOF;) putchar(next);
}

static void print_tiles(void) {
  uint32_t tiles = 0;
  ZE(zeDeviceGetSubDevices(work.device, &tiles, NULL));
  printf("%u tiles\n", tiles);
}

static void await_input(void) {
  puts("waiting");
  getchar();
}

static void leave(int signal) { _exit(signal); }

#define STEP(name) if (strcmp(step, name) == 0)

int main(int argc, char **argv) {
  program = argv[0];
  setvbuf(stdout, NULL, _IOLBF, 0);
  for (char **next = argv + 1; next < argv + argc;) {
    const char *step = *next++;
    STEP("open") work = workload_open(program);
    else STEP("init") printf("%#x\n", zeInit(0));
    else STEP("close") workload_close(&work);
    else STEP("increment") launch(work.increment, atoi(*next++));
    else STEP("scramble") launch(work.scramble, atoi(*next++));
    else STEP("unawaited") workload_launch(&work, work.increment);
    else STEP("scramble-at-exit") atexit(scramble_on_a_thread);
    else STEP("transfer") transfer();
    else STEP("record") record();
    else STEP("replay") replay();
    else STEP("several") launch_several_at_once();
    else STEP("threads") race_to_start();
    else STEP("tiles") print_tiles();
    else STEP("maps") print_maps();
    else STEP("await") await_input();
    else STEP("sleep-ms") usleep(1000 * atoi(*next++));
    else STEP("putenv") putenv(*next++);
    else STEP("dlopen") require(dlopen(*next++, RTLD_NOW) != NULL, "dlopen");
    else STEP("clearenv") clearenv();
    else STEP("chdir") require(chdir(*next++) == 0, "chdir");
    else STEP("reuse-descriptors") reuse_descriptors(*next++);
    else STEP("fork") fork_worker();
    else STEP("exec") next[-1] = argv[0], execv(program, next - 1), abort();
    else STEP("failed-exec") execl("/", "/", NULL);
    else STEP("exit") exit(atoi(*next));
    else STEP("_exit") _exit(0);
    else STEP("quick_exit") quick_exit(0);
    else STEP("pthread_exit") leave_to_a_thread(*next);
    else STEP("exit-on-term") signal(SIGTERM, leave);
    else STEP("abort") abort();
    else STEP("raise") raise(atoi(*next++));
#ifdef OWN_CLIENT
    else STEP("profile") trace_start(views);
    else STEP("count") trace_stop(views), printf("took %d\n", (int)count_of(views[0]));
#endif
    else require(0, step);
  }
}
