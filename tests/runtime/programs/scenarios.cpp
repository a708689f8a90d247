// SYCL work for the tests to trace, as a library with a C function for each scenario.

#include <sycl/sycl.hpp>
#include <thread>
#include <vector>

namespace graphs = sycl::ext::oneapi::experimental;

class Square;
class Single;
class OnBuffer;
class Node;

namespace {

constexpr size_t kCount = 64;
constexpr size_t kBytes = kCount * sizeof(int);

struct State {
  sycl::queue ordered{sycl::property::queue::in_order()};
  sycl::queue unordered;
  int *device = sycl::malloc_device<int>(kCount, ordered);
  int *host = sycl::malloc_host<int>(kCount, ordered);
  std::optional<graphs::command_graph<graphs::graph_state::executable>> graph;
};

State &state() {
  static State &state = *new State;
  return state;
}

sycl::event square(sycl::queue &queue) {
  int *data = state().device;
  return queue.parallel_for<Square>(sycl::nd_range<1>(kCount, 8), [=](sycl::nd_item<1> item) {
    data[item.get_global_id(0)] *= data[item.get_global_id(0)];
  });
}

}  // namespace

extern "C" {

void start() { state(); }

void one_kernel() { square(state().ordered).wait(); }

void five_kernels() {
  for (int launch = 0; launch < 5; launch++) square(state().unordered);
  state().unordered.wait();
}

// The first adapter puts the copy on a list of the copy engine, and waits only for that.
void five_kernels_and_a_copy() {
  State &s = state();
  for (int launch = 0; launch < 5; launch++) square(s.ordered);
  s.ordered.memcpy(s.host, s.device, kBytes);
  s.ordered.wait();
}

void hundred_kernels() {
  for (int launch = 0; launch < 100; launch++) square(state().ordered);
  state().ordered.wait();
}

// Twenty queues, each gone before the next is made.
void short_lived_queues() {
  for (int i = 0; i < 20; i++) {
    sycl::queue queue{sycl::property::queue::in_order()};
    square(queue).wait();
  }
}

void allocation() { sycl::free(sycl::malloc_device<int>(kCount, state().ordered), state().ordered); }

// Two kernels, three copies and a fill, on two queues.
void pointers() {
  State &s = state();
  int *data = s.device;
  s.ordered.memset(data, 0, kBytes);
  s.ordered.memcpy(data, s.host, kBytes);
  square(s.ordered);
  s.ordered.submit([&](sycl::handler &group) { group.memcpy(s.host, data, kBytes); });
  s.ordered.wait();
  sycl::event single = s.unordered.single_task<Single>([=] { data[0] = 1; });
  s.unordered.memcpy(s.host, data, kBytes, single);
  s.unordered.wait();
}

// A kernel and the two copies that the runtime adds.
void buffers() {
  std::vector<int> numbers(kCount);
  {
    sycl::buffer<int> buffer(numbers);
    state().unordered.submit([&](sycl::handler &group) {
      sycl::accessor data(buffer, group);
      group.single_task<OnBuffer>([=] { data[0] = 1; });
    });
  }
  state().unordered.wait();
}

// A kernel that waits for a host task, so that one of the runtime's threads appends it.
void after_host_task() {
  std::atomic<bool> submitted{false};
  sycl::queue &queue = state().ordered;
  queue.submit([&](sycl::handler &group) {
    group.host_task([&] {
      while (!submitted) std::this_thread::yield();
    });
  });
  const sycl::event done = square(queue);
  submitted = true;
  // A wait would let this thread append it.
  using sycl::info::event::command_execution_status;
  while (done.get_info<command_execution_status>() != sycl::info::event_command_status::complete)
    std::this_thread::yield();
  queue.wait();
}

// Four threads with a queue each, and fifty kernels on each.
void threads() {
  std::vector<std::thread> all;
  for (int i = 0; i < 4; i++) {
    all.emplace_back([] {
      sycl::queue queue{sycl::property::queue::in_order()};
      for (int launch = 0; launch < 50; launch++) square(queue);
      queue.wait();
    });
  }
  for (std::thread &thread : all) thread.join();
}

// A kernel and a copy.
void build_graph() {
  State &s = state();
  int *data = s.device;
  graphs::command_graph graph(s.ordered);
  graph.begin_recording(s.ordered);
  s.ordered.single_task<Node>([=] { data[0] = 1; });
  s.ordered.memcpy(s.host, data, kBytes);
  graph.end_recording();
  s.graph = graph.finalize();
}

void run_graph() {
  state().ordered.ext_oneapi_graph(*state().graph);
  state().ordered.wait();
}
}
