/* One measurement of what hardware counters cost: `PROGRAM cpu`, or `PROGRAM hour|kernels kept|read`.
 * It prints the result as the cell of a table, and fails if anything is missing without a word. */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <inttypes.h>
#include <pti/ptix_metrics.h>
#include <sys/resource.h>
#include <threads.h>
#include <time.h>

#include "../../../samples/counters.h"
#include "../../../samples/workload.h"

enum { CPU_SECONDS = 5, HOUR_SECONDS = 3600, STEP_SECONDS = 10, KERNELS = 1000000, BATCH = 1000 };

static double seconds(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static double peak_mib(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return (double)usage.ru_maxrss / 1024;
}

static void print_memory(double before, uint64_t got, uint64_t lost, uint64_t made, pti_result stop) {
  require(got + lost >= made, "each sample or kernel is delivered or counted as lost");
  require((lost > 0) == (stop != PTI_SUCCESS), "the stop reports a loss");
  printf("%.0f MiB; %" PRIu64 " delivered, %" PRIu64 " dropped", peak_mib() - before, got, lost);
  if (lost > 0) printf(" with `%s`", ptiResultTypeToString(stop));
}

static void idle_sampling(pti_device_handle_t device, const pti_metrics_group_properties_t *group) {
  start_sampling(device, group);
  const double cpu = seconds(CLOCK_PROCESS_CPUTIME_ID), wall = seconds(CLOCK_MONOTONIC);
  thrd_sleep(&(struct timespec){.tv_sec = CPU_SECONDS}, NULL);
  CHECK(ptiMetricsStopCollection(device));
  const double share = (seconds(CLOCK_PROCESS_CPUTIME_ID) - cpu) / (seconds(CLOCK_MONOTONIC) - wall);
  uint32_t values = 0;
  CHECK(ptiMetricsGetCalculatedData(device, group->_handle, NULL, &values));
  require(values / group->_metric_count >= CPU_SECONDS * 990, "a sample each millisecond");
  printf("%.2f%% of a core", 100 * share);
}

static uint64_t take_rows(pti_device_handle_t device, const pti_metrics_group_properties_t *group) {
  ptix_metrics_row rows[BATCH];
  pti_value_t *values = NEW(pti_value_t, BATCH * group->_metric_count);
  uint64_t taken = 0;
  for (uint32_t count = BATCH; count == BATCH; taken += count) {
    CHECK(ptixMetricsRead(device, group->_handle, rows, values, &count));
  }
  free(values);
  return taken;
}

static void hour(pti_device_handle_t device, const pti_metrics_group_properties_t *group, int reads) {
  bool (*sample_ahead)(uint64_t) =
      dlsym(dlopen(getenv("ZE_ENABLE_ALT_DRIVERS"), RTLD_NOW), "softDeviceSampleAhead");
  const double before = peak_mib();
  uint64_t rows = 0;
  start_sampling(device, group);
  for (int second = 0; second < HOUR_SECONDS; second += STEP_SECONDS) {
    require(sample_ahead(STEP_SECONDS * UINT64_C(1000000000)), "the library keeps reading");
    if (reads) rows += take_rows(device, group);
  }
  const pti_result stop = ptiMetricsStopCollection(device);
  rows += take_rows(device, group);
  ptix_metrics_status status = {._struct_size = sizeof status};
  CHECK(ptixMetricsGetStatus(device, group->_handle, &status));
  print_memory(before, rows, status._lost_to_memory_limit, HOUR_SECONDS * 1000, stop);
}

static uint64_t take_records(pti_scope_collection_handle_t scope) {
  static uint64_t buffer[16 * BATCH];
  uint64_t taken = 0;
  for (size_t count = 1; count > 0; taken += count) {
    CHECK(ptixMetricsScopeRead(scope, buffer, sizeof buffer, &count));
  }
  return taken;
}

static void kernels(const Workload *work, int reads) {
  const char *names[] = {"GpuTime", "XVE_ACTIVE", "XVE_STALL", "GPGPU_THREADGROUP_COUNT"};
  pti_scope_collection_handle_t scope;
  watch_kernels();
  CHECK(ptiMetricsScopeEnable(&scope));
  CHECK(ptiMetricsScopeConfigure(scope, PTI_METRICS_SCOPE_AUTO_KERNEL, NULL, 0, names, 4));
  CHECK(ptiMetricsScopeSetCollectionBufferSize(scope, 1 << 20));
  const double before = peak_mib();
  uint64_t records = 0;
  CHECK(ptiMetricsScopeStartCollection(scope));
  for (int launched = 0; launched < KERNELS; launched += BATCH) {
    for (int i = 0; i < BATCH; i++) workload_launch(work, work->increment);
    ZE(zeCommandListHostSynchronize(work->list, UINT64_MAX));
    if (reads) records += take_records(scope);
  }
  const pti_result stop = ptiMetricsScopeStopCollection(scope);
  records += take_records(scope);
  ptix_metrics_scope_status status = {._struct_size = sizeof status};
  CHECK(ptixMetricsScopeGetStatus(scope, &status));
  print_memory(before, records, status._lost_to_memory_limit, KERNELS, stop);
}

int main(int argc, char **argv) {
  require(argc > 1, "an argument names the measurement");
  const int reads = argc > 2 && strcmp(argv[2], "read") == 0;
  CHECK(ptiMetricsEnable(NULL));
  const Workload work = workload_open(argv[0]);
  const pti_metrics_group_properties_t *group =
      find_group(list_groups(work.device), "ComputeBasic", PTI_METRIC_GROUP_TYPE_TIME_BASED);
  if (strcmp(argv[1], "cpu") == 0) {
    idle_sampling(work.device, group);
  } else if (strcmp(argv[1], "hour") == 0) {
    hour(work.device, group, reads);
  } else {
    kernels(&work, reads);
  }
}
