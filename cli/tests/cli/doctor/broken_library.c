/* A library that crashes or hangs as it is loaded: BREAK is `abort` or `pause`. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

__attribute__((constructor)) static void start(void) {
  fputs("last words\n", stderr);
  BREAK();
}
