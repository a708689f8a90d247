/* The entry point of a console program. */

#include "startup.h"

enum { CONSOLE_APP = 1, UNEXPANDED_ARGUMENTS = 1 };

int main(int, char **);
void exit(int);
void _set_app_type(int);
int _configure_narrow_argv(int);
int _initialize_narrow_environment(void);
int *__p___argc(void);
char ***__p___argv(void);

void mainCRTStartup(void) {
  _set_app_type(CONSOLE_APP);
  _configure_narrow_argv(UNEXPANDED_ARGUMENTS);
  _initialize_narrow_environment();
  run_constructors();
  exit(main(*__p___argc(), *__p___argv()));
}
