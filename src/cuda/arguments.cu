// Sends bytes to the device inside a kernel's arguments.
#include <cstring>

#include "cuda/launcher.hpp"

namespace smalti::detail::cuda {
namespace {

constexpr int chunks = 252;  // within the 4 KiB that every driver takes

struct Parcel {
  uint4 data[chunks];
};

__global__ void unpack(const __grid_constant__ Parcel parcel, uint4* to) {
  to[threadIdx.x] = parcel.data[threadIdx.x];
}

}  // namespace

void send_as_arguments(const Stream& stream, const void* from, std::size_t bytes, void* to) {
  for (std::size_t at = 0; at < bytes; at += sizeof(Parcel)) {
    const std::size_t part = smaller(bytes - at, sizeof(Parcel));
    Parcel parcel{};
    std::memcpy(&parcel, static_cast<const char*>(from) + at, part);
    stream.launch(unpack, {1, static_cast<int>(divide_up(part, sizeof(uint4)))}, parcel,
                  static_cast<uint4*>(to) + at / sizeof(uint4));
  }
}

}  // namespace smalti::detail::cuda
