/* A program that pauses and resumes its profiler. Its arguments are the steps that it takes. */

#define _GNU_SOURCE
#include "../../../../../samples/workload.h"

#include <dlfcn.h>
#include <ittnotify.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static Workload work;
static void *blocks[4];

static void launch(ze_kernel_handle_t kernel, int times) {
  for (int i = 0; i < times; i++) workload_launch(&work, kernel);
  ZE(zeCommandListHostSynchronize(work.list, UINT64_MAX));
}

static __itt_domain *domain(void) { return __itt_domain_create("test"); }

/* Prints how many instructions of a launch lie in the profiler's two libraries. The processor traps
   after each instruction while a flag is set. */
static long foreign_instructions;

static void count_instruction(int signal, siginfo_t *info, void *context) {
  Dl_info found;
  (void)signal, (void)context;
  foreign_instructions += dladdr(info->si_addr, &found) && strstr(found.dli_fname, "libpti_");
}

static void __attribute__((noinline)) toggle_traps(void) {
  __asm__ volatile("pushfq; xorq $0x100, (%%rsp); popfq" ::: "cc", "memory");
}

static void count_launch(void) {
  sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = count_instruction, .sa_flags = SA_SIGINFO}, NULL);
  workload_launch(&work, work.scramble);
  foreign_instructions = 0;
  toggle_traps();
  workload_launch(&work, work.scramble);
  toggle_traps();
  launch(work.scramble, 0);
  puts(foreign_instructions ? "hooked" : "bare");
}

static void await_input(const char *label) {
  puts(label);
  getchar();
}

static void seek_npu(void) {
  uint32_t count = 0;
  ze_init_driver_type_desc_t npu = {.stype = ZE_STRUCTURE_TYPE_INIT_DRIVER_TYPE_DESC,
                                    .flags = ZE_INIT_DRIVER_TYPE_FLAG_NPU};
  zeInitDrivers(&count, NULL, &npu);
}

#define STEP(name) if (strcmp(step, name) == 0)

int main(int argc, char **argv) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  for (char **next = argv + 1; next < argv + argc;) {
    const char *step = *next++;
    STEP("open") work = workload_open(argv[0]);
    else STEP("init") zeInit(atoi(*next++));
    else STEP("seek-npu") seek_npu();
    else STEP("dlopen") require(dlopen(*next++, RTLD_NOW) != NULL, "dlopen");
    /* By convention, the first kind is to be recorded and the second is not. */
    else STEP("yes") launch(work.increment, atoi(*next++));
    else STEP("no") launch(work.scramble, 1);
    else STEP("unawaited") workload_launch(&work, work.increment);
    else STEP("allocate") ZE(zeMemAllocHost(work.context, &(ze_host_mem_alloc_desc_t){.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC}, 1000, 8, &blocks[atoi(*next++)]));
    else STEP("free") ZE(zeMemFree(work.context, blocks[atoi(*next++)]));
    else STEP("count") count_launch();
    else STEP("await") await_input(*next++);
    else STEP("pause") __itt_pause();
    else STEP("resume") __itt_resume();
    else STEP("detach") __itt_detach();
    else STEP("begin") {
      __itt_string_handle *name = __itt_string_handle_create(*next);
      __itt_domain *ours = domain();
      __itt_task_begin(ours, __itt_null, __itt_null, name);
      next++;
    } else STEP("end") {
      __itt_domain *ours = domain();
      __itt_task_end(ours);
    } else STEP("setenv") setenv("PTI_ENABLE_COLLECTION", *next++, 1);
    else STEP("set-if-unset") setenv("PTI_ENABLE_COLLECTION", *next++, 0);
    else STEP("unsetenv") unsetenv("PTI_ENABLE_COLLECTION");
    else STEP("putenv") putenv(*next++);
    else require(0, step);
  }
}
