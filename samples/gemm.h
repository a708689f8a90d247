// The matrix multiplication that the GEMM samples trace. It knows nothing of PTI.

#ifndef GEMM_H
#define GEMM_H

#include <sycl/sycl.hpp>
#include <vector>

class Gemm;

// Square matrices of small whole numbers, whose product is exact in floats.
struct Matrices {
  static constexpr size_t kOrder = 64;
  std::vector<float> a, b, product;

  Matrices() : a(kOrder * kOrder), b(a), product(a) {
    for (size_t i = 0; i < a.size(); i++) {
      a[i] = i % 7;
      b[i] = i % 5;
    }
  }

  template <typename Matrix>
  static float element(const Matrix &a, const Matrix &b, size_t index) {
    float sum = 0;
    for (size_t k = 0; k < kOrder; k++)
      sum += a[index - index % kOrder + k] * b[k * kOrder + index % kOrder];
    return sum;
  }

  bool product_is_right() const {
    for (size_t i = 0; i < product.size(); i++)
      if (product[i] != element(a, b, i)) return false;
    return true;
  }

  // The runtime copies the buffers to the device, and the product back when its buffer ends.
  void multiply(sycl::queue &queue) {
    sycl::buffer<float> left(a), right(b), result(product);
    queue.submit([&](sycl::handler &group) {
      sycl::accessor x(left, group, sycl::read_only), y(right, group, sycl::read_only);
      sycl::accessor z(result, group, sycl::write_only, sycl::no_init);
      group.parallel_for<Gemm>(sycl::nd_range<1>(z.size(), kOrder), [=](sycl::nd_item<1> item) {
        z[item.get_global_id(0)] = element(x, y, item.get_global_id(0));
      });
    });
  }
};

#endif
