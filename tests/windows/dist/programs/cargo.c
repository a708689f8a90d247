/* Stands in for Cargo. `run` starts STAND_IN_PROGRAM, and `build` prints STAND_IN_MESSAGES. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

static int run(void) {
  STARTUPINFOW startup = {.cb = sizeof startup};
  PROCESS_INFORMATION child;
  DWORD status = 1;
  /* The two hyphens take the place of the program's name. */
  wchar_t *line = wcsstr(GetCommandLineW(), L" -- ") + 1;
  if (CreateProcessW(_wgetenv(L"STAND_IN_PROGRAM"), line, NULL, NULL, TRUE, 0, NULL, NULL, &startup,
                     &child)) {
    WaitForSingleObject(child.hProcess, INFINITE);
    GetExitCodeProcess(child.hProcess, &status);
  }
  return (int)status;
}

static int build(void) {
  FILE *messages = _wfopen(_wgetenv(L"STAND_IN_MESSAGES"), L"r");
  if (!messages) return 1;
  for (int byte; (byte = getc(messages)) != EOF;) putchar(byte);
  return 0;
}

int main(int argc, char **argv) {
  if (argc > 1 && strcmp(argv[1], "run") == 0) return run();
  return argc > 3 && strcmp(argv[3], "x86_64-pc-windows-msvc") == 0 ? build() : 1;
}
