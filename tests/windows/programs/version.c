/* Prints the version of the PTI library. It needs no header, so that either compiler builds it. */

const char *ptiVersionString(void);
int puts(const char *);

int main(void) { return puts(ptiVersionString()) < 0; }
