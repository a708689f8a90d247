// A library that needs a recent libstdc++ and libgcc_s, when a recent GCC builds it.
#include <iostream>

// Streams take GLIBCXX_3.4.32, and this conversion GCC_13.0.0.
extern "C" void print_rounded(int number) {
  const volatile __bf16 rounded = static_cast<__bf16>(number / 3.0);
  std::cout << static_cast<float>(rounded) << std::endl;
}
