// Profiles three collectives of oneCCL, and prints the records and the losses. It opens the PTI
// library only then, unless the way it was linked or started has brought that in already.
// With an argument, a collective runs before that.

#include <dlfcn.h>
#include <pti/ptix.h>

#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <oneapi/ccl.hpp>
#include <vector>

static void *library;

#define PTI(function) reinterpret_cast<decltype(&function)>(dlsym(library, #function))
#define CHECK(call) ((call) == PTI_SUCCESS ? (void)0 : std::abort())

static void provide(unsigned char **buffer, size_t *size) {
  *buffer = static_cast<unsigned char *>(std::malloc(*size = 1 << 16));
}

static void print(unsigned char *buffer, size_t, size_t used) {
  pti_view_record_base *record = nullptr;
  while (PTI(ptiViewGetNextRecord)(buffer, used, &record) == PTI_SUCCESS) {
    auto *task = reinterpret_cast<pti_view_record_comms *>(record);
    std::printf("record %s %" PRIu64 "\n", task->_name, task->_send_size);
  }
  std::free(buffer);
}

int main(int argc, char **) {
  ccl::init();
  auto communicator = ccl::create_communicator(1, 0, ccl::create_main_kvs());
  std::vector<float> mine(256, 3), sum(mine.size()), all(mine.size());
  auto allreduce = [&] {
    ccl::allreduce(mine.data(), sum.data(), mine.size(), ccl::reduction::sum, communicator).wait();
  };
  if (argc > 1) allreduce();

  library = dlopen("libpti_view.so.1", RTLD_NOW);
  CHECK(PTI(ptiViewSetCallbacks)(provide, print));
  CHECK(PTI(ptiViewEnable)(PTI_VIEW_COMMUNICATION));
  allreduce();
  ccl::allgather(sum.data(), all.data(), sum.size(), communicator).wait();
  ccl::barrier(communicator).wait();
  CHECK(PTI(ptiViewDisable)(PTI_VIEW_COMMUNICATION));
  allreduce();
  CHECK(PTI(ptiFlushAllViews)());

  auto report = [](const char *name, ptix_loss_reason reason) {
    uint64_t count = 0;
    CHECK(PTI(ptixViewGetLostRecords)(reason, &count));
    if (count) std::printf("loss %s %" PRIu64 "\n", name, count);
  };
  report("all", PTIX_LOSS_ALL);
  report("ran-first", PTIX_LOSS_ONECCL_RAN_FIRST);
  report("not-connected", PTIX_LOSS_ONECCL_NOT_CONNECTED);
  return all == mine ? 0 : 1;
}
