/* Shows how busy each engine of a GPU was while a program ran, for the physical function and each
 * virtual one. Intel's library has no such API. */

#include <pti/ptix_metrics.h>

#include "../counters.h"
#include "../workload.h"

enum { REPEATS = 3, MOST_FUNCTIONS = 64 };

typedef struct {
  uint32_t count;
  ptix_engine_activity functions[MOST_FUNCTIONS];
} Reading;

static Reading *read_engines(const ptix_engine_properties *engines, uint32_t count) {
  Reading *readings = NEW(Reading, count);
  for (uint32_t i = 0; i < count; i++) {
    readings[i].count = MOST_FUNCTIONS;
    if (ptixEngineGetActivity(engines[i]._handle, readings[i].functions, &readings[i].count)) {
      fail("Cannot read an engine:", ptixGetLastError());
    }
  }
  return readings;
}

static double percent_busy(ptix_engine_activity before, ptix_engine_activity after) {
  const uint64_t passed = after._total_time - before._total_time;
  return passed ? 100.0 * (double)(after._active_time - before._active_time) / (double)passed : 0;
}

int main(int argc, char **argv) {
  if (argc != 1) fail("Usage, with no arguments:", argv[0]);
  Workload work = workload_open(argv[0]);
  uint32_t count = 0;
  if (ptixEngineGetList(work.device, NULL, &count)) fail("No engines:", ptixGetLastError());
  ptix_engine_properties *engines = NEW(ptix_engine_properties, count);
  CHECK(ptixEngineGetList(work.device, engines, &count));

  Reading *before = read_engines(engines, count);
  for (int i = 0; i < REPEATS; i++) workload_run(&work);
  Reading *after = read_engines(engines, count);

  for (uint32_t i = 0; i < count; i++) {
    printf("Engine: %s", engines[i]._name);
    if (engines[i]._on_tile) printf(" on tile %u", engines[i]._tile);
    for (uint32_t function = 0; function < after[i].count; function++) {
      const double busy = percent_busy(before[i].functions[function], after[i].functions[function]);
      if (function == 0) {
        printf(", Busy: %.1f%%", busy);
      } else {
        printf(", Virtual function %u: %.1f%%", function, busy);
      }
    }
    putchar('\n');
  }
  free(after);
  free(before);
  free(engines);
  workload_close(&work);
  puts("Results are correct");
}
