/* Waits for 100 kernels, and then ends at once in the way that its argument names. As a library, it
   does so while it is being loaded, by the function that LIBRARY names. */

#define _GNU_SOURCE
#include "../../../../../samples/workload.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

static Workload work;

static void run_kernels(void) {
  work = workload_open(program_invocation_name);
  for (int i = 0; i < 100; i++) workload_launch(&work, work.increment);
  ZE(zeCommandListHostSynchronize(work.list, UINT64_MAX));
}

static void forbid_core(void) { setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); }

#ifdef LIBRARY
void exit_with_7(void) { _exit(7); }

__attribute__((constructor)) static void end_while_loading(void) {
  forbid_core();
  run_kernels();
  LIBRARY();
}
#else

static int *volatile nowhere = (int *)24;

static void fault(void) { *nowhere = 1; }

static void *overflow(void *previous) {
  char frame[256];
  void *(*volatile again)(void *) = overflow;
  return again(frame) == previous ? NULL : previous;
}

static void on_a_thread(void *(*function)(void *)) {
  pthread_t thread;
  pthread_create(&thread, NULL, function, NULL);
  pthread_join(thread, NULL);
}

/* The C library notices this with the lock of the heap in its hand. */
static void free_twice(void) {
  void *volatile block = malloc(4096), *volatile next = malloc(4096);
  void (*volatile release)(void *) = free;
  release(block);
  release(block);
  release(next);
}

static void say(int signal) { require(signal && write(1, "handled\n", 8) == 8, "write"); }

static void say_and_raise(int number) {
  say(number);
  signal(number, SIG_DFL);
  raise(number);
}

static void handle(int signal, void (*handler)(int), int flags) {
  sigaction(signal, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
}

static void end_in_sigsuspend(void) {
  sigset_t all, none;
  sigfillset(&all);
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &all, NULL);
  raise(SIGTERM);
  sigsuspend(&none);
}

static const char *name_of(void (*handler)(int)) {
  return handler == SIG_DFL ? "default" : handler == SIG_IGN ? "ignore" : handler == say ? "own" : "other";
}

static void *print_state(void *unused) {
  for (int number = 1; number < 32; number++) {
    struct sigaction action;
    sigaction(number, NULL, &action);
    printf("%d %s %#x %d %d, ", number, name_of(action.sa_handler), (unsigned)action.sa_flags,
           sigismember(&action.sa_mask, number), action.sa_restorer != NULL);
  }
  stack_t stack;
  sigaltstack(NULL, &stack);
  printf("stack %d %zu\n", stack.ss_flags, stack.ss_size);
  return unused;
}

static void print_actions(void) {
  static char own_stack[1 << 16];
  print_state(NULL);
  on_a_thread(print_state);
  puts(name_of(signal(SIGINT, say)));
  puts(name_of(signal(SIGABRT, say)));
  puts(name_of(sysv_signal(SIGTERM, say)));
  puts(name_of(signal(SIGHUP, SIG_IGN)));
  sigaltstack(&(stack_t){.ss_sp = own_stack, .ss_size = sizeof own_stack}, NULL);
  print_state(NULL);
  raise(SIGABRT);
  raise(SIGTERM);
  puts(name_of(signal(SIGINT, SIG_DFL)));
  puts(name_of(signal(SIGABRT, SIG_DFL)));
  sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
  print_state(NULL);
}

/* Prints what a core dump would say of a child's fault: the last signal, and where it came. */
static void watch_a_fault(void) {
  const pid_t child = fork();
  if (child == 0) {
    require(ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0, "ptrace");
    run_kernels();
    fault();
  }
  int status;
  siginfo_t info = {0};
  struct user_regs_struct registers = {0};
  while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
    ptrace(PTRACE_GETSIGINFO, child, NULL, &info);
    ptrace(PTRACE_GETREGS, child, NULL, &registers);
    ptrace(PTRACE_CONT, child, NULL, (void *)(long)WSTOPSIG(status));
  }
  printf("signal %d, code %d, address %p, at %+lld\n", WTERMSIG(status), info.si_code, info.si_addr,
         (long long)(registers.rip - (uintptr_t)watch_a_fault));
  exit(0);
}

