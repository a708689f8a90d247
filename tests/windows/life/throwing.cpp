// A client whose clock callback throws in several ways. It needs no header of a C++ runtime, so it
// builds for Microsoft's exceptions and for MinGW's. Its status is the number of the way that failed.
#include <pti/pti_view.h>

namespace {

int alive, thrown;
void (*misbehave)();

struct Counted {
  Counted() { ++alive; }
  Counted(const Counted &) { ++alive; }
  ~Counted() { --alive; }
};

uint64_t Clock() {
  const Counted local;
  if (misbehave) ++thrown, misbehave();
  return 1;
}

// Whether the library caught the exception, and all that it left behind was destroyed.
bool Survives(void (*action)()) {
  thrown = 0;
  misbehave = action;
  try {
    ptiViewGetTimestamp();
  } catch (...) {
    return false;
  }
  misbehave = nullptr;
  return thrown && !alive && ptiViewGetTimestamp() == 1;
}

void ThrowAgain() {
  try {
    const Counted local;
    throw Counted();
  } catch (const Counted &) {
    throw;
  }
}

void ThrowAnother() {
  try {
    throw Counted();
  } catch (const Counted &) {
    throw Counted();
  }
}

}  // namespace

int main() {
  if (ptiViewSetTimestampCallback(Clock) != PTI_SUCCESS) return 100;
  void (*const ways[])() = {[] { throw Counted(); }, [] { throw 7; }, ThrowAgain, ThrowAnother};
  int number = 0;
  for (const auto way : ways)
    if (++number, !Survives(way)) return number;
  return 0;
}
