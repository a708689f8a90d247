// Traces oneCCL collectives, in a communicator of one process.

#include <cstring>
#include <oneapi/ccl.hpp>
#include <vector>

#include "../trace.h"

constexpr size_t kCount = 1024;

uint64_t bytes_sent_by(const char *name) {
  uint64_t bytes = 0;
  FOR_EACH_RECORD(record, PTI_VIEW_COMMUNICATION) {
    if (std::strcmp(record->communication._name, name) == 0)
      bytes += record->communication._send_size;
  }
  return bytes;
}

int main() {
  // oneCCL reports nothing without this.
  setenv("CCL_ITT_LEVEL", "1", 0);
  ccl::init();
  auto communicator = ccl::create_communicator(1, 0, ccl::create_main_kvs());
  std::vector<float> mine(kCount, 3), sum(kCount), all(kCount);

  const pti_view_kind views[] = {PTI_VIEW_COMMUNICATION, PTI_VIEW_INVALID};
  trace_start(views);
  ccl::allreduce(mine.data(), sum.data(), kCount, ccl::reduction::sum, communicator).wait();
  ccl::allgather(sum.data(), all.data(), kCount, communicator).wait();
  ccl::barrier(communicator).wait();
  trace_stop(views);

  EXPECT(sum == mine && all == mine);
  EXPECT(count_of(PTI_VIEW_COMMUNICATION) == 3);
  EXPECT(bytes_sent_by("allreduce") == kCount * sizeof(float));
  EXPECT(bytes_sent_by("allgather") == kCount * sizeof(float));
  puts("Results are correct");
}
