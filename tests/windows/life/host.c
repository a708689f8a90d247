/* A program that loads a client of the library, and ends in one of several ways.
 * `PROGRAM CLIENT STEP...`: a step that this file does not know goes to the client. */

#include <stdlib.h>
#include <string.h>
#include <windows.h>

#define EXPORT(type, library, name) ((type)(void (*)(void))GetProcAddress(library, name))

enum { STATUS = 7, FAILED = 1 };

static void (*take_steps)(const char *);
static const char *steps_at_exit;

static void at_exit(void) { take_steps(steps_at_exit); }

int main(int count, char **arguments) {
  HMODULE client = NULL, old_runtime = LoadLibraryA("msvcrt.dll");
  for (int index = 2; index < count; index++) {
    const char *step = arguments[index];
    if (strcmp(step, "load") == 0) {
      if (!(client = LoadLibraryA(arguments[1]))) return FAILED;
      take_steps = EXPORT(void (*)(const char *), client, "take_steps");
    } else if (strcmp(step, "free") == 0) {
      if (!FreeLibrary(client) || GetModuleHandleA(arguments[1])) return FAILED;
      if (!GetModuleHandleA("pti_view-1.dll")) return FAILED;
    } else if (strcmp(step, "at-exit") == 0) {
      steps_at_exit = arguments[++index];
      atexit(at_exit);
    } else if (strcmp(step, "exit") == 0) {
      exit(STATUS);
    } else if (strcmp(step, "msvcrt-exit") == 0) {
      EXPORT(void (*)(int), old_runtime, "exit")(STATUS);
    } else if (strcmp(step, "ExitProcess") == 0) {
      ExitProcess(STATUS);
    } else if (strcmp(step, "TerminateProcess") == 0) {
      TerminateProcess(GetCurrentProcess(), STATUS);
    } else if (strcmp(step, "ExitThread") == 0) {
      ExitThread(STATUS);
    } else if (strcmp(step, "TerminateThread") == 0) {
      TerminateThread(GetCurrentThread(), STATUS);
    } else if (strcmp(step, "return") != 0) {
      take_steps(step);
    }
  }
  return STATUS;
}
