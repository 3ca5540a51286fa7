// The parts of the sparse product that a warp holds: a run of the matrix, and sums for rows of y.
#pragma once

#include "cuda/kernels/async_copy.cuh"
#include "cuda/kernels/uneven_rows.cuh"
#include "cuda/spmm_selection.hpp"

namespace smalti::detail::cuda {

/// A run of the matrix's entries in a warp's shared memory. It takes the low half of a 64-bit column index.
template <class T>
class EntryWindow {
 public:
  /// The warp works on `length` entries from `origin` on, and counts them from there.
  __device__ EntryWindow(const Csr& a, int capacity, Index origin, unsigned length)
      : a_(a), capacity_(capacity), origin_(origin), length_(length) {}

  /// Holds as many as fit of the entries from `from` to before `until`. The whole warp calls this.
  __device__ void cover(unsigned from, unsigned until) {
    if (from >= first_ && until <= first_ + count_) return;
    first_ = from;
    count_ = smaller<unsigned>(length_ - from, capacity_);
    const Index own = origin_ + from + lane_id();
    const int words = a_.columns.wide ? 2 : 1;
    const unsigned* column = static_cast<const unsigned*>(a_.columns.data) + own * words;
    const T* value = static_cast<const T*>(a_.values) + own;
    __syncwarp();
#pragma unroll 1
    for (unsigned e = lane_id(); e < count_;
         e += warp_size, column += warp_size * words, value += warp_size) {
      start_copy<sizeof(unsigned)>(columns() + e, column);
      start_element_copy(values() + e, value);
    }
    commit_copies();
    await_copies<0>();
    __syncwarp();
  }

  __device__ int capacity() const { return capacity_; }
  /// Where an entry that is not before the window is held, or the window's end.
  __device__ int place_of(unsigned entry) const { return static_cast<int>(smaller(entry - first_, count_)); }

  __device__ T* values() const {
    extern __shared__ __align__(16) char shared[];
    return reinterpret_cast<T*>(shared) + threadIdx.x / warp_size * capacity_;
  }
  /// Room for as many sums, in place of the entries.
  __device__ SumOf<T>* sums() const {
    return static_cast<SumOf<T>*>(sizeof(T) < sizeof(unsigned) ? static_cast<void*>(columns()) : values());
  }
  __device__ unsigned* columns() const {
    extern __shared__ __align__(16) char shared[];
    return reinterpret_cast<unsigned*>(shared + spmm_warps * capacity_ * sizeof(T)) +
           threadIdx.x / warp_size * capacity_;
  }

 private:
  const Csr& a_;
  int capacity_;
  Index origin_;
  unsigned length_;
  unsigned first_ = 0;
  unsigned count_ = 0;
};

/// Keeps an address in registers. The compiler would otherwise derive it anew for each load.
__device__ inline const char* pinned(const void* address) {
  asm volatile("" : "+l"(address));
  __builtin_assume(__isGlobal(address));
  return static_cast<const char*>(address);
}

/// One thread's columns of one row of y: `Packs` times 16 aligned bytes if `Chunked`, or else that many lone
/// elements. The thread has the loads of `Batch` entries in flight.
template <class T, bool Chunked, int Packs, int Batch>
class RowSum {
  using S = SumOf<T>;
  static constexpr int width = Chunked ? 16 / sizeof(T) : 1;
  struct alignas(Chunked ? 16 : alignof(T)) Pack {
    T values[width];
  };

 public:
  using Scalar = T;
  using Window = EntryWindow<T>;
  static constexpr int columns = Packs * width;

  /// 2^lane_bits threads lie across the columns, and 2^split_bits such parts share the row's entries.
  __device__ RowSum(const SpmmProblem& p, int lane_bits, int split_bits, Index tile)
      : p_(p), lane_bits_(lane_bits), split_bits_(split_bits), first_col_(tile * columns << lane_bits) {}

  /// Adds up a run of entries. The whole warp calls this, with runs that ascend from group to group.
  __device__ void add(Window& window, unsigned begin, unsigned end) {
    const char* x[Packs];
#pragma unroll
    for (int i = 0; i < Packs; ++i) {  // a pack past the last column repeats the first, and is never stored
      x[i] = pinned(static_cast<const T*>(p_.x.data) - p_.a.base * p_.x.row_stride +
                    (has(i) ? offset(i, p_.x) : 0));
    }
#pragma unroll 1
    while (const unsigned waiting = __ballot_sync(all_lanes, begin < end)) {
      window.cover(__shfl_sync(all_lanes, begin, __ffs(static_cast<int>(waiting)) - 1),
                   __shfl_sync(all_lanes, end, warp_size - 1 - __clz(static_cast<int>(waiting))));
      if (begin >= end) continue;
      const int first = window.place_of(begin);
      const int count = window.place_of(end) - first;
      begin += count;
      add_held(window.columns() + first + part(), window.values() + first + part(),
               (count - part() + (1 << split_bits_) - 1) >> split_bits_, x);
    }
    combine();
  }

