// Demangling with a bound. A mangled name refers back to its own parts, so the text of a few
// hundred bytes can be gigabytes long.

#include <cxxabi.h>

#include <csetjmp>
#include <cstdlib>
#include <cstring>

#ifdef HAS_DEMANGLE_CALLBACK

// It hands out the text in small pieces, and holds nothing but stack memory.
extern "C" int __gcclibcxx_demangle_callback(const char*, void (*)(const char*, size_t, void*), void*);

namespace {

struct Output {
  char* text;
  size_t room;
  size_t length;
  std::jmp_buf overflow;
};

void append(const char* piece, size_t length, void* data) {
  Output& output = *static_cast<Output*>(data);
  if (length > output.room - output.length) std::longjmp(output.overflow, 1);
  std::memcpy(output.text + output.length, piece, length);
  output.length += length;
}

}  // namespace

// Gives the length of the text, or 0 if the name is malformed or the text does not fit.
extern "C" size_t pti_demangle(const char* name, char* text, size_t room) {
  Output output{text, room, 0, {}};
  if (setjmp(output.overflow) != 0) return 0;
  return __gcclibcxx_demangle_callback(name, append, &output) == 0 ? output.length : 0;
}

#else

extern "C" size_t pti_demangle(const char* name, char* text, size_t room) {
  char* whole = abi::__cxa_demangle(name, nullptr, nullptr, nullptr);
  const size_t length = whole != nullptr ? std::strlen(whole) : 0;
  const bool fits = length != 0 && length <= room;
  if (fits) std::memcpy(text, whole, length);
  std::free(whole);
  return fits ? length : 0;
}

#endif
