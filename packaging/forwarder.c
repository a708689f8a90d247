/* The wheel's libpti_view.so, in place of a link to libpti_view.so.1. Each function jumps to its
 * namesake there, so a process has one tracer under both names, and -lpti_view links.
 * The command line defines FUNCTIONS(X) as X(name) for every function. */

#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

#define DEFINE_JUMP(name)                           \
  __attribute__((used)) static void *name##_target; \
  __asm__(".pushsection .text\n"                    \
          ".globl " #name "\n"                      \
          ".type " #name ", @function\n" #name ":\n" \
          "  endbr64\n"                             \
          "  lea " #name "_target(%rip), %r11\n"    \
          "  jmp jump_to_target\n"                  \
          ".popsection");
FUNCTIONS(DEFINE_JUMP)

/* Jumps through %r11. Another library's constructor can get here before ours has run.
 * No function of PTI has an argument in a floating-point register. */
__asm__(".pushsection .text\n"
        "jump_to_target:\n"
        "  cmpq $0, (%r11)\n"
        "  jne 1f\n"
        "  .irp r, rdi, rsi, rdx, rcx, r8, r9, r11; push %\\r; .endr\n"
        "  call find_targets\n"
        "  .irp r, r11, r9, r8, rcx, rdx, rsi, rdi; pop %\\r; .endr\n"
        "1: jmp *(%r11)\n"
        ".popsection");

/* Ends the program as the dynamic linker would have, were it not for this library. */
static void missing(void) {
  fputs("pti-rs: undefined symbol: ptix*: the libpti_view.so.1 of this process is not pti-rs's\n",
        stderr);
  _exit(127);
}

static void *find(void *library, const char *name) {
  void *function = dlsym(library, name);
  return function ? function : (void *)missing;
}

/* We depend on the library, so it is loaded by now. */
__attribute__((constructor, used)) static void find_targets(void) {
  void *library = dlopen("libpti_view.so.1", RTLD_LAZY | RTLD_NOLOAD);
#define FIND_TARGET(name) name##_target = find(library, #name);
  FUNCTIONS(FIND_TARGET)
}
