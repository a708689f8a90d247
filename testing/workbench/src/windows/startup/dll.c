/* The entry point of a DLL. */

#include "startup.h"

enum { PROCESS_DETACH, PROCESS_ATTACH };

#pragma comment(linker, "/alternatename:DllMain=default_dll_main")
int DllMain(void *module, unsigned long reason, void *reserved);
int default_dll_main(void) { return 1; }

int _initialize_onexit_table(OnexitTable *);
int _execute_onexit_table(OnexitTable *);

int _DllMainCRTStartup(void *module, unsigned long reason, void *reserved) {
  static OnexitTable handlers;
  if (reason == PROCESS_ATTACH) {
    _initialize_onexit_table(&handlers);
    module_onexit_table = &handlers;
    run_constructors();
  }
  int result = DllMain(module, reason, reserved);
  if (reason == PROCESS_DETACH) _execute_onexit_table(&handlers);
  return result;
}
