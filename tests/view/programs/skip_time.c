/* Preloaded, this lets a test move the clocks of records and of the device ahead. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdatomic.h>
#include <time.h>

static atomic_long skipped_seconds;

void skip_time(long seconds) { skipped_seconds += seconds; }

int clock_gettime(clockid_t clock, struct timespec *time) {
  static int (*_Atomic next)(clockid_t, struct timespec *);
  if (!next) next = (int (*)(clockid_t, struct timespec *))dlsym(RTLD_NEXT, "clock_gettime");
  int result = next(clock, time);
  /* CLOCK_MONOTONIC stays, because the kernel measures timeouts on it. */
  if (clock == CLOCK_MONOTONIC_RAW || clock == CLOCK_REALTIME) time->tv_sec += skipped_seconds;
  return result;
}
