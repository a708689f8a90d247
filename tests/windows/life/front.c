/* `PROGRAM DLL...` loads each DLL, and prints its version and the 1.x library that serves it. */

#include <stdio.h>
#include <windows.h>

static const char *text_of(HMODULE library, const char *function) {
  return ((const char *(*)(void))(void (*)(void))GetProcAddress(library, function))();
}

int main(int count, char **arguments) {
  for (int index = 1; index < count; index++) {
    HMODULE library = LoadLibraryA(arguments[index]), tracer;
    if (!library) return 1;
    char file[1024];
    GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, text_of(library, "ptixVersionString"), &tracer);
    GetModuleFileNameA(tracer, file, sizeof file);
    const char *version = text_of(library, "ptiVersionString");
    FreeLibrary(library);
    printf("%s %s\n", version, file);
  }
  return 0;
}
