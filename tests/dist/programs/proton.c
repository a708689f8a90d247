/* The native half of Proton: it is not linked to PTI, but opens the unversioned name. */

#include <dlfcn.h>
#include <pti/pti_callback.h>
#include <pti/pti_view.h>

#include "../../../samples/workload.h"

static void *library;
static int appends;

#define PTI(function) ((__typeof__(function) *)dlsym(library, #function))
#define CHECK(call) require((call) == PTI_SUCCESS, #call)

static void provide(unsigned char **buffer, size_t *size) { *buffer = malloc(*size = 1 << 20); }

static void consume(unsigned char *buffer, size_t size, size_t used) {
  (void)size;
  pti_view_record_base *record = NULL;
  while (PTI(ptiViewGetNextRecord)(buffer, used, &record) == PTI_SUCCESS) {
    printf("Proton saw %s\n", ((pti_view_record_kernel *)record)->_name);
  }
  free(buffer);
}

static void on_append(pti_callback_domain domain, pti_api_group_id group, uint32_t api,
                      pti_backend_ctx_t context, void *data, void *user_data, void **slot) {
  (void)domain, (void)group, (void)api, (void)context, (void)data, (void)user_data, (void)slot;
  appends++;
}

void profile(const char *program) {
  const char *folder = getenv("TRITON_XPUPTI_LIB_PATH");
  char path[FILENAME_MAX];
  snprintf(path, sizeof path, "%s%slibpti_view.so", folder ? folder : "", folder ? "/" : "");
  library = dlopen(path, RTLD_LOCAL | RTLD_LAZY);
  require(library != NULL, path);

  Workload work = workload_open(program);
  pti_callback_subscriber_handle subscriber;
  CHECK(PTI(ptiViewSetCallbacks)(provide, consume));
  CHECK(PTI(ptiViewEnable)(PTI_VIEW_DEVICE_GPU_KERNEL));
  CHECK(PTI(ptiCallbackSubscribe)(&subscriber, on_append, NULL));
  CHECK(PTI(ptiCallbackEnableDomain)(subscriber, PTI_CB_DOMAIN_DRIVER_GPU_OPERATION_APPENDED, 1, 1));
  workload_run(&work);
  CHECK(PTI(ptiFlushAllViews)());
  CHECK(PTI(ptiViewDisable)(PTI_VIEW_DEVICE_GPU_KERNEL));
  CHECK(PTI(ptiCallbackDisableDomain)(subscriber, PTI_CB_DOMAIN_DRIVER_GPU_OPERATION_APPENDED));
  CHECK(PTI(ptiCallbackUnsubscribe)(subscriber));
  require(appends >= 4, "both phases of both launches");
  workload_close(&work);
}
