/* A small profiler for the samples, in C that also compiles as C++. It keeps the records from
 * trace_start to trace_stop, prints them, and lets a sample ask about them. */

#ifndef TRACE_H
#define TRACE_H

#include <inttypes.h>
#include <pti/pti_view.h>
#include <stdio.h>
#include <stdlib.h>

/* Ends the program if something is not so. */
#define EXPECT(condition) expect((condition), #condition)
#define CHECK(call) EXPECT((call) == PTI_SUCCESS)

static inline void expect(int holds, const char *condition) {
  if (holds) return;
  fprintf(stderr, "Expected %s\n", condition);
  exit(EXIT_FAILURE);
}

/* base._view_kind says which member is valid. */
typedef union {
  pti_view_record_base base;
  pti_view_record_kernel kernel;
  pti_view_record_memory_copy copy;
  pti_view_record_memory_fill fill;
  pti_view_record_api call;
  pti_view_record_external_correlation external;
  pti_view_record_overhead overhead;
  pti_view_record_comms communication;
} Record;

enum { BUFFER_BYTES = 1 << 20, MOST_RECORDS = 1 << 16 };

static const Record *records[MOST_RECORDS];
static size_t record_count;

#define FOR_EACH_RECORD(record, kind)                                                   \
  for (const Record **at = records, *record; at < records + record_count; at++) \
    if (record = *at, record->base._view_kind == (kind))

static inline void provide_buffer(unsigned char **buffer, size_t *size) {
  *buffer = (unsigned char *)malloc(BUFFER_BYTES);
  *size = *buffer ? BUFFER_BYTES : 0;
}

/* The records stay where they are, so the buffer is not freed. */
static inline void keep_buffer(unsigned char *buffer, size_t size, size_t used) {
  (void)size;
  pti_view_record_base *record = NULL;
  while (ptiViewGetNextRecord(buffer, used, &record) == PTI_SUCCESS) {
    EXPECT(record_count < MOST_RECORDS);
    records[record_count++] = (const Record *)record;
  }
}

static inline size_t count_of(pti_view_kind kind) {
  size_t count = 0;
  FOR_EACH_RECORD(record, kind) count++;
  return count;
}

static inline const char *name_of(const pti_view_record_api *call) {
  const char *name = "none";
  if (call) CHECK(ptiViewGetApiIdName(call->_api_group, call->_api_id, &name));
  return name;
}

/* The runtime or driver call behind an operation: their records share a correlation id. */
static inline const pti_view_record_api *call_behind(pti_view_kind kind, uint32_t correlation) {
  FOR_EACH_RECORD(record, kind) {
    if (record->call._correlation_id == correlation) return &record->call;
  }
  return NULL;
}

/* The id that the program had pushed during that call, or 0. */
static inline uint64_t external_id(uint32_t correlation) {
  FOR_EACH_RECORD(record, PTI_VIEW_EXTERNAL_CORRELATION) {
    if (record->external._correlation_id == correlation) return record->external._external_id;
  }
  return 0;
}

static inline void print_origin(uint64_t queue, uint32_t correlation) {
  const pti_view_record_api *call = call_behind(PTI_VIEW_RUNTIME_API, correlation);
  if (queue != PTI_INVALID_QUEUE_ID) printf(", Queue: %" PRIu64, queue);
  if (call) printf(", Call: %s", name_of(call));
  if (external_id(correlation)) printf(", External id: %" PRIu64, external_id(correlation));
}

static inline void print_duration(uint64_t start, uint64_t end) {
  EXPECT(0 < start && start <= end);
  printf(", Duration: %" PRIu64 " ns\n", end - start);
}

static inline void print_record(const Record *r) {
  switch (r->base._view_kind) {
    case PTI_VIEW_DEVICE_GPU_KERNEL:
      printf("Kernel: %s", r->kernel._name);
      if (r->kernel._source_line_number)
        printf(", Source: %s:%" PRIu64, r->kernel._source_file_name, r->kernel._source_line_number);
      print_origin(r->kernel._sycl_queue_id, r->kernel._correlation_id);
      print_duration(r->kernel._start_timestamp, r->kernel._end_timestamp);
      break;
    case PTI_VIEW_DEVICE_GPU_MEM_COPY:
      printf("Memory Copy: %s, Size: %" PRIu64 " bytes",
             ptiViewMemcpyTypeToString(r->copy._memcpy_type), r->copy._bytes);
      print_origin(r->copy._sycl_queue_id, r->copy._correlation_id);
      print_duration(r->copy._start_timestamp, r->copy._end_timestamp);
      break;
    case PTI_VIEW_DEVICE_GPU_MEM_FILL:
      printf("Memory Fill: %" PRIu64 " bytes", r->fill._bytes);
      print_origin(r->fill._sycl_queue_id, r->fill._correlation_id);
      print_duration(r->fill._start_timestamp, r->fill._end_timestamp);
      break;
    case PTI_VIEW_RUNTIME_API:
    case PTI_VIEW_DRIVER_API:
      printf("%s Call: %s", r->base._view_kind == PTI_VIEW_DRIVER_API ? "Driver" : "Runtime",
             name_of(&r->call));
      print_duration(r->call._start_timestamp, r->call._end_timestamp);
      break;
    case PTI_VIEW_COMMUNICATION:
      printf("Communication: %s, Sent: %" PRIu64 ", Received: %" PRIu64 ", Communicator: %" PRIu64,
             r->communication._name, r->communication._send_size, r->communication._recv_size,
             r->communication._communicator_id);
      print_duration(r->communication._start_timestamp, r->communication._end_timestamp);
      break;
    default:
      break;
  }
}

/* The list ends with PTI_VIEW_INVALID. Of the calls, only those that start GPU work are kept. */
static inline void trace_start(const pti_view_kind *views) {
  CHECK(ptiViewSetCallbacks(provide_buffer, keep_buffer));
  for (; *views != PTI_VIEW_INVALID; views++) CHECK(ptiViewEnable(*views));
  CHECK(ptiViewEnableRuntimeApiClass(1, PTI_API_CLASS_GPU_OPERATION_CORE, PTI_API_GROUP_ALL));
  CHECK(ptiViewEnableDriverApiClass(1, PTI_API_CLASS_GPU_OPERATION_CORE, PTI_API_GROUP_ALL));
}

static inline void trace_stop(const pti_view_kind *views) {
  for (; *views != PTI_VIEW_INVALID; views++) CHECK(ptiViewDisable(*views));
  CHECK(ptiFlushAllViews());
  for (size_t i = 0; i < record_count; i++) print_record(records[i]);
}

#endif
