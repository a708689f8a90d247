/* The smallest client, in C that also compiles as C++. Only pti-rs has ptix.h. */

#include <pti/pti_version.h>
#include <pti/pti_view.h>
#include <pti/ptix.h>
#include <stdio.h>

int main(void) {
  if (ptiViewEnable(PTI_VIEW_INVALID) == PTI_SUCCESS || !*ptixGetLastError()) return 1;
  printf("%d.%d.%d %s\n", PTI_VERSION_MAJOR, PTI_VERSION_MINOR, PTI_VERSION_PATCH,
         ptiVersionString());
  return 0;
}
