// SYCL's calls as C functions. The kernel comes from SPIR-V, so any C++ compiler builds this.

#include <sycl/sycl.hpp>

namespace ext = sycl::ext::oneapi::experimental;

using Graph = ext::command_graph<ext::graph_state::modifiable>;
using ExecutableGraph = ext::command_graph<ext::graph_state::executable>;

extern "C" {

sycl::queue *queue_new(bool in_order, bool profiling) {
  const sycl::property::queue::in_order order;
  const sycl::property::queue::enable_profiling times;
  if (in_order) return profiling ? new sycl::queue({order, times}) : new sycl::queue(order);
  return profiling ? new sycl::queue(times) : new sycl::queue;
}

void queue_wait(sycl::queue *queue) { queue->wait(); }

void *host_memory(sycl::queue *queue, size_t bytes) { return sycl::malloc_host(bytes, *queue); }

sycl::kernel *kernel_new(sycl::queue *queue, const std::byte *spirv, size_t bytes, const char *name) {
  const std::vector<std::byte> code(spirv, spirv + bytes);
  auto source = ext::create_kernel_bundle_from_source(queue->get_context(), ext::source_language::spirv, code);
  return new sycl::kernel(ext::build(source).ext_oneapi_get_kernel(name));
}

void kernel_delete(sycl::kernel *kernel) { delete kernel; }

// `after` may be null.
sycl::event *launch(sycl::queue *queue, const sycl::kernel *kernel, const sycl::event *after) {
  return new sycl::event(queue->submit([&](sycl::handler &group) {
    if (after) group.depends_on(*after);
    group.parallel_for(sycl::nd_range<1>(8, 1), *kernel);
  }));
}

sycl::event *copy(sycl::queue *queue, void *to, const void *from, size_t bytes) {
  return new sycl::event(queue->memcpy(to, from, bytes));
}

sycl::event *fill(sycl::queue *queue, void *to, uint8_t value, size_t bytes) {
  return new sycl::event(queue->memset(to, value, bytes));
}

void event_wait(sycl::event *event) { event->wait(); }

bool event_is_complete(const sycl::event *event) {
  return event->get_info<sycl::info::event::command_execution_status>() ==
         sycl::info::event_command_status::complete;
}

uint64_t event_length_ns(const sycl::event *event) {
  namespace times = sycl::info::event_profiling;
  return event->get_profiling_info<times::command_end>() - event->get_profiling_info<times::command_start>();
}

void event_delete(sycl::event *event) { delete event; }

#if __LIBSYCL_MAJOR_VERSION >= 9

// A graph that the driver captures, as PyTorch's are.
Graph *graph_begin(sycl::queue *queue) {
  auto *graph = new Graph(*queue, {ext::property::graph::enable_native_recording()});
  graph->begin_recording(*queue);
  return graph;
}

ExecutableGraph *graph_finish(Graph *graph) {
  graph->end_recording();
  return new ExecutableGraph(graph->finalize());
}

void graph_delete(Graph *graph) { delete graph; }

sycl::event *replay(sycl::queue *queue, const ExecutableGraph *graph) {
  return new sycl::event(queue->ext_oneapi_graph(*graph));
}

#endif
}
