/* The start-up code of a cross-built program or DLL, in place of Microsoft's `msvcrt.lib`. */

#pragma once

typedef void (*Function)(void);
typedef struct {
  Function *first, *last, *end;
} OnexitTable;

/* A DLL's own exit handlers, which run when it is detached. Null in a program. */
extern OnexitTable *module_onexit_table;

void run_constructors(void);
