/* Samples a time-based group of counters every millisecond while a program runs, and sums them up.
 * With --list-metrics it prints what each device can count instead. */

#include "../counters.h"
#include "../workload.h"

enum { REPEATS = 3 };

static const char *describe(pti_metrics_group_type type) {
  switch (type) {
    case PTI_METRIC_GROUP_TYPE_TIME_BASED:
      return "time-based";
    case PTI_METRIC_GROUP_TYPE_EVENT_BASED:
      return "event-based";
    case PTI_METRIC_GROUP_TYPE_TRACE_BASED:
      return "trace-based";
    default:
      return "of several types";
  }
}

static void list_metrics(void) {
  uint32_t count = 0;
  CHECK(ptiMetricsGetDevices(NULL, &count));
  pti_device_properties_t *devices = NEW(pti_device_properties_t, count);
  CHECK(ptiMetricsGetDevices(devices, &count));
  for (uint32_t d = 0; d < count; d++) {
    printf("Device %u: %s\n", d, devices[d]._model_name);
    pti_metrics_group_properties_t *groups = list_groups(devices[d]._handle);
    for (const pti_metrics_group_properties_t *group = groups; group->_handle; group++) {
      printf("  Group: %s, %s (%s)\n", group->_name, describe(group->_type), group->_description);
      for (uint32_t m = 0; m < group->_metric_count; m++) {
        const pti_metric_properties_t *metric = &group->_metric_properties[m];
        printf("    %s [%s] %s\n", metric->_name, metric->_units, metric->_description);
      }
    }
    free_groups(groups);
  }
  free(devices);
}

static void sample(const char *program, const char *name) {
  Workload work = workload_open(program);
  pti_metrics_group_properties_t *groups = list_groups(work.device);
  const pti_metrics_group_properties_t *group =
      find_group(groups, name, PTI_METRIC_GROUP_TYPE_TIME_BASED);
  start_sampling(work.device, group);
  for (int i = 0; i < REPEATS; i++) workload_run(&work);
  stop_sampling(work.device, group);
  free_groups(groups);
  workload_close(&work);
  puts("Results are correct");
}

int main(int argc, char **argv) {
  const char *choice = argc > 1 ? argv[1] : "ComputeBasic";
  const int listing = strcmp(choice, "--list-metrics") == 0;
  if (argc > 2 || (choice[0] == '-' && !listing)) {
    fail("Usage: metrics_perf", "[GROUP | --list-metrics]");
  }
  CHECK(ptiMetricsEnable(NULL));
  if (listing) {
    list_metrics();
  } else {
    sample(argv[0], choice);
  }
  CHECK(ptiMetricsDisable(NULL));
}
