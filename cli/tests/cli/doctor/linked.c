/* Needs whichever PTI library it is linked with, and must never be run. */
#include <stdio.h>

const char *ptiVersionString(void);

int main(void) { return printf("the program ran on %s\n", ptiVersionString()); }
