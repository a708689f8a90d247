/* The library through which stacks.py fills device memory. Built as a program, it first takes a
 * stack without Python, and then runs its other arguments on the libpython that the first names. */

#define _GNU_SOURCE
#include "../../../../../samples/workload.h"

#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>

static Workload work;
static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t entered, is_held, filled;

void start(void) {
  work = workload_open(getenv("WORKLOAD"));
  sem_init(&entered, 0, 0), sem_init(&is_held, 0, 0), sem_init(&filled, 0, 0);
}

void fill(int size) {
  pthread_mutex_lock(&list_lock);
  ZE(zeCommandListAppendMemoryFill(work.list, work.words, "x", 1, size, NULL, 0, NULL));
  ZE(zeCommandListHostSynchronize(work.list, UINT64_MAX));
  pthread_mutex_unlock(&list_lock);
}

/* With these three, one thread fills while another has the interpreter's lock and waits for it. */
void fill_while_held(int size) { sem_post(&entered), sem_wait(&is_held), fill(size), sem_post(&filled); }
void await_fill(void) { sem_wait(&entered); }
void hold(void) { sem_post(&is_held), sem_wait(&filled); }

int main(int argc, char **argv) {
  start();
  void *python = dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL);
  require(python != NULL, argv[1]);
  /* It is loaded, but has not started. */
  start();
  int (*run)(int, char **) = (int (*)(int, char **))dlsym(python, "Py_BytesMain");
  const int status = run(argc - 1, argv + 1);
  /* It has ended. */
  start();
  return status;
}
