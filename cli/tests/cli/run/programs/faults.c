/* A Level Zero program with the fault that its first argument names. With a second argument, it
 * does the same work without that fault. */

#define _DEFAULT_SOURCE
#include <level_zero/ze_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ZE(call) require((call) == ZE_RESULT_SUCCESS, #call)
#define REPEAT(times) for (int i = 0; i < (times); i++)

enum { STEPS = 10, WIDE = 4096, BYTES = 32 << 20, HOST_CODE_US = 20000 };

static const char *program;
static int is_mended;
static ze_device_handle_t device;
static ze_context_handle_t context;
static ze_command_list_handle_t list;
static ze_kernel_handle_t step;

static void require(int succeeded, const char *what) {
  if (succeeded) return;
  fprintf(stderr, "Failed: %s\n", what);
  exit(EXIT_FAILURE);
}

static ze_kernel_handle_t build(const char *name) {
  char path[FILENAME_MAX];
  uint8_t spirv[4096];
  snprintf(path, sizeof path, "%s.spv", program);
  FILE *file = fopen(path, "rb");
  require(file != NULL, path);
  const ze_module_desc_t source = {.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                                   .format = ZE_MODULE_FORMAT_IL_SPIRV,
                                   .inputSize = fread(spirv, 1, sizeof spirv, file),
                                   .pInputModule = spirv};
  fclose(file);
  ze_module_handle_t module;
  ze_kernel_handle_t kernel;
  ZE(zeModuleCreate(context, device, &source, &module, NULL));
  const ze_kernel_desc_t named = {.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = name};
  ZE(zeKernelCreate(module, &named, &kernel));
  ZE(zeKernelSetGroupSize(kernel, 32, 1, 1));
  return kernel;
}

static void open_device(void) {
  ze_driver_handle_t driver = NULL;
  ZE(zeInit(ZE_INIT_FLAG_GPU_ONLY));
  ZE(zeDriverGet(&(uint32_t){1}, &driver));
  ZE(zeDeviceGet(driver, &(uint32_t){1}, &device));
  const ze_context_desc_t plain = {.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  ZE(zeContextCreate(driver, &plain, &context));
  const ze_command_queue_desc_t in_order = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                            .flags = ZE_COMMAND_QUEUE_FLAG_IN_ORDER};
  ZE(zeCommandListCreateImmediate(context, device, &in_order, &list));
  step = build("Step");
}

static void *device_memory(void) {
  void *memory;
  const ze_device_mem_alloc_desc_t plain = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
  ZE(zeMemAllocDevice(context, &plain, BYTES, 64, device, &memory));
  return memory;
}

static void *pinned_memory(void) {
  void *memory;
  const ze_host_mem_alloc_desc_t plain = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
  ZE(zeMemAllocHost(context, &plain, BYTES, 64, &memory));
  return memory;
}

static void launch_on(ze_command_list_handle_t on, ze_kernel_handle_t kernel, uint32_t groups) {
  ZE(zeCommandListAppendLaunchKernel(on, kernel, &(ze_group_count_t){groups, 1, 1}, NULL, 0, NULL));
}

static void launch(ze_kernel_handle_t kernel) { launch_on(list, kernel, WIDE); }

static void copy(void *to, const void *from, size_t bytes) {
  ZE(zeCommandListAppendMemoryCopy(list, to, from, bytes, NULL, 0, NULL));
}

static void finish(void) { ZE(zeCommandListHostSynchronize(list, UINT64_MAX)); }

/* Hands all the launches to the device at once. */
static void replay(int launches) {
  ze_command_list_handle_t recorded;
  ze_command_queue_handle_t queue;
  const ze_command_list_desc_t regular = {.stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC};
  const ze_command_queue_desc_t plain = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC};
  ZE(zeCommandListCreate(context, device, &regular, &recorded));
  ZE(zeCommandQueueCreate(context, device, &plain, &queue));
  REPEAT(launches) launch_on(recorded, step, WIDE);
  ZE(zeCommandListClose(recorded));
  ZE(zeCommandQueueExecuteCommandLists(queue, 1, &recorded, NULL));
  ZE(zeCommandQueueSynchronize(queue, UINT64_MAX));
}

/* Mended, it still copies in each step, but reads the copies only at the end. */
static void round_trip(void) {
  char *results = device_memory(), *copies = pinned_memory();
  REPEAT(STEPS) {
    launch(step);
    copy(copies + i * 64, results, 64);
    if (!is_mended) finish(), usleep(HOST_CODE_US);
  }
  if (is_mended) finish(), usleep(STEPS * HOST_CODE_US);
}

static void pageable(void) {
  void *input = device_memory(), *source = is_mended ? pinned_memory() : calloc(BYTES, 1);
  REPEAT(STEPS) copy(input, source, BYTES), launch(step);
}

static void tiny_kernels(void) {
  if (is_mended) replay(5000);
  else REPEAT(5000) launch(step);
}

static void recompiling(void) { REPEAT(STEPS) launch(is_mended ? step : build("Step")); }

static void first_compiling(void) {
  ze_kernel_handle_t other = is_mended ? build("Spilling") : NULL;
  launch(step);
  launch(other ? other : build("Spilling"));
}

static void allocating(void) {
  void *scratch = device_memory();
  REPEAT(10 * STEPS) {
    launch(step);
    finish();
    if (is_mended) continue;
    ZE(zeMemFree(context, scratch));
    scratch = device_memory();
  }
}

static void spills(void) {
  ze_kernel_handle_t kernel = is_mended ? step : build("Spilling");
  REPEAT(STEPS) launch(kernel);
}

static void small_work(void) { REPEAT(STEPS) launch_on(list, step, is_mended ? WIDE : 2); }

static void waiting(void) {
  REPEAT(STEPS) {
    launch(step);
    if (!is_mended) finish();
    usleep(HOST_CODE_US);
  }
}

static void host_code(void) {
  if (is_mended) usleep(STEPS * HOST_CODE_US), replay(STEPS);
  else REPEAT(STEPS) usleep(HOST_CODE_US), launch(step);
}

#define FAULT(name) if (strcmp(argv[1], #name) == 0) name()

int main(int argc, char **argv) {
  require(argc > 1, "naming a fault");
  program = argv[0];
  is_mended = argc > 2;
  open_device();
  FAULT(round_trip);
  FAULT(pageable);
  FAULT(tiny_kernels);
  FAULT(recompiling);
  FAULT(first_compiling);
  FAULT(allocating);
  FAULT(spills);
  FAULT(small_work);
  FAULT(waiting);
  FAULT(host_code);
  finish();
}
