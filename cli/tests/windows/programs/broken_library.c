/* A library that runs the statement BREAK when it is asked for its version. */

#include <stdio.h>
#include <windows.h>

void ptiViewEnable(void) {}

void ptiVersionString(void) {
  fputs("last words\n", stderr);
  fflush(stderr);
  BREAK;
}
