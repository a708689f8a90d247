// A client whose clock callback throws in several ways. After each, it prints what its C++ runtime
// is left with. It is built both as a program and as a library.
#include <pti/pti_view.h>

#include <atomic>
#include <cstdio>
#include <exception>

namespace {

std::atomic<int> alive, thrown;

struct Counted {
  Counted() { ++alive; }
  Counted(const Counted &) { ++alive; }
  ~Counted() { --alive; }
};

thread_local void (*misbehave)();

uint64_t Clock() {
  const Counted local;
  if (misbehave) ++thrown, misbehave();
  return 1;
}

void Try(const char *name, void (*action)()) {
  thrown = 0;
  misbehave = action;
  ptiViewGetTimestamp();
  misbehave = nullptr;
  std::printf("%s: %s, %d alive, %d uncaught, %s current\n", name, thrown ? "thrown" : "not called",
              alive.load(), std::uncaught_exceptions(), std::current_exception() ? "one" : "none");
}

}  // namespace

extern "C" int throw_from_callbacks() {
  if (ptiViewSetTimestampCallback(Clock) != PTI_SUCCESS) return 1;
  Try("plain", [] { throw Counted(); });
  Try("stored", [] { std::rethrow_exception(std::make_exception_ptr(Counted())); });
#ifndef HIDDEN_RUNTIME
  try {
    throw Counted();
  } catch (const Counted &) {
    Try("rethrown", [] { throw; });
  }
  Try("afterwards", [] { throw 7; });
#endif
  return std::fflush(stdout);
}

int main() { return throw_from_callbacks(); }
