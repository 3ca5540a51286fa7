// Copies from global to shared memory that a thread need not wait for.
#pragma once

namespace smalti::detail::cuda {

template <int Bytes>
__device__ inline void copy_now(void* to, const void* from) {
  if constexpr (Bytes == 16) {
    *static_cast<uint4*>(to) = *static_cast<const uint4*>(from);
  } else if constexpr (Bytes == 8) {
    *static_cast<uint2*>(to) = *static_cast<const uint2*>(from);
  } else if constexpr (Bytes == 4) {
    *static_cast<unsigned*>(to) = *static_cast<const unsigned*>(from);
  } else {
    *static_cast<unsigned short*>(to) = *static_cast<const unsigned short*>(from);
  }
}

/// Both ends are aligned to `Bytes`. The hardware has no such copy of 2 bytes, so that one waits.
template <int Bytes>
__device__ inline void start_copy(void* shared, const void* global) {
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(shared));
  if constexpr (Bytes == 16) {
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16;" ::"r"(address), "l"(global) : "memory");
  } else if constexpr (Bytes >= 4) {
    asm volatile("cp.async.ca.shared.global.L2::128B [%0], [%1], %2;" ::"r"(address), "l"(global), "n"(Bytes)
                 : "memory");
  } else {
    copy_now<Bytes>(shared, global);
  }
}

/// A complex number may be aligned only as its parts are.
template <class T>
__device__ inline void start_element_copy(T* shared, const T* global) {
#pragma unroll
  for (int at = 0; at < sizeof(T); at += alignof(T))
    start_copy<alignof(T)>(reinterpret_cast<char*>(shared) + at, reinterpret_cast<const char*>(global) + at);
}

/// Closes a group of this thread's copies.
__device__ inline void commit_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

/// Waits until no more than `Pending` groups are under way.
template <int Pending>
__device__ inline void await_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
}

}  // namespace smalti::detail::cuda
