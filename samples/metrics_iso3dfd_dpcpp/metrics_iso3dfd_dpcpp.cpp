// Samples the GPU's counters while SYCL moves a wave through a cube, by finite differences of the
// eighth order in space and the second in time.

#include <cmath>
#include <sycl/sycl.hpp>
#include <vector>

#include "../counters.h"

class Iso3dfd;

constexpr int kRadius = 4, kInner = 32, kSide = kInner + 2 * kRadius, kSteps = 20;
constexpr int kPoints = kSide * kSide * kSide;

constexpr int index_of(int x, int y, int z) {
  return ((z + kRadius) * kSide + y + kRadius) * kSide + x + kRadius;
}

// Replaces a point's past value with its next one.
inline void advance(const float *now, float *past, int point) {
  constexpr float weights[] = {-205.0f / 72, 8.0f / 5, -1.0f / 5, 8.0f / 315, -1.0f / 560};
  constexpr float courant_squared = 0.1f;
  float laplacian = 3 * weights[0] * now[point];
  for (int distance = 1; distance <= kRadius; distance++) {
    for (int stride = distance; stride <= distance * kSide * kSide; stride *= kSide) {
      laplacian += weights[distance] * (now[point - stride] + now[point + stride]);
    }
  }
  past[point] = 2 * now[point] - past[point] + courant_squared * laplacian;
}

std::vector<float> on_gpu(sycl::queue &queue, std::vector<float> wave) {
  float *now = sycl::malloc_device<float>(kPoints, queue);
  float *past = sycl::malloc_device<float>(kPoints, queue);
  queue.copy(wave.data(), now, kPoints);
  queue.copy(wave.data(), past, kPoints);
  const sycl::nd_range<3> cube({kInner, kInner, kInner}, {1, 4, kInner});
  for (int step = 0; step < kSteps; step++, std::swap(now, past)) {
    queue.parallel_for<Iso3dfd>(cube, [=](sycl::nd_item<3> item) {
      const auto id = item.get_global_id();
      advance(now, past, index_of(id[2], id[1], id[0]));
    });
  }
  queue.copy(now, wave.data(), kPoints).wait();
  sycl::free(now, queue);
  sycl::free(past, queue);
  return wave;
}

std::vector<float> on_host(std::vector<float> now) {
  std::vector<float> past = now;
  for (int step = 0; step < kSteps; step++, std::swap(now, past)) {
    for (int i = 0; i < kInner * kInner * kInner; i++) {
      advance(now.data(), past.data(), index_of(i % kInner, i / kInner % kInner, i / kInner / kInner));
    }
  }
  return now;
}

int main() {
  std::vector<float> start(kPoints);
  start[index_of(kInner / 2, kInner / 2, kInner / 2)] = 1;
  sycl::queue queue(sycl::gpu_selector_v, sycl::property::queue::in_order());
  // A PTI device is a Level Zero one.
  const pti_device_handle_t device =
      sycl::get_native<sycl::backend::ext_oneapi_level_zero>(queue.get_device());

  CHECK(ptiMetricsEnable(nullptr));
  auto *groups = list_groups(device);
  const auto *group = find_group(groups, "ComputeBasic", PTI_METRIC_GROUP_TYPE_TIME_BASED);
  start_sampling(device, group);
  const std::vector<float> wave = on_gpu(queue, start);
  stop_sampling(device, group);
  free_groups(groups);
  CHECK(ptiMetricsDisable(nullptr));

  const std::vector<float> expected = on_host(start);
  for (int point = 0; point < kPoints; point++) {
    if (!(std::fabs(wave[point] - expected[point]) < 1e-5f)) fail("The wave differs from", "the host's");
  }
  puts("Results are correct");
}
