/* Follows three memory operations through the Callback API: each is seen when it is appended, in
 * both phases, and again when it has finished. */

#include <inttypes.h>
#include <level_zero/ze_api.h>
#include <pti/pti_callback.h>
#include <stdio.h>
#include <stdlib.h>

enum { BYTES = 4096, OPERATIONS = 3, PATTERN = 42, BUFFER_BYTES = 64 * 1024 };

/* Both APIs return 0 for success. */
#define CHECK(call) require((call) == 0, #call)

static void require(int holds, const char *what) {
  if (!holds) {
    fprintf(stderr, "Failed: %s\n", what);
    exit(EXIT_FAILURE);
  }
}

typedef struct {
  uint32_t correlation_ids[OPERATIONS];
  int appended, completed;
} Seen;

static Seen seen;
static int matched_records;

static void on_operation(pti_callback_domain domain, pti_api_group_id group, uint32_t api_id,
                         pti_backend_ctx_t context, void *cb_data, void *user_data, void **slot) {
  (void)group, (void)api_id, (void)context;
  const pti_callback_gpu_op_data *data = cb_data;
  Seen *so_far = user_data;
  if (domain == PTI_CB_DOMAIN_DRIVER_GPU_OPERATION_COMPLETED) {
    for (uint32_t i = 0; i < data->_operation_count; ++i, ++so_far->completed) {
      printf("Completed: %s\n", data->_operation_details[i]._name);
    }
  } else if (data->_phase == PTI_CB_PHASE_API_ENTER) {
    /* The slot carries a value of ours from enter to exit. */
    *slot = (void *)(uintptr_t)ptiViewGetTimestamp();
  } else {
    printf("Appended: %s, in %" PRIu64 " ns\n", data->_operation_details[0]._name,
           ptiViewGetTimestamp() - (uintptr_t)*slot);
    require(so_far->appended < OPERATIONS, "no more appends than were made");
    so_far->correlation_ids[so_far->appended++] = data->_correlation_id;
  }
}

static void provide_buffer(unsigned char **buffer, size_t *size) {
  *buffer = malloc(BUFFER_BYTES);
  *size = *buffer ? BUFFER_BYTES : 0;
}

/* A record has the correlation id that its append's callbacks were given. */
static void match_records(unsigned char *buffer, size_t size, size_t used) {
  (void)size;
  pti_view_record_base *record = NULL;
  while (ptiViewGetNextRecord(buffer, used, &record) == PTI_SUCCESS) {
    uint32_t id = record->_view_kind == PTI_VIEW_DEVICE_GPU_MEM_FILL
                      ? ((pti_view_record_memory_fill *)record)->_correlation_id
                      : ((pti_view_record_memory_copy *)record)->_correlation_id;
    for (int i = 0; i < OPERATIONS; ++i) matched_records += seen.correlation_ids[i] == id;
  }
  free(buffer);
}

/* The program being watched: fills device memory, copies it there, and reads it back. */
static void fill_and_copy(unsigned char *result) {
  ze_driver_handle_t driver;
  ze_device_handle_t device;
  uint32_t count = 1;
  CHECK(zeInit(ZE_INIT_FLAG_GPU_ONLY));
  CHECK(zeDriverGet(&count, &driver));
  CHECK(zeDeviceGet(driver, &count, &device));

  ze_context_desc_t context_description = {.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  ze_device_mem_alloc_desc_t memory_description = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
  ze_command_queue_desc_t list_description = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                              .flags = ZE_COMMAND_QUEUE_FLAG_IN_ORDER};
  ze_context_handle_t context;
  ze_command_list_handle_t list;
  void *first, *second;
  CHECK(zeContextCreate(driver, &context_description, &context));
  CHECK(zeCommandListCreateImmediate(context, device, &list_description, &list));
  CHECK(zeMemAllocDevice(context, &memory_description, BYTES, 64, device, &first));
  CHECK(zeMemAllocDevice(context, &memory_description, BYTES, 64, device, &second));

  const unsigned char pattern = PATTERN;
  CHECK(zeCommandListAppendMemoryFill(list, first, &pattern, 1, BYTES, NULL, 0, NULL));
  CHECK(zeCommandListAppendMemoryCopy(list, second, first, BYTES, NULL, 0, NULL));
  CHECK(zeCommandListAppendMemoryCopy(list, result, second, BYTES, NULL, 0, NULL));
  CHECK(zeCommandListHostSynchronize(list, UINT64_MAX));

  CHECK(zeCommandListDestroy(list));
  CHECK(zeMemFree(context, first));
  CHECK(zeMemFree(context, second));
  CHECK(zeContextDestroy(context));
}

int main(void) {
  static unsigned char result[BYTES];
  pti_callback_subscriber_handle subscriber;
  CHECK(ptiViewSetCallbacks(provide_buffer, match_records));
  CHECK(ptiViewEnable(PTI_VIEW_DEVICE_GPU_MEM_FILL));
  CHECK(ptiViewEnable(PTI_VIEW_DEVICE_GPU_MEM_COPY));
  CHECK(ptiCallbackSubscribe(&subscriber, on_operation, &seen));
  CHECK(ptiCallbackEnableDomain(subscriber, PTI_CB_DOMAIN_DRIVER_GPU_OPERATION_APPENDED, 1, 1));
  CHECK(ptiCallbackEnableDomain(subscriber, PTI_CB_DOMAIN_DRIVER_GPU_OPERATION_COMPLETED, 1, 1));

  fill_and_copy(result);

  CHECK(ptiCallbackUnsubscribe(subscriber));
  CHECK(ptiViewDisable(PTI_VIEW_DEVICE_GPU_MEM_FILL));
  CHECK(ptiViewDisable(PTI_VIEW_DEVICE_GPU_MEM_COPY));
  CHECK(ptiFlushAllViews());

  for (int i = 0; i < BYTES; ++i) require(result[i] == PATTERN, "the pattern came back");
  require(seen.appended == OPERATIONS && seen.completed == OPERATIONS, "each operation was seen");
  require(matched_records == OPERATIONS, "each operation has its record");
  puts("Results are correct");
  return EXIT_SUCCESS;
}
