/* The driver that it is linked with, but stating Level Zero 1.3. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>

/* The start of ze_driver_dditable_t. */
typedef struct {
  void *get;
  int (*get_api_version)(void *, uint32_t *);
} Table;

static int get_api_version(void *driver, uint32_t *version) {
  (void)driver;
  *version = 1 << 16 | 3;
  return 0;
}

int zeGetDriverProcAddrTable(uint32_t version, Table *table) {
  int (*real)(uint32_t, Table *) = dlsym(RTLD_NEXT, __func__);
  const int result = real(version, table);
  table->get_api_version = get_api_version;
  return result;
}
