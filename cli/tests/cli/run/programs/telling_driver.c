/* The driver that it is linked with, but telling which devices it would have been limited to. */

#include <stdio.h>
#include <stdlib.h>

__attribute__((constructor)) static void tell(void) {
  const char *mask = getenv("ZE_AFFINITY_MASK");
  printf("the driver has the mask %s\n", mask ? mask : "of all");
}
