/* A profiler that, like PyTorch's, keeps its buffer and reads it later. With OLD it has the
 * layouts of PTI 0.17. With PROGRAM it traces one kernel of its own; otherwise it is a library. */

#include <inttypes.h>
#include <pti/pti_view.h>
#include <stdio.h>

#ifdef OLD
typedef pti_view_record_kernel Kernel;
typedef struct {
  uint32_t _view_kind;
  uint64_t _start_timestamp, _end_timestamp;
  uint32_t _process_id, _thread_id;
  uint64_t _metadata_size, _communicator_id;
  const char *_name;
} Collective;
#else
typedef pti_view_record_kernel_v2 Kernel;
typedef pti_view_record_comms Collective;
#endif

static _Alignas(8) unsigned char memory[4096];
static size_t filled;

static void provide(unsigned char **buffer, size_t *size) {
  *buffer = memory;
  *size = sizeof memory;
}

static void keep(unsigned char *buffer, size_t size, size_t used) {
  (void)buffer, (void)size;
  filled = used;
}

pti_result start(void) {
  pti_result result = ptiViewSetCallbacks(provide, keep);
  if (!result) result = ptiViewEnable(PTI_VIEW_DEVICE_GPU_KERNEL);
  if (!result) result = ptiViewEnable(PTI_VIEW_COMMUNICATION);
  return result;
}

/* Such as "0.17.0 DEVICE; allreduce on 30; Square in 168 bytes". A kernel must come last. */
const char *describe(void) {
  static char text[256];
  char *end = text;
  const pti_version version = ptiVersion();
  end += sprintf(end, "%" PRIu32 ".%" PRIu32 ".%" PRIu32 " %s", version._major, version._minor,
                 version._patch, ptiViewMemoryTypeToString(PTI_VIEW_MEMORY_TYPE_DEVICE));
  pti_view_record_base *record = NULL;
  while (ptiViewGetNextRecord(memory, filled, &record) == PTI_SUCCESS) {
    if (record->_view_kind == PTI_VIEW_COMMUNICATION) {
      const Collective *collective = (const Collective *)record;
      end += sprintf(end, "; %s on %" PRIu64, collective->_name, collective->_communicator_id);
    } else {
      end += sprintf(end, "; %s in %td bytes", ((const Kernel *)record)->_name,
                     memory + filled - (unsigned char *)record);
    }
  }
  return text;
}

#ifdef PROGRAM
#include "../../../samples/workload.h"

int main(int argc, char **argv) {
  require(argc == 1 && start() == PTI_SUCCESS, "the start of tracing");
  const Workload work = workload_open(argv[0]);
  workload_launch(&work, work.increment);
  ZE(zeCommandListHostSynchronize(work.list, UINT64_MAX));
  require(ptiFlushAllViews() == PTI_SUCCESS, "the flush");
  puts(describe());

  char line[FILENAME_MAX];
  FILE *files = fopen("/proc/self/maps", "r");
  while (files && fgets(line, sizeof line, files)) fputs(line, stdout);
}
#endif
