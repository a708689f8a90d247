/* Prints the path of the PTI library that Windows has given it. */

#include <pti/pti_version.h>
#include <stdio.h>
#include <windows.h>

int main(void) {
  wchar_t wide[1024];
  char path[4096];
  GetModuleFileNameW(GetModuleHandleW(L"pti_view-1.dll"), wide, ARRAYSIZE(wide));
  WideCharToMultiByte(CP_UTF8, 0, wide, -1, path, sizeof path, NULL, NULL);
  printf("%s %s\n", ptiVersionString(), path);
}
