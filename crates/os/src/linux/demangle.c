/* Demangling with a bound. A mangled name refers back to its own parts, so the text of a few
 * hundred bytes can be gigabytes long. */

#include <setjmp.h>
#include <string.h>

/* GCC's demangler. It hands out the text in small pieces, and holds nothing but stack memory. */
int __gcclibcxx_demangle_callback(const char *, void (*)(const char *, size_t, void *), void *);

typedef struct {
  char *text;
  size_t room;
  size_t length;
  jmp_buf overflow;
} Output;

static void append(const char *piece, size_t length, void *data) {
  Output *output = data;
  if (length > output->room - output->length) longjmp(output->overflow, 1);
  memcpy(output->text + output->length, piece, length);
  output->length += length;
}

/* Gives the length of the text, or 0 if the name is malformed or the text does not fit. */
size_t pti_demangle(const char *name, char *text, size_t room) {
  Output output = {.text = text, .room = room};
  if (setjmp(output.overflow) != 0) return 0;
  return __gcclibcxx_demangle_callback(name, append, &output) == 0 ? output.length : 0;
}