static void *raise_cancelled(void *unused) {
  pthread_cancel(pthread_self());
  raise(SIGTERM);
  return unused;
}

static void *exit_cancelled(void *unused) {
  pthread_cancel(pthread_self());
  _exit(unused ? 0 : 7);
}

static void *kill_and_exit(void *unused) {
  kill(getpid(), SIGTERM);
  _exit(unused ? 0 : 1);
}

static void kill_children(void) {
  for (int i = 0, status; i < 20; i++) {
    if (fork() == 0) on_a_thread(kill_and_exit);
    require(wait(&status) > 0 && WIFSIGNALED(status), "the child's end by its signal");
  }
  exit(7);
}

static void use_much_stack(int signal) {
  volatile char frame[4 << 20];
  for (size_t left = sizeof frame; left > 0; left -= 512) frame[left - 1] = (char)signal;
}

/* Too small for a handler, with nothing below it. */
static void use_small_signal_stack(void) {
  char *mapping = mmap(NULL, 1 << 17, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(mapping + (1 << 16), 4096, PROT_READ | PROT_WRITE);
  sigaltstack(&(stack_t){.ss_sp = mapping + (1 << 16), .ss_size = 4096}, NULL);
}

static void (*leave)(int);

static void leave_now(int signal) { leave(signal ? 7 : 0); }

static void leave_in_launch(void (*way)(int)) {
  leave = way;
  handle(SIGSEGV, leave_now, 0);
  zeCommandListAppendLaunchKernel(work.list, work.increment, (void *)nowhere, NULL, 0, NULL);
}

static void *launch_one(void *unused) {
  workload_launch(&work, work.increment);
  ZE(zeCommandListHostSynchronize(work.list, UINT64_MAX));
  return unused;
}

static void launch_on_small_stack(void) {
  pthread_t thread;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 40 << 10);
  require(pthread_create(&thread, &attributes, launch_one, NULL) == 0, "pthread_create");
  pthread_join(thread, NULL);
}

#define WAY(name) if (strcmp(argv[1], name) == 0)

int main(int argc, char **argv) {
  require(argc > 1, "a way to end");
  setvbuf(stdout, NULL, _IOLBF, 0);
  forbid_core();
  for (int number = 1; number < 32; number++) signal(number, SIG_DFL);
  WAY("watched-fault") watch_a_fault();
  WAY("early-handler") handle(SIGSEGV, say, SA_RESETHAND);
  run_kernels();
  WAY("kill") kill(getpid(), atoi(argv[2])), pause();
  WAY("abort") abort();
  WAY("fault") fault();
  WAY("early-handler") fault();
  WAY("overflow") overflow(NULL);
  WAY("overflow-on-a-thread") on_a_thread(overflow);
  WAY("free-twice") free_twice();
  WAY("fault-in-launch") zeCommandListAppendLaunchKernel(work.list, work.increment, (void *)nowhere, NULL, 0, NULL);
  WAY("fault-at-exit") atexit(fault);
  WAY("sigsuspend") end_in_sigsuspend();
  WAY("abort-handler") handle(SIGABRT, say, 0), abort();
  WAY("one-shot-handler") handle(SIGSEGV, say, SA_RESETHAND), fault();
  WAY("raising-handler") handle(SIGTERM, say_and_raise, 0), raise(SIGTERM);
  WAY("raise-cancelled") on_a_thread(raise_cancelled);
  WAY("exit-cancelled") on_a_thread(exit_cancelled);
  WAY("kill-and-exit") on_a_thread(kill_and_exit);
  WAY("kill-children") kill_children();
  WAY("large-handler") handle(SIGUSR1, use_much_stack, SA_ONSTACK), raise(SIGUSR1), exit(7);
  WAY("small-signal-stack") use_small_signal_stack(), raise(atoi(argv[2]));
  WAY("exit-in-launch") leave_in_launch(exit);
  WAY("_exit-in-launch") leave_in_launch(_exit);
  WAY("small-stack") launch_on_small_stack();
  WAY("actions") print_actions();
}
#endif
