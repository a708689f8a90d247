/* bcryptprimitives.dll, which Rust's standard library imports and Wine 8.0 lacks. */

#include <stddef.h>

unsigned char SystemFunction036(void *bytes, unsigned long count);

__declspec(dllexport) int ProcessPrng(void *bytes, size_t count) {
  return SystemFunction036(bytes, (unsigned long)count);
}
