/* A library that calls PTI from its constructor. */

#include <pti/pti_view.h>
#include <stdlib.h>

__attribute__((constructor)) static void start(void) {
  uint64_t id = 0;
  ptiViewPushExternalCorrelationId(PTI_VIEW_EXTERNAL_KIND_CUSTOM_1, 42);
  ptiViewPopExternalCorrelationId(PTI_VIEW_EXTERNAL_KIND_CUSTOM_1, &id);
  if (id != 42) abort();
}
