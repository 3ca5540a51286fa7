// Moves panels into shared memory, and results out of it, in 16-byte chunks whatever their alignment.
#pragma once

#include "cuda/kernels/async_copy.cuh"
#include "cuda/kernels/gemm_form.hpp"
#include "cuda/kernels/tiles.cuh"

namespace smalti::detail::cuda {

/// One thread's place in its team.
struct Teammate {
  unsigned rank;
  unsigned size;

  __device__ void barrier() const {
    if (warp_size % size == 0) {
      __syncwarp();
    } else {
      __syncthreads();
    }
  }
};

/// One operand of a tile, on its way through shared memory.
template <class T>
class StagedPanel {
  static constexpr int size = sizeof(T);
  /// What is moved singly: a complex number may straddle two chunks.
  static constexpr int word = alignof(T);

 public:
  /// `most_lines` and `most_depth` bound a stage. They are constants, which the loops unroll on.
  __device__ StagedPanel(const Panel<T, false>& source, const Staging& staging, int most_lines,
                         int most_depth)
      : source_(source),
        staging_(staging),
        most_(runs_of(most_lines, most_depth)),
        shift_(staging.aligned != 0
                   ? 0
                   : static_cast<int>(reinterpret_cast<Index>(source.data) & (chunk_bytes - staging.grain))) {
  }

  /// Starts to copy `depth` values along k, from `k` on. It copies the whole chunks that they lie in, but
  /// reads nothing from `end` on.
  __device__ void fetch(char* slot, Index k, int depth, const char* end, Teammate mate) const {
    const Runs runs = runs_of(source_.extent, depth);
    const char* first = reinterpret_cast<const char*>(source_.data + k * source_.k_stride);
    const unsigned chunks =
        divide_up(most_.bytes + (staging_.aligned != 0 ? 0 : chunk_bytes - word), chunk_bytes);
    const auto each_chunk = [&](int run, int part, const auto& copy) {
      const int at = part * chunk_bytes - lead(run);
      if (run < runs.count && at < runs.bytes) copy(place(slot, run) + at, first + run * stride() + at);
    };
    const char* last_run = first + larger<Index>(0, (runs.count - 1) * stride());
    const bool whole_chunks = staging_.aligned != 0 && runs.bytes % chunk_bytes == 0;
    if (whole_chunks || last_run + runs.bytes + chunk_bytes - word <= end) {
      for_each_task<true>(chunks, mate,
                          [&](int run, int part) { each_chunk(run, part, start_copy<chunk_bytes>); });
      return;
    }
    for_each_task<false>(chunks, mate, [&](int run, int part) {
      each_chunk(run, part, [&](char* to, const char* from) {
        if (from + chunk_bytes <= end) return start_copy<chunk_bytes>(to, from);
#pragma unroll 1
        for (; from < end; from += word, to += word) start_copy<word>(to, from);
      });
    });
  }

  /// Stores `depth` values along k from the slot, and not a byte more.
  __device__ void store(char* slot, int depth, Teammate mate) const {
    const Runs runs = runs_of(source_.extent, depth);
    char* first = reinterpret_cast<char*>(const_cast<T*>(source_.data));
    const auto head = [&](int run) { return smaller(-lead(run) & (chunk_bytes - 1), runs.bytes); };
    for_each_task<true>(most_.bytes / chunk_bytes, mate, [&](int run, int part) {
      const int at = head(run) + part * chunk_bytes;
      if (run < runs.count && at + chunk_bytes <= runs.bytes)
        copy_now<chunk_bytes>(first + run * stride() + at, place(slot, run) + at);
    });
    if (staging_.aligned != 0 && runs.bytes % chunk_bytes == 0) return;
    for_each_task<true>(
        (staging_.aligned != 0 ? 1 : 2) * (chunk_bytes / word - 1), mate, [&](int run, int part) {
          const int at =
              part * word + (part * word < head(run) ? 0 : (runs.bytes - head(run)) & -chunk_bytes);
          if (run < runs.count && at < runs.bytes)
            copy_now<word>(first + run * stride() + at, place(slot, run) + at);
        });
  }

  __device__ Panel<T, true> in(const char* slot) const {
    const bool along_k = staging_.along_k != 0;
    return {reinterpret_cast<const T*>(slot + shift_), along_k ? staging_.pitch : 1,
            along_k ? 1 : staging_.pitch, source_.extent, source_.conjugate};
  }

 private:
  struct Runs {
    int count;
    int bytes;
  };
  __device__ Runs runs_of(int lines, int depth) const {
    if (staging_.one_run != 0) return {1, size * lines * depth};
    return staging_.along_k != 0 ? Runs{lines, size * depth} : Runs{depth, size * lines};
  }
  __device__ Index stride() const {
    return size * (staging_.along_k != 0 ? source_.line_stride : source_.k_stride);
  }
  /// How far into its first chunk a run begins.
  __device__ int lead(int run) const {
    return staging_.aligned != 0
               ? 0
               : (shift_ + run * static_cast<int>(stride() & (chunk_bytes - 1))) & (chunk_bytes - 1);
  }
  __device__ char* place(char* slot, int run) const { return slot + shift_ + run * staging_.pitch * size; }

  /// Deals `parts` tasks for each run to the team. The visitor must check its run, or for a lone run its
  /// part.
  template <bool Unrolled, class Visit>
  __device__ void for_each_task(unsigned parts, Teammate mate, const Visit& visit) const {
#pragma unroll(Unrolled ? 32 : 1)
    for (unsigned pass = 0; pass < divide_up(most_.count * parts, mate.size); ++pass) {
      const unsigned task = pass * mate.size + mate.rank;
      visit(static_cast<int>(staging_.one_run != 0 ? 0 : task / parts),
            static_cast<int>(staging_.one_run != 0 ? task : task % parts));
    }
  }

  Panel<T, false> source_;
  Staging staging_;
  Runs most_;
  int shift_;
};

}  // namespace smalti::detail::cuda
