/* The Level Zero program that the samples on hardware counters measure. It knows nothing of PTI.
 * Its kernels are read from <this program>.spv, which spirv-as makes of workload.spvasm. */

#ifndef WORKLOAD_H
#define WORKLOAD_H

#include <level_zero/ze_api.h>
#include <stdio.h>
#include <stdlib.h>

#define ZE(call) require((call) == ZE_RESULT_SUCCESS, #call)

enum { WORK_GROUPS = 1024, GROUP_SIZE = 64, WORDS = WORK_GROUPS * GROUP_SIZE, ROUNDS = 500 };

typedef struct {
  ze_device_handle_t device;
  ze_context_handle_t context;
  ze_command_list_handle_t list;
  ze_module_handle_t module;
  /* The first does next to nothing with a word, and the second works on it for ROUNDS rounds. */
  ze_kernel_handle_t increment, scramble;
  void *words;
} Workload;

static inline void require(int succeeded, const char *what) {
  if (succeeded) return;
  fprintf(stderr, "Failed: %s\n", what);
  exit(EXIT_FAILURE);
}

static inline ze_kernel_handle_t workload_kernel(const Workload *work, const char *name) {
  ze_kernel_handle_t kernel;
  ZE(zeKernelCreate(work->module,
                    &(ze_kernel_desc_t){.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = name},
                    &kernel));
  ZE(zeKernelSetGroupSize(kernel, GROUP_SIZE, 1, 1));
  ZE(zeKernelSetArgumentValue(kernel, 0, sizeof work->words, &work->words));
  return kernel;
}

/* On the first GPU, whose first group of engines can compute. */
static inline Workload workload_open(const char *program) {
  Workload work = {0};
  ze_driver_handle_t driver = NULL;
  ZE(zeInit(ZE_INIT_FLAG_GPU_ONLY));
  ZE(zeDriverGet(&(uint32_t){1}, &driver));
  ZE(zeDeviceGet(driver, &(uint32_t){1}, &work.device));
  ZE(zeContextCreate(driver, &(ze_context_desc_t){.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC},
                     &work.context));
  const ze_command_queue_desc_t in_order = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                            .flags = ZE_COMMAND_QUEUE_FLAG_IN_ORDER};
  ZE(zeCommandListCreateImmediate(work.context, work.device, &in_order, &work.list));
  const ze_device_mem_alloc_desc_t plain = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
  ZE(zeMemAllocDevice(work.context, &plain, WORDS * sizeof(uint32_t), 64, work.device, &work.words));

  char path[FILENAME_MAX];
  uint8_t spirv[4096];
  snprintf(path, sizeof path, "%s.spv", program);
  FILE *file = fopen(path, "rb");
#ifdef _WIN32
  /* The program's name is as the user typed it. */
  if (!file && snprintf(path, sizeof path, "%s.exe.spv", program) > 0) file = fopen(path, "rb");
#endif
  require(file != NULL, path);
  const ze_module_desc_t module = {.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                                   .format = ZE_MODULE_FORMAT_IL_SPIRV,
                                   .inputSize = fread(spirv, 1, sizeof spirv, file),
                                   .pInputModule = spirv};
  fclose(file);
  ZE(zeModuleCreate(work.context, work.device, &module, &work.module, NULL));
  work.increment = workload_kernel(&work, "Increment");
  work.scramble = workload_kernel(&work, "Scramble");
  ZE(zeKernelSetArgumentValue(work.scramble, 1, sizeof(uint32_t), &(uint32_t){ROUNDS}));
  return work;
}

static inline void workload_launch(const Workload *work, ze_kernel_handle_t kernel) {
  const ze_group_count_t groups = {WORK_GROUPS, 1, 1};
  ZE(zeCommandListAppendLaunchKernel(work->list, kernel, &groups, NULL, 0, NULL));
}

/* A copy in, the two kernels, a copy out, and a check of the result. */
static inline void workload_run(const Workload *work) {
  static uint32_t words[WORDS];
  for (uint32_t i = 0; i < WORDS; i++) words[i] = i;
  ZE(zeCommandListAppendMemoryCopy(work->list, work->words, words, sizeof words, NULL, 0, NULL));
  workload_launch(work, work->increment);
  workload_launch(work, work->scramble);
  ZE(zeCommandListAppendMemoryCopy(work->list, words, work->words, sizeof words, NULL, 0, NULL));
  ZE(zeCommandListHostSynchronize(work->list, UINT64_MAX));

  for (uint32_t i = 0; i < WORDS; i += GROUP_SIZE - 1) {
    uint32_t expected = i + 1;
    for (int round = 0; round < ROUNDS; round++) expected = (expected ^ expected >> 15) * 1664525;
    require(words[i] == expected, "the check of the kernels' results");
  }
}

static inline void workload_close(const Workload *work) {
  ZE(zeCommandListDestroy(work->list));
  ZE(zeKernelDestroy(work->increment));
  ZE(zeKernelDestroy(work->scramble));
  ZE(zeModuleDestroy(work->module));
  ZE(zeMemFree(work->context, work->words));
  ZE(zeContextDestroy(work->context));
}

#endif
