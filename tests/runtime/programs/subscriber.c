/* Another tool's XPTI subscriber, which counts the runtime's calls. */

#include <stdint.h>
#include <string.h>

typedef void Callback(uint16_t, void *, void *, uint64_t, const void *);
uint8_t xptiRegisterStream(const char *name);
int32_t xptiRegisterCallback(uint8_t stream, uint16_t trace_point, Callback *callback);

enum { CALL_BEGIN = 28 };

static uint64_t calls;

uint64_t calls_seen(void) { return calls; }

static void count(uint16_t point, void *parent, void *event, uint64_t instance, const void *data) {
  (void)point, (void)parent, (void)event, (void)instance, (void)data;
  calls++;
}

void xptiTraceInit(unsigned major, unsigned minor, const char *version, const char *stream) {
  (void)major, (void)minor, (void)version;
  if (strcmp(stream, "ur.call") == 0)
    xptiRegisterCallback(xptiRegisterStream(stream), CALL_BEGIN, count);
}

void xptiTraceFinish(const char *stream) { (void)stream; }
