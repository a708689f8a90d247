/* A library that starts Level Zero again and again, and runs kernels, while it is being loaded. */

#define _GNU_SOURCE
#include "../../../../../samples/workload.h"

#include <errno.h>
#include <unistd.h>

__attribute__((constructor)) static void work_while_loading(void) {
  for (int round = 0; round < 5; round++) {
    const Workload work = workload_open(program_invocation_name);
    for (int i = 0; i < 30; i++) {
      workload_launch(&work, work.increment);
      usleep(12000);
    }
    ZE(zeCommandListHostSynchronize(work.list, UINT64_MAX));
  }
}
