/* A Level Zero program with no profiler in it. `cargo xtask demo --trace` runs it under pti-trace. */

#include "../workload.h"

enum { REPEATS = 10 };

int main(int argc, char **argv) {
  require(argc == 1, "the check that there are no arguments");
  Workload work = workload_open(argv[0]);
  for (int i = 0; i < REPEATS; i++) workload_run(&work);
  workload_close(&work);
  puts("Results are correct");
}
