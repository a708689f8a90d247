/* What a program exports that has a later Python in it. */

const char *Py_GetVersion(void) { return "3.99.0 (main) [GCC]"; }
