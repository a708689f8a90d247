/* What Microsoft's start-up code gives every module: thread-local storage and constructors. */

#include "startup.h"

#pragma comment(lib, "ucrt")

typedef void (*TlsCallback)(void *module, unsigned long reason, void *reserved);

/* The linker sorts these sections by name, so each pair brackets what the module adds. */
#pragma section(".CRT$XCA", read)
#pragma section(".CRT$XCZ", read)
#pragma section(".CRT$XLA", read)
#pragma section(".CRT$XLZ", read)
#pragma section(".tls", read, write)
#pragma section(".tls$ZZZ", read, write)
__declspec(allocate(".CRT$XCA")) const Function first_constructor = 0;
__declspec(allocate(".CRT$XCZ")) const Function last_constructor = 0;
__declspec(allocate(".CRT$XLA")) const TlsCallback before_tls_callbacks = 0;
__declspec(allocate(".CRT$XLZ")) const TlsCallback after_tls_callbacks = 0;
__declspec(allocate(".tls")) char tls_start = 0;
__declspec(allocate(".tls$ZZZ")) char tls_end = 0;

unsigned long _tls_index;
const struct {
  void *start, *end, *index;
  const TlsCallback *callbacks;
  unsigned zero_fill, characteristics;
} _tls_used = {&tls_start, &tls_end, &_tls_index, &before_tls_callbacks + 1, 0, 0};

/* Compilers refer to these two, and nothing reads them. */
int _fltused;
void *const type_info_table[1] __asm__("??_7type_info@@6B@") = {0};

void _initterm(const Function *, const Function *);

void run_constructors(void) { _initterm(&first_constructor, &last_constructor); }

OnexitTable *module_onexit_table;

int _crt_atexit(Function);
int _register_onexit_function(OnexitTable *, Function);

int atexit(Function handler) {
  if (module_onexit_table) return _register_onexit_function(module_onexit_table, handler);
  return _crt_atexit(handler);
}
