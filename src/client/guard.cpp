// Calls the client's callbacks. A C++ exception must be caught before it reaches a Rust frame.

#include <cstddef>
#include <cstdint>

template <typename Call>
static bool returns(Call call) noexcept {
  try {
    call();
    return true;
  } catch (...) {
    return false;
  }
}

extern "C" {

bool pti_guard_request(void (*callback)(unsigned char**, size_t*), unsigned char** buffer,
                       size_t* size) {
  return returns([&] { callback(buffer, size); });
}

bool pti_guard_complete(void (*callback)(unsigned char*, size_t, size_t), unsigned char* buffer,
                        size_t size, size_t used) {
  return returns([&] { callback(buffer, size, used); });
}

bool pti_guard_listener(void (*callback)(uint32_t, uint32_t, uint32_t, void*, void*, void*, void**),
                        uint32_t domain, uint32_t group, uint32_t api, void* context, void* data,
                        void* user_data, void** slot) {
  return returns([&] { callback(domain, group, api, context, data, user_data, slot); });
}

bool pti_guard_timestamp(uint64_t (*callback)(), uint64_t* time) {
  return returns([&] { *time = callback(); });
}
}
