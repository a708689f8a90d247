/* The wheel's libpti_view.so, in place of a link to libpti_view.so.1. Each function jumps to its
 * namesake there, so a process has one tracer under both names, and -lpti_view links.
 * The command line defines FUNCTIONS(X) as X(name) for every function. */

#include <dlfcn.h>

#define DEFINE_JUMP(name)                                  \
  __attribute__((used)) static void *name##_target;        \
  __asm__(".pushsection .text\n"                           \
          ".globl " #name "\n"                             \
          ".type " #name ", @function\n" #name ":\n"       \
          "  endbr64\n"                                    \
          "  jmp *" #name "_target(%rip)\n"                \
          ".popsection");
FUNCTIONS(DEFINE_JUMP)

/* We depend on the library, so it is loaded by now. */
__attribute__((constructor)) static void find_targets(void) {
  void *library = dlopen("libpti_view.so.1", RTLD_LAZY | RTLD_NOLOAD);
#define FIND_TARGET(name) name##_target = dlsym(library, #name);
  FUNCTIONS(FIND_TARGET)
}
