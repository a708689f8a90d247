/* Another tool's XPTI subscriber, which counts the runtime's calls. */

#include <stdint.h>
#include <string.h>

#ifndef STREAM
#define STREAM "ur.call"
#endif

typedef void Callback(uint16_t, void *, void *, uint64_t, const void *);
uint8_t xptiRegisterStream(const char *name);
int32_t xptiRegisterCallback(uint8_t stream, uint16_t trace_point, Callback *callback);

enum { CALL_BEGIN = 28 };

static uint64_t calls, events;

uint64_t calls_seen(void) { return calls; }
uint64_t events_seen(void) { return events; }

static void count(uint16_t point, void *parent, void *event, uint64_t instance, const void *data) {
  (void)point, (void)parent, (void)instance, (void)data;
  calls++;
  events += event != NULL;
}

void xptiTraceInit(unsigned major, unsigned minor, const char *version, const char *stream) {
  (void)major, (void)minor, (void)version;
  if (strcmp(stream, STREAM) == 0)
    xptiRegisterCallback(xptiRegisterStream(stream), CALL_BEGIN, count);
}

void xptiTraceFinish(const char *stream) { (void)stream; }
