/* Computes x * x + y for 5,000 floats on a Level Zero GPU, and prints what PTI recorded.
 * The kernels are read from <this program>.spv, which spirv-as makes of vec_sqadd.spvasm. */

#include <inttypes.h>
#include <level_zero/ze_api.h>
#include <pti/pti_view.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 5000, BYTES = COUNT * sizeof(float), GROUP_SIZE = 40, BUFFER_BYTES = 64 * 1024 };
_Static_assert(COUNT % GROUP_SIZE == 0, "the kernels do not check their index");

/* Both APIs return 0 for success. */
#define CHECK(call) check((unsigned)(call), #call)

static void check(unsigned result, const char *call) {
  if (result != 0) {
    fprintf(stderr, "%s failed with %u (0x%x)\n", call, result, result);
    exit(EXIT_FAILURE);
  }
}

static void fail(const char *problem, const char *subject) {
  fprintf(stderr, "%s %s\n", problem, subject);
  exit(EXIT_FAILURE);
}

/* The profiler: hands PTI empty buffers and prints the full ones. */

static const char *place(pti_view_memory_type type) {
  switch (type) {
    case PTI_VIEW_MEMORY_TYPE_DEVICE:
      return "Device";
    case PTI_VIEW_MEMORY_TYPE_SHARED:
      return "Shared";
    default:
      return "Host";
  }
}

static void print_record(const pti_view_record_base *record) {
  switch (record->_view_kind) {
    case PTI_VIEW_DEVICE_GPU_KERNEL: {
      const pti_view_record_kernel *kernel = (const void *)record;
      printf("Kernel: %s, Duration: %" PRIu64 " ns\n", kernel->_name,
             kernel->_end_timestamp - kernel->_start_timestamp);
      break;
    }
    case PTI_VIEW_DEVICE_GPU_MEM_COPY: {
      const pti_view_record_memory_copy *copy = (const void *)record;
      printf("Memory Copy: %s->%s, Size: %" PRIu64 " bytes, Duration: %" PRIu64 " ns\n",
             place(copy->_mem_src), place(copy->_mem_dst), copy->_bytes,
             copy->_end_timestamp - copy->_start_timestamp);
      break;
    }
    case PTI_VIEW_DRIVER_API: {
      const pti_view_record_api *call = (const void *)record;
      const char *name = "unknown";
      ptiViewGetApiIdName(call->_api_group, call->_api_id, &name);
      printf("Driver Call: %s, Duration: %" PRIu64 " ns\n", name,
             call->_end_timestamp - call->_start_timestamp);
      break;
    }
    default:
      break;
  }
}

static void provide_buffer(unsigned char **buffer, size_t *size) {
  *buffer = malloc(BUFFER_BYTES);
  *size = *buffer ? BUFFER_BYTES : 0;
}

static void print_buffer(unsigned char *buffer, size_t size, size_t used) {
  (void)size;
  pti_view_record_base *record = NULL;
  while (ptiViewGetNextRecord(buffer, used, &record) == PTI_SUCCESS) print_record(record);
  free(buffer);
}

/* The program being profiled: it knows nothing of PTI. */

typedef struct {
  ze_device_handle_t device;
  ze_context_handle_t context;
} Gpu;

