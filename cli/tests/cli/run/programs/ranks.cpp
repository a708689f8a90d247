// Two ranks of oneCCL that take steps together. Rank 1 has more to do in each, unless there is an
// argument.

#include <level_zero/ze_api.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <oneapi/ccl.hpp>
#include <vector>

// Rank 0 leaves the address of its store in a file.
static ccl::shared_ptr_class<ccl::kvs> meet(int rank) {
  ccl::kvs::address_type address;
  if (rank == 0) {
    auto store = ccl::create_main_kvs();
    address = store->get_address();
    std::ofstream("draft").write(address.data(), address.size());
    std::rename("draft", "address");
    return store;
  }
  while (!std::ifstream("address").read(address.data(), address.size())) usleep(10000);
  return ccl::create_kvs(address);
}

int main(int argc, char **) {
  if (zeInit(0) != ZE_RESULT_SUCCESS) return 1;
  const int rank = std::atoi(std::getenv("PMI_RANK"));
  ccl::init();
  auto communicator = ccl::create_communicator(2, rank, meet(rank));
  std::vector<float> mine(256, 3), sum(mine.size());
  for (int step = 0; step < 4; step++) {
    usleep(argc > 1 ? 500000 : rank * 500000);
    ccl::allreduce(mine.data(), sum.data(), mine.size(), ccl::reduction::sum, communicator).wait();
  }
  return sum[0] == 6 ? 0 : 1;
}