  /// In place of `add` for one column, with a lane to a row.
  __device__ void add_uneven(const Window& window, Index origin, unsigned begin, unsigned end,
                             bool left_out) {
    sums_[0][0] =
        sum_uneven_rows<T, Batch>(p_, origin, begin, end, left_out, window.sums(), window.capacity());
  }

  /// The first part of each group stores its row.
  __device__ void store(Index row) {
    if (part() != 0) return;
    const S alpha = factor_value<T>(p_.alpha, 0);
    const S beta = factor_value<T>(p_.beta, 0);
    T* y = static_cast<T*>(const_cast<void*>(p_.y.data)) + row * p_.y.row_stride;
#pragma unroll
    for (int i = 0; i < Packs; ++i) {
      if (!has(i)) continue;
      Pack* out = reinterpret_cast<Pack*>(y + offset(i, p_.y));
      Pack result = equals(beta, 0) ? Pack{} : *out;
#pragma unroll
      for (int w = 0; w < width; ++w) {
        T& value = result.values[w];
        value = T(update(!equals(alpha, 0), alpha, conjugate_if(p_.x.conjugate, sums_[i][w]), beta, &value));
      }
      if constexpr (Chunked) {  // leaves the cache to x
        __stcs(reinterpret_cast<uint4*>(out), *reinterpret_cast<const uint4*>(&result));
      } else {
        *out = result;
      }
    }
  }

  /// Leaves a helper's sums for `collect`.
  __device__ void publish(void* partial_sums, Index helper) {
    if (part() == 0) for_each([&](int i, int w, S& sum) { slot(partial_sums, helper, i)[w] = sum; });
  }

  /// Adds up the sums of helpers `first` to `last` in place of its own. The whole warp calls this.
  __device__ void collect(void* partial_sums, Index first, Index last) {
    for_each([](int, int, S& sum) { sum = {}; });
#pragma unroll 4
    for (Index helper = first + part(); helper <= last; helper += 1 << split_bits_) {
      for_each([&](int i, int w, S& sum) { sum = sum + load_fresh(slot(partial_sums, helper, i) + w); });
    }
    combine();
  }

 private:
  __device__ void add_held(const unsigned* columns, const T* values, int left,
                           const char* const (&x)[Packs]) {
    const int step = 1 << split_bits_;
    const int row_bytes = static_cast<int>(p_.x.row_stride) * static_cast<int>(sizeof(T));
    const auto add_batch = [&](int entries) {
      Pack factors[Batch][Packs];
#pragma unroll
      for (int e = 0; e < Batch; ++e) {
        if (e >= entries) continue;
        const Index at = Index{static_cast<int>(columns[e * step])} * row_bytes;
#pragma unroll
        for (int i = 0; i < Packs; ++i) factors[e][i] = *reinterpret_cast<const Pack*>(x[i] + at);
      }
#pragma unroll
      for (int e = 0; e < Batch; ++e) {
        if (e >= entries) continue;
        // v conj(x) is conj(conj(v) x)
        const S value = conjugate_if(p_.x.conjugate != p_.a.conjugate, S(values[e * step]));
        for_each([&](int i, int w, S& sum) { sum = multiply_add(value, S(factors[e][i].values[w]), sum); });
      }
    };
#pragma unroll 1
    for (; left >= Batch; left -= Batch, columns += Batch * step, values += Batch * step) add_batch(Batch);
    if (left > 0) add_batch(smaller(left, Batch - 1));
  }

  __device__ int part() const { return lane_id() >> lane_bits_ & ((1 << split_bits_) - 1); }
  __device__ int pack(int i) const { return (i << lane_bits_) + (lane_id() & ((1 << lane_bits_) - 1)); }
  __device__ bool has(int i) const { return first_col_ + pack(i) * width < p_.y.cols; }
  __device__ Index offset(int i, const Dense& a) const {
    return (first_col_ + pack(i) * width) * (Chunked ? 1 : a.col_stride);
  }
  __device__ S* slot(void* partial_sums, Index helper, int i) const {
    return static_cast<S*>(partial_sums) + ((helper * Packs << lane_bits_) + pack(i)) * width;
  }

  template <class Visit>
  __device__ void for_each(const Visit& visit) {
#pragma unroll
    for (int i = 0; i < Packs; ++i) {
#pragma unroll
      for (int w = 0; w < width; ++w) visit(i, w, sums_[i][w]);
    }
  }

  __device__ void combine() {
#pragma unroll 1
    for (int bit = lane_bits_; bit < lane_bits_ + split_bits_; ++bit) {
      for_each([&](int, int, S& sum) { sum = sum + exchange(sum, 1 << bit); });
    }
  }

  const SpmmProblem& p_;
  int lane_bits_;
  int split_bits_;
  Index first_col_;
  S sums_[Packs][width] = {};
};

}  // namespace smalti::detail::cuda
