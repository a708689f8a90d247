/* Prints hardware counters for each kernel: those named as arguments, or else a few common ones.
 * One event-based group must have them all; `metrics_perf --list-metrics` shows the groups. */

#include <inttypes.h>
#include <pti/pti_metrics_scope.h>

#include "../counters.h"
#include "../workload.h"

enum { REPEATS = 2 };

static void print_records(pti_scope_collection_handle_t scope, size_t buffer_index) {
  pti_metrics_scope_record_metadata_t columns = {._struct_size = sizeof columns};
  pti_metrics_scope_collection_buffer_properties_t about = {._struct_size = sizeof about};
  void *buffer;
  size_t size, count;
  CHECK(ptiMetricsScopeGetMetricsMetadata(scope, &columns));
  CHECK(ptiMetricsScopeGetCollectionBuffer(scope, buffer_index, &buffer, &size));
  CHECK(ptiMetricsScopeGetCollectionBufferProperties(scope, buffer, &about));
  pti_metrics_group_properties_t *groups = list_groups(about._device_handle);
  printf("Group: %s (%s)\n", about._metric_group_name,
         find_group(groups, about._metric_group_name, PTI_METRIC_GROUP_TYPE_EVENT_BASED)->_description);
  free_groups(groups);

  CHECK(ptiMetricsScopeQueryMetricsBufferSize(scope, buffer, &size, &count));
  pti_metrics_scope_record_t *records = malloc(size);
  CHECK(ptiMetricsScopeCalculateMetrics(scope, buffer, records, size, &count));
  for (const pti_metrics_scope_record_t *record = records; record < records + count; record++) {
    printf("Kernel: %s, Id: %" PRIu64 "\n", record->_kernel_name, record->_kernel_id);
    if (!record->_metrics_values) fail("The driver gave no values for", record->_kernel_name);
    for (size_t i = 0; i < columns._metrics_count; i++) {
      printf("  %s: %.12g %s\n", columns._metric_names[i],
             as_number(record->_metrics_values[i], columns._value_types[i]), columns._metric_units[i]);
    }
  }
  free(records);
}

int main(int argc, const char **argv) {
  const char *common[] = {"GpuTime", "XVE_ACTIVE", "XVE_STALL", "GPGPU_THREADGROUP_COUNT"};
  const char **names = argc > 1 ? argv + 1 : common;
  const size_t name_count = argc > 1 ? (size_t)argc - 1 : sizeof common / sizeof *common;

  watch_kernels();
  Workload work = workload_open(argv[0]);
  pti_device_handle_t device = work.device;
  pti_scope_collection_handle_t scope;
  size_t buffer_size, buffer_count;
  CHECK(ptiMetricsScopeEnable(&scope));
  CHECK(ptiMetricsScopeConfigure(scope, PTI_METRICS_SCOPE_AUTO_KERNEL, &device, 1, names, name_count));
  CHECK(ptiMetricsScopeQueryCollectionBufferSize(scope, 100, &buffer_size));
  CHECK(ptiMetricsScopeSetCollectionBufferSize(scope, buffer_size));

  CHECK(ptiMetricsScopeStartCollection(scope));
  for (int i = 0; i < REPEATS; i++) workload_run(&work);
  CHECK(ptiMetricsScopeStopCollection(scope));

  CHECK(ptiMetricsScopeGetCollectionBuffersCount(scope, &buffer_count));
  for (size_t i = 0; i < buffer_count; i++) print_records(scope, i);
  CHECK(ptiMetricsScopeDisable(scope));
  unwatch_kernels();
  workload_close(&work);
  puts("Results are correct");
}
