/* `PROGRAM SPIRV PTI_DLL` starts Intel's SYCL runtime, launches a kernel through its Unified Runtime
 * as a `submit` does, and prints the records. No SYCL compiler for Windows runs here, so it calls the
 * runtime's exports by their names. With a further argument, it loads the DLL and never calls it. */

#include <pti/pti_view.h>
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

#define CHECK(call) ((call) == 0 ? (void)0 : (puts(#call " failed"), exit(1)))
#define EXPORT(type, library, name) ((type)(void (*)(void))GetProcAddress(library, name))
#define PTI(name) EXPORT(__typeof__(name) *, pti, #name)
/* Every argument of these is a pointer or a number. */
#define UR(name, ...) CHECK(call(GetProcAddress(runtime, #name), (void *[11]){__VA_ARGS__}))
#define NUMBER(value) ((void *)(size_t)(value))
#define SYCL(name) EXPORT(void (*)(void *, const void *), sycl, name)

enum { GPU = 3, BUFFER_SIZE = 1 << 16 };

static HMODULE pti;
static unsigned launch_id;

static int call(FARPROC function, void **a) {
  typedef void *P;
  typedef int (*Function)(P, P, P, P, P, P, P, P, P, P, P);
  return ((Function)(void (*)(void))function)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10]);
}

static void request(unsigned char **buffer, size_t *size) { *buffer = malloc(*size = BUFFER_SIZE); }

static void complete(unsigned char *buffer, size_t size, size_t used) {
  (void)size;
  pti_view_record_base *record = NULL;
  while (PTI(ptiViewGetNextRecord)(buffer, used, &record) == PTI_SUCCESS) {
    if (record->_view_kind == PTI_VIEW_RUNTIME_API) {
      const pti_view_record_api *api = (void *)record;
      const char *name;
      CHECK(PTI(ptiViewGetApiIdName)(PTI_API_GROUP_SYCL, api->_api_id, &name));
      printf("%s\n", name);
      if (api->_api_id == urEnqueueKernelLaunch_id) launch_id = api->_correlation_id;
    } else if (record->_view_kind == PTI_VIEW_DEVICE_GPU_KERNEL) {
      const pti_view_record_kernel *kernel = (void *)record;
      printf("%s from %s:%d, queue %d, %s\n", kernel->_name, kernel->_source_file_name,
             (int)kernel->_source_line_number, (int)kernel->_sycl_queue_id,
             kernel->_correlation_id == launch_id ? "linked" : "not linked");
    }
  }
  free(buffer);
}

int main(void) {
  int count;
  wchar_t **arguments = CommandLineToArgvW(GetCommandLineW(), &count);
  static char module[4096];
  const size_t module_size = fread(module, 1, sizeof module, _wfopen(arguments[1], L"rb"));
  CHECK(!(pti = LoadLibraryW(arguments[2])));
  HMODULE sycl = LoadLibraryA("sycl8.dll"), runtime = GetModuleHandleA("ur_loader.dll");
  CHECK(!sycl || !runtime);
  void *platforms[3];
  SYCL("?get_platforms@platform@_V1@sycl@@SA?AV?$vector@Vplatform@_V1@sycl@@V?$allocator@"
       "Vplatform@_V1@sycl@@@std@@@std@@XZ")(platforms, NULL);

  void *adapter, *platform = NULL, *device, *context, *queue, *program, *kernel;
  UR(urAdapterGet, NUMBER(1), &adapter);
  UR(urPlatformGet, adapter, NUMBER(1), &platform);
  CHECK(!platform);
  UR(urDeviceGet, platform, NUMBER(GPU), NUMBER(1), &device);
  UR(urContextCreate, NUMBER(1), &device, NULL, &context);
  UR(urQueueCreate, context, device, NULL, &queue);
  UR(urProgramCreateWithIL, context, module, NUMBER(module_size), NULL, &program);
  UR(urProgramBuild, context, program, "");
  UR(urKernelCreate, program, "_ZTSN2ns4GemmIfLm4EEE", &kernel);

  const int profiles = count == 3;
  if (profiles) {
    CHECK(PTI(ptiViewSetCallbacks)(request, complete));
    CHECK(PTI(ptiViewEnable)(PTI_VIEW_DEVICE_GPU_KERNEL));
    CHECK(PTI(ptiViewEnable)(PTI_VIEW_RUNTIME_API));
    CHECK(PTI(ptiViewEnable)(PTI_VIEW_COMMUNICATION));
  }
  const struct {
    const char *file, *function;
    unsigned long line, column;
  } location = {"gemm.cpp", "main", 42, 3};
  size_t scope[8], offset = 0, items = 1;
  SYCL("??0tls_code_loc_t@detail@_V1@sycl@@QEAA@AEBUcode_location@123@@Z")(scope, &location);
  UR(urEnqueueKernelLaunch, queue, kernel, NUMBER(1), &offset, &items, &items);
  SYCL("??1tls_code_loc_t@detail@_V1@sycl@@QEAA@XZ")(scope, NULL);
  UR(urQueueFinish, queue);
  if (profiles) CHECK(PTI(ptiFlushAllViews)());
  /* The views stay on while the runtime shuts down. */
  return fflush(stdout);
}
