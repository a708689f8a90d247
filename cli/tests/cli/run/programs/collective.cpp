// A oneCCL program with no profiler in it. The build for CPUs leaves Level Zero to its caller.

#include <level_zero/ze_api.h>

#include <oneapi/ccl.hpp>
#include <vector>

int main() {
  if (zeInit(0) != ZE_RESULT_SUCCESS) return 1;
  ccl::init();
  auto communicator = ccl::create_communicator(1, 0, ccl::create_main_kvs());
  std::vector<float> mine(256, 3), sum(mine.size());
  ccl::allreduce(mine.data(), sum.data(), mine.size(), ccl::reduction::sum, communicator).wait();
  return sum == mine ? 0 : 1;
}
