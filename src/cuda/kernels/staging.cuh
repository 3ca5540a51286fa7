// Moves panels into shared memory, and results out of it, in 16-byte chunks whatever their alignment.
#pragma once

#include "cuda/kernels/gemm_form.hpp"
#include "cuda/kernels/tiles.cuh"

namespace smalti::detail::cuda {

__device__ inline int offset_in_chunk(const void* address) {
  return static_cast<int>(reinterpret_cast<unsigned long long>(address) % chunk_bytes);
}

/// Reads only the first `bytes` of a chunk, so that nothing past the end of an array is touched.
__device__ inline void start_copy(char* shared, const char* global, int bytes) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(
                   static_cast<unsigned>(__cvta_generic_to_shared(shared))),
               "l"(global), "r"(bytes)
               : "memory");
}
__device__ inline void commit_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }
template <int Pending>
__device__ inline void await_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
}

/// One thread's place in its team.
struct Member {
  unsigned rank;
  unsigned size;
};

/// One operand of a tile, on its way through shared memory.
template <class T>
class StagedPanel {
 public:
  /// `most_lines` and `most_depth` bound a stage. They are constants, which the loops unroll on.
  __device__ StagedPanel(const Panel<T, false>& source, const Staging& staging, int most_lines,
                         int most_depth)
      : source_(source),
        staging_(staging),
        most_lines_(most_lines),
        most_depth_(most_depth),
        shift_(staging.aligned != 0 ? 0 : offset_in_chunk(source.data)) {}

  /// Starts to copy `depth` values along k, from `k` on. The first chunk of a run may begin before it.
  __device__ void fetch(char* slot, Index k, int depth, Member member) const {
    constexpr int size = sizeof(T);
    const bool along_k = staging_.along_k != 0;
    const bool one_run = staging_.one_run != 0;
    const int length = size * (one_run ? depth * source_.extent : along_k ? depth : source_.extent);
    const int runs = one_run ? 1 : along_k ? source_.extent : depth;
    const int most_length = size * (one_run   ? most_depth_ * most_lines_
                                    : along_k ? most_depth_
                                              : most_lines_);
    const unsigned most_runs = one_run ? 1 : along_k ? most_lines_ : most_depth_;
    const unsigned chunks =
        divide_up(most_length + (staging_.aligned != 0 ? 0 : chunk_bytes - alignof(T)), chunk_bytes);
    const Index stride = size * (along_k ? source_.line_stride : source_.k_stride);
    const char* first = reinterpret_cast<const char*>(source_.data + k * source_.k_stride);
#pragma unroll
    for (unsigned pass = 0; pass < divide_up(most_runs * chunks, member.size); ++pass) {
      const unsigned task = pass * member.size + member.rank;
      const int run = one_run ? 0 : static_cast<int>(task / chunks);
      const int lead = staging_.aligned != 0 ? 0 : (shift_ + run * static_cast<int>(stride & 15)) & 15;
      const int at = static_cast<int>(one_run ? task : task % chunks) * chunk_bytes - lead;
      if (run < runs && at < length) {
        start_copy(slot + shift_ + run * staging_.pitch * size + at, first + run * stride + at,
                   smaller(length - at, chunk_bytes));
      }
    }
  }

  __device__ Panel<T, true> in(const char* slot) const {
    const bool along_k = staging_.along_k != 0;
    return {reinterpret_cast<const T*>(slot + shift_), along_k ? staging_.pitch : 1,
            along_k ? 1 : staging_.pitch, source_.extent, source_.conjugate};
  }

 private:
  Panel<T, false> source_;
  Staging staging_;
  int most_lines_;
  int most_depth_;
  int shift_;
};

/// The whole block stores `count` contiguous elements. Both ends have the same offset from a chunk.
template <class T>
__device__ void store_contiguous(T* global, const T* shared, int count, int threads) {
  using Word = RealOf<T>;  // a complex number may straddle two chunks
  constexpr int word = sizeof(T) < sizeof(Word) ? sizeof(T) : sizeof(Word);
  struct alignas(word) Small {
    char bytes[word];
  };
  char* to = reinterpret_cast<char*>(global);
  const char* from = reinterpret_cast<const char*>(shared);
  const int bytes = count * static_cast<int>(sizeof(T));
  const int head = smaller(bytes, (chunk_bytes - offset_in_chunk(global)) % chunk_bytes);
  const int tail = bytes - (bytes - head) % chunk_bytes;
  const int rank = static_cast<int>(threadIdx.x);
  for (int at = head + rank * chunk_bytes; at < tail; at += threads * chunk_bytes) {
    *reinterpret_cast<uint4*>(to + at) = *reinterpret_cast<const uint4*>(from + at);
  }
  const int at = rank * word < head ? rank * word : rank * word - head + tail;
  if (at < bytes) *reinterpret_cast<Small*>(to + at) = *reinterpret_cast<const Small*>(from + at);
}

}  // namespace smalti::detail::cuda
