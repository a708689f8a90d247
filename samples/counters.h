/* What the samples on hardware counters share, in C that also compiles as C++. */

#ifndef COUNTERS_H
#define COUNTERS_H

#include <pti/pti_metrics.h>
#include <pti/pti_view.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <windows.h>
static inline void sleep_a_millisecond(void) { Sleep(1); }
#else
#include <threads.h>
static inline void sleep_a_millisecond(void) {
  const struct timespec pause = {0, 1000 * 1000};
  thrd_sleep(&pause, NULL);
}
#endif

#define CHECK(call) check_result((call), #call)
#define NEW(type, count) ((type *)calloc((count) + 1, sizeof(type)))

enum { INTERVAL_NS = 1000 * 1000 };

static inline void fail(const char *problem, const char *subject) {
  fprintf(stderr, "%s %s\n", problem, subject);
  exit(EXIT_FAILURE);
}

static inline void check_result(pti_result result, const char *call) {
  if (result == PTI_SUCCESS) return;
  fprintf(stderr, "%s failed with %s\n", call, ptiResultTypeToString(result));
  fail("For what a machine needs, see", "docs/metrics.md");
}

static inline void lend_buffer(unsigned char **buffer, size_t *size) {
  *size = 1 << 20;
  *buffer = (unsigned char *)malloc(*size);
}

static inline void discard_buffer(unsigned char *buffer, size_t size, size_t used) {
  (void)size, (void)used;
  free(buffer);
}

/* Per-kernel metrics and PC sampling need a view of the GPU, but not its records. */
static inline void watch_kernels(void) {
  CHECK(ptiViewSetCallbacks(lend_buffer, discard_buffer));
  CHECK(ptiViewEnable(PTI_VIEW_DEVICE_GPU_KERNEL));
}

static inline void unwatch_kernels(void) {
  CHECK(ptiViewDisable(PTI_VIEW_DEVICE_GPU_KERNEL));
  CHECK(ptiFlushAllViews());
}

static inline double as_number(pti_value_t value, pti_metric_value_type type) {
  switch (type) {
    case PTI_METRIC_VALUE_TYPE_UINT64:
      return (double)value.ui64;
    case PTI_METRIC_VALUE_TYPE_FLOAT32:
      return value.fp32;
    case PTI_METRIC_VALUE_TYPE_FLOAT64:
      return value.fp64;
    case PTI_METRIC_VALUE_TYPE_BOOL8:
      return value.b8;
    default:
      return value.ui32;
  }
}

/* A device's groups, each with its metrics. The list ends with a null handle. */
static inline pti_metrics_group_properties_t *list_groups(pti_device_handle_t device) {
  uint32_t count = 0;
  CHECK(ptiMetricsGetMetricGroups(device, NULL, &count));
  pti_metrics_group_properties_t *groups = NEW(pti_metrics_group_properties_t, count);
  CHECK(ptiMetricsGetMetricGroups(device, groups, &count));
  for (pti_metrics_group_properties_t *group = groups; group->_handle; group++) {
    group->_metric_properties = NEW(pti_metric_properties_t, group->_metric_count);
    CHECK(ptiMetricsGetMetricsProperties(group->_handle, group->_metric_properties));
  }
  return groups;
}

static inline void free_groups(pti_metrics_group_properties_t *groups) {
  for (size_t i = 0; groups[i]._handle; i++) free(groups[i]._metric_properties);
  free(groups);
}

/* Names repeat, so the type is part of the search. */
static inline const pti_metrics_group_properties_t *find_group(
    const pti_metrics_group_properties_t *group, const char *name, pti_metrics_group_type type) {
  while (group->_handle && (group->_type != type || strcmp(group->_name, name) != 0)) group++;
  if (!group->_handle) fail("The device has no such group:", name);
  return group;
}

static inline void start_sampling(pti_device_handle_t device,
                                  const pti_metrics_group_properties_t *group) {
  pti_metrics_group_collection_params_t wanted = {sizeof wanted, group->_handle, INTERVAL_NS, 0};
  CHECK(ptiMetricsConfigureCollection(device, &wanted, 1));
  CHECK(ptiMetricsStartCollection(device));
}

/* Prints each counter's total if it counts events, and else its mean and its peak. */
static inline void stop_sampling(pti_device_handle_t device,
                                 const pti_metrics_group_properties_t *group) {
  /* The interval in progress is never reported, so let the last of the work's go by. */
  const uint64_t end = ptiViewGetTimestamp() + 2 * INTERVAL_NS;
  while (ptiViewGetTimestamp() < end) sleep_a_millisecond();
  CHECK(ptiMetricsStopCollection(device));

  uint32_t count = 0;
  CHECK(ptiMetricsGetCalculatedData(device, group->_handle, NULL, &count));
  pti_value_t *values = NEW(pti_value_t, count);
  CHECK(ptiMetricsGetCalculatedData(device, group->_handle, values, &count));
  const uint32_t width = group->_metric_count, rows = count / width;
  printf("Group: %s (%s), Samples: %u\n", group->_name, group->_description, rows);

  for (uint32_t column = 0; column < width; column++) {
    const pti_metric_properties_t *metric = &group->_metric_properties[column];
    /* From here on a row describes itself, not the work. */
    if (metric->_metric_type == PTI_METRIC_TYPE_TIMESTAMP) break;
    double total = 0, peak = 0;
    for (uint32_t row = 0; row < rows; row++) {
      const double value = as_number(values[row * width + column], metric->_value_type);
      total += value;
      if (value > peak) peak = value;
    }
    if (metric->_metric_type == PTI_METRIC_TYPE_EVENT && strcmp(metric->_units, "MHz") != 0) {
      printf("  %s: %.0f %s\n", metric->_name, total, metric->_units);
    } else {
      printf("  %s: mean %.1f, peak %.1f %s\n", metric->_name, total / rows, peak, metric->_units);
    }
  }
  free(values);
}

#endif
