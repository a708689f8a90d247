/* A DLL that uses the GPU under the loader's lock: as it is loaded, and as the process ends. */

#include "../../../../samples/workload.h"

#include <windows.h>

BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, void *reserved) {
  (void)self, (void)reserved;
  static Workload work;
  if (reason == DLL_PROCESS_ATTACH) work = workload_open(getenv("WORKLOAD"));
  if (reason == DLL_PROCESS_ATTACH || (reason == DLL_PROCESS_DETACH && getenv("WORKS_AT_DETACH"))) {
    workload_launch(&work, work.scramble);
    ZE(zeCommandListHostSynchronize(work.list, UINT64_MAX));
    puts("launched");
    fflush(stdout);
  }
  if (reason == DLL_PROCESS_ATTACH && getenv("EXITS_AT_ATTACH")) ExitProcess(8);
  return TRUE;
}
