/* Shows at which instructions each kernel was found, and whether it was running or stalled. */

#include <inttypes.h>
#include <pti/pti_pc_sampling.h>

#include "../counters.h"
#include "../workload.h"

typedef pti_pc_sampling_stall_reason_info_t Reason;

static void print_counts(const uint64_t *counts, const Reason *reasons, size_t reason_count) {
  for (size_t i = 0; i < reason_count; i++) {
    if (counts[i] > 0) printf(", %s: %" PRIu64, reasons[i]._name, counts[i]);
  }
  putchar('\n');
}

static void print_kernel(pti_pc_sampling_handle_t session, pti_device_handle_t device,
                         uint64_t kernel, const Reason *reasons, size_t width) {
  pti_pc_sampling_kernel_info_t info = {._struct_size = sizeof info,
                                        ._aggregated_samples = NEW(uint64_t, width)};
  CHECK(ptiPcSamplingGetObservedKernelInfo(session, device, kernel, &info));
  printf("Kernel: %s", info._kernel_name);
  print_counts(info._aggregated_samples, reasons, width);

  const size_t rows = info._instructions_with_samples_count;
  pti_pc_sampling_instruction_t *instructions = NEW(pti_pc_sampling_instruction_t, rows);
  uint64_t *counts = NEW(uint64_t, rows * width);
  CHECK(ptiPcSamplingGetSamplesPerInstruction(session, device, kernel, instructions, rows, counts,
                                              rows * width));
  for (size_t row = 0; row < rows; row++) {
    printf("  Offset 0x%04" PRIx64, instructions[row]._instruction_offset);
    print_counts(&counts[row * width], reasons, width);
  }
  free(counts);
  free(instructions);
  free(info._aggregated_samples);
}

static void print_results(pti_pc_sampling_handle_t session, pti_device_handle_t device) {
  size_t reason_count = 0, kernel_count = 0;
  CHECK(ptiPcSamplingGetStallReasons(session, NULL, &reason_count));
  Reason *reasons = NEW(Reason, reason_count);
  for (size_t i = 0; i < reason_count; i++) reasons[i]._struct_size = sizeof(Reason);
  CHECK(ptiPcSamplingGetStallReasons(session, reasons, &reason_count));
  printf("Reason: %s (%s), and %zu more\n", reasons->_name, reasons->_description, reason_count - 1);

  CHECK(ptiPcSamplingGetObservedKernelHandles(session, device, NULL, &kernel_count));
  uint64_t *kernels = NEW(uint64_t, kernel_count);
  CHECK(ptiPcSamplingGetObservedKernelHandles(session, device, kernels, &kernel_count));
  for (size_t i = 0; i < kernel_count; i++) {
    print_kernel(session, device, kernels[i], reasons, reason_count);
  }

  pti_pc_sampling_device_status_t status = {._struct_size = sizeof status};
  CHECK(ptiPcSamplingGetDeviceStatus(session, device, &status));
  printf("Samples: %" PRIu64 ", %s\n", status._total_sample_count,
         status._samples_dropped ? "and some were dropped" : "none dropped");
  free(kernels);
  free(reasons);
}

int main(int argc, char **argv) {
  if (argc != 1) fail("Usage, with no arguments:", argv[0]);
  pti_pc_sampling_handle_t session;
  watch_kernels();
  /* Intel's library knows only the kernels that are created after this. */
  CHECK(ptiPcSamplingEnable(&session));
  Workload work = workload_open(argv[0]);
  const pti_device_handle_t device = work.device;

  CHECK(ptiPcSamplingConfigure(session, &device, 1, 100 * 1000));
  CHECK(ptiPcSamplingStartCollection(session));
  workload_run(&work);
  CHECK(ptiPcSamplingStopCollection(session));

  print_results(session, device);
  CHECK(ptiPcSamplingDisable(session));
  unwatch_kernels();
  workload_close(&work);
  puts("Results are correct");
}