static Gpu open_gpu(void) {
  Gpu gpu = {0};
  ze_driver_handle_t driver = NULL;
  uint32_t count = 1;
  CHECK(zeInit(ZE_INIT_FLAG_GPU_ONLY));
  CHECK(zeDriverGet(&count, &driver));
  if (count > 0) CHECK(zeDeviceGet(driver, &count, &gpu.device));
  if (count == 0) fail("Found no", "GPU");

  ze_device_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
  CHECK(zeDeviceGetProperties(gpu.device, &properties));
  printf("Device: %s\n", properties.name);

  ze_context_desc_t description = {.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  CHECK(zeContextCreate(driver, &description, &gpu.context));
  return gpu;
}

static ze_module_handle_t load_module(Gpu gpu, const char *program) {
  static uint8_t code[16 * 1024];
  char path[FILENAME_MAX];
  snprintf(path, sizeof path, "%s.spv", program);
  FILE *file = fopen(path, "rb");
#ifdef _WIN32
  /* The program's name is as the user typed it. */
  if (!file && snprintf(path, sizeof path, "%s.exe.spv", program) > 0) file = fopen(path, "rb");
#endif
  if (!file) fail("Cannot open", path);
  size_t size = fread(code, 1, sizeof code, file);
  if (!feof(file)) fail("Cannot read all of", path);
  fclose(file);

  ze_module_desc_t description = {.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                                  .format = ZE_MODULE_FORMAT_IL_SPIRV,
                                  .inputSize = size,
                                  .pInputModule = code};
  ze_module_handle_t module;
  CHECK(zeModuleCreate(gpu.context, gpu.device, &description, &module, NULL));
  return module;
}

static ze_kernel_handle_t make_kernel(ze_module_handle_t module, const char *name, uint32_t count,
                                      void *const arguments[]) {
  ze_kernel_desc_t description = {.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = name};
  ze_kernel_handle_t kernel;
  CHECK(zeKernelCreate(module, &description, &kernel));
  CHECK(zeKernelSetGroupSize(kernel, GROUP_SIZE, 1, 1));
  for (uint32_t i = 0; i < count; ++i) {
    CHECK(zeKernelSetArgumentValue(kernel, i, sizeof arguments[i], &arguments[i]));
  }
  return kernel;
}

/* An immediate list that runs its commands in order, on the first engine that can compute. */
static ze_command_list_handle_t make_list(Gpu gpu) {
  enum { MAX_GROUPS = 16 };
  ze_command_queue_group_properties_t groups[MAX_GROUPS] = {0};
  for (int i = 0; i < MAX_GROUPS; ++i) {
    groups[i].stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES;
  }
  uint32_t count = MAX_GROUPS, ordinal = 0;
  CHECK(zeDeviceGetCommandQueueGroupProperties(gpu.device, &count, groups));
  while (!(groups[ordinal].flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE)) {
    if (++ordinal >= count) fail("Found no", "compute engine");
  }

  ze_command_queue_desc_t description = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                         .ordinal = ordinal,
                                         .flags = ZE_COMMAND_QUEUE_FLAG_IN_ORDER,
                                         .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
  ze_command_list_handle_t list;
  CHECK(zeCommandListCreateImmediate(gpu.context, gpu.device, &description, &list));
  return list;
}

static void *allocate(Gpu gpu) {
  ze_device_mem_alloc_desc_t description = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
  void *memory;
  CHECK(zeMemAllocDevice(gpu.context, &description, BYTES, 64, gpu.device, &memory));
  return memory;
}

static void square_and_add(Gpu gpu, ze_module_handle_t module, const float *x, const float *y,
                           float *result) {
  void *gpu_x = allocate(gpu), *gpu_y = allocate(gpu), *gpu_result = allocate(gpu);
  ze_kernel_handle_t square = make_kernel(module, "VecSq", 2, (void *[]){gpu_x, gpu_x});
  ze_kernel_handle_t add = make_kernel(module, "VecAdd", 3, (void *[]){gpu_x, gpu_y, gpu_result});
  ze_command_list_handle_t list = make_list(gpu);
  ze_group_count_t groups = {COUNT / GROUP_SIZE, 1, 1};

  CHECK(zeCommandListAppendMemoryCopy(list, gpu_x, x, BYTES, NULL, 0, NULL));
  CHECK(zeCommandListAppendMemoryCopy(list, gpu_y, y, BYTES, NULL, 0, NULL));
  CHECK(zeCommandListAppendLaunchKernel(list, square, &groups, NULL, 0, NULL));
  CHECK(zeCommandListAppendLaunchKernel(list, add, &groups, NULL, 0, NULL));
  CHECK(zeCommandListAppendMemoryCopy(list, result, gpu_result, BYTES, NULL, 0, NULL));
  CHECK(zeCommandListHostSynchronize(list, UINT64_MAX));

  CHECK(zeCommandListDestroy(list));
  CHECK(zeKernelDestroy(square));
  CHECK(zeKernelDestroy(add));
  CHECK(zeMemFree(gpu.context, gpu_x));
  CHECK(zeMemFree(gpu.context, gpu_y));
  CHECK(zeMemFree(gpu.context, gpu_result));
}

int main(int argc, char **argv) {
  if (argc != 1) fail("Usage, with no arguments:", argv[0]);

  /* Whole numbers under 2^24 are exact in a float, so the results can be compared with ==. */
  static float x[COUNT], y[COUNT], result[COUNT];
  for (int i = 0; i < COUNT; ++i) {
    x[i] = (float)(i % 1000 + 2);
    y[i] = (float)(i + 1);
  }
  Gpu gpu = open_gpu();
  ze_module_handle_t module = load_module(gpu, argv[0]);

  enum { VIEW_COUNT = 3 };
  const pti_view_kind views[VIEW_COUNT] = {PTI_VIEW_DEVICE_GPU_KERNEL, PTI_VIEW_DEVICE_GPU_MEM_COPY,
                                           PTI_VIEW_DRIVER_API};
  CHECK(ptiViewSetCallbacks(provide_buffer, print_buffer));
  for (int i = 0; i < VIEW_COUNT; ++i) CHECK(ptiViewEnable(views[i]));
  square_and_add(gpu, module, x, y, result);
  for (int i = 0; i < VIEW_COUNT; ++i) CHECK(ptiViewDisable(views[i]));
  CHECK(ptiFlushAllViews());

  CHECK(zeModuleDestroy(module));
  CHECK(zeContextDestroy(gpu.context));

  for (int i = 0; i < COUNT; ++i) {
    float expected = x[i] * x[i] + y[i];
    if (result[i] != expected) {
      fprintf(stderr, "Element %d is %f, not %f\n", i, result[i], expected);
      return EXIT_FAILURE;
    }
  }
  puts("Results are correct");
  return EXIT_SUCCESS;
}
