// Traces oneCCL collectives, in a communicator of one process.

#include <cstring>
#include <oneapi/ccl.hpp>
#include <vector>

#include "../trace.h"

constexpr size_t kCount = 1024;

size_t count_named(const char *name) {
  size_t count = 0;
  FOR_EACH_RECORD(record, PTI_VIEW_COMMUNICATION) {
    count += std::strcmp(record->communication._name, name) == 0;
  }
  return count;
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
  EXPECT(count_named("allreduce") == 1 && count_named("allgather") == 1);
  puts("Results are correct");
}
