// Unknowns in global memory, where each real number is its own ready flag: all ones until it is known.
#pragma once

#include <type_traits>

#include "cuda/kernels/relaxed.cuh"
#include "cuda/kernels/slice_lane.cuh"

namespace smalti::detail::cuda {

template <class T, int Width>
class Mailbox {
  using Word = std::conditional_t<sizeof(RealOf<T>) == 4, unsigned, unsigned long long>;
  static constexpr int words = Width * sizeof(T) / sizeof(Word);
  static constexpr int at_once = smaller<int>(words, 16 / sizeof(Word));
  static constexpr Word pending = ~Word{0};

 public:
  using Unknown = Lump<T, Width>;
  __device__ explicit Mailbox(Unknown* places) : words_(reinterpret_cast<Word*>(places)) {}

  /// A result with the pending pattern is a NaN, and goes out as another NaN.
  __device__ void post(unsigned position, const Unknown& value) const {
    Word own[words];
    memcpy(own, &value, sizeof value);
#pragma unroll
    for (int i = 0; i < words; ++i) own[i] = smaller<Word>(own[i], pending - 1);
#pragma unroll
    for (int i = 0; i < words; i += at_once)
      store_relaxed<at_once>(words_ + Index{position} * words + i, own + i);
  }

  __device__ bool has(unsigned position) const {
    Word first = 0;
    load_relaxed<1>(words_ + Index{position} * words, &first);
    return first != pending;
  }

  /// Polls until every lane of the warp has the unknowns of `steps` steps.
  template <int Batch>
  __device__ void await(const unsigned (&positions)[Batch], unsigned steps, Unknown (&values)[Batch]) const {
    Word own[Batch][words];
    const auto each_load = [&](const auto& visit) {
#pragma unroll
      for (int e = 0; e < Batch; ++e) {
        if (e % slice_batch == 0 && e > 0 && e >= steps) break;
#pragma unroll
        for (int i = 0; i < words; i += at_once) {
          bool missing = false;
#pragma unroll
          for (int w = 0; w < at_once; ++w) missing = missing || own[e][i + w] == pending;
          visit(e, i, missing);
        }
      }
    };
#pragma unroll
    for (int i = 0; i < Batch * words; ++i)
      own[i / words][i % words] = positions[i / words] == no_column ? 0 : pending;
    for (bool waiting = true; waiting; waiting = __any_sync(all_lanes, waiting)) {
      each_load([&](int e, int i, bool missing) {
        if (missing) load_relaxed<at_once>(words_ + Index{positions[e]} * words + i, own[e] + i);
      });
      waiting = false;
      each_load([&](int, int, bool missing) { waiting = waiting || missing; });
    }
    memcpy(values, own, sizeof own);
  }

 private:
  Word* words_;
};

}  // namespace smalti::detail::cuda
