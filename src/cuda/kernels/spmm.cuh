// CSR times dense, with no set-up. A row goes to one of three owners by its length: a group of lanes, that
// group's whole warp, or helper warps that find long rows by searching the offsets. Partial sums always
// meet in a fixed order. Narrow products are bound by reading the matrix, and wide ones by how often the
// caches can supply a row of x.
#pragma once

#include <climits>

#include "cuda/kernels/warp.cuh"
#include "cuda/spmm_selection.hpp"

namespace smalti::detail::cuda::sparse {

constexpr int warps_per_block = spmm_threads / warp_size;
constexpr int batch = 4;  // entries whose loads a thread has in flight; more would cost occupancy

template <class T, int Width>
struct alignas(Width == 0 ? alignof(T) : 16) Pack {
  static constexpr int size = Width == 0 ? 1 : Width;
  T values[size];
};

/// Where pieces of long rows meet.
struct Meeting {
  void* partial_sums;  // for each tile of columns, helper, pack and lane
  unsigned* arrivals;  // for each tile of columns and helper
  unsigned helper_blocks;
  Index first_tile;  // of this launch
  Index first_row;
};

/// Caps the registers at what a batch needs, given the bytes that a thread loads for each entry.
constexpr int resident_blocks(int bytes) {
  return bytes <= 20 ? 6 : bytes <= 28 ? 5 : bytes <= 44 ? 4 : bytes <= 56 ? 3 : 2;
}

/// Keeps an address in registers. The compiler would otherwise derive it anew for each load.
template <class T>
__device__ const T* pinned(const T* address) {
  asm volatile("" : "+l"(address));
  __builtin_assume(__isGlobal(address));
  return address;
}

/// Finds the row of x that an entry reads with one 32-bit multiplication, for the problems that allow it.
class NarrowIndexing {
 public:
  using Column = int;
  static bool serves(const SpmmProblem& p) {
    return !p.a.columns.wide && p.a.cols < INT_MAX && magnitude(p.x.row_stride) <= INT_MAX / size_of(p.type);
  }
  __device__ NarrowIndexing(const SpmmProblem& p, Index entry)
      : columns_(pinned(static_cast<const int*>(p.a.columns.data) + entry)),
        stride_(static_cast<int>(p.x.row_stride)) {}
  __device__ Column column(int ahead) const { return columns_[ahead]; }
  __device__ void advance(int entries) { columns_ += entries; }
  template <class T>
  __device__ const char* row(const T* x, Column column) const {
    return reinterpret_cast<const char*>(x) + Index{column} * (stride_ * static_cast<int>(sizeof(T)));
  }

 private:
  const int* columns_;
  int stride_;
};

/// The same for every other problem.
class WideIndexing {
 public:
  using Column = Index;
  __device__ WideIndexing(const SpmmProblem& p, Index entry) : p_(p), entry_(entry) {}
  __device__ Column column(int ahead) const { return integer_at(p_.a.columns, entry_ + ahead); }
  __device__ void advance(int entries) { entry_ += entries; }
  template <class T>
  __device__ const T* row(const T* x, Column column) const {
    return x + column * p_.x.row_stride;
  }

 private:
  const SpmmProblem& p_;
  Index entry_;
};

/// One thread's columns of one row of y. `Width` is the elements of an aligned pack, or 0 for lone elements.
template <class T, class Indexing, int Width, int Packs>
class RowSum {
  using P = Pack<T, Width>;

 public:
  __device__ RowSum(const SpmmProblem& p, int lane_bits, Index tile)
      : p_(p), lane_bits_(lane_bits), first_col_(tile * Packs * P::size << lane_bits) {}

  /// Adds up `count` entries from `begin` on, over 2^split_bits parts. The whole warp calls this.
  __device__ void compute(Index begin, int count, int split_bits) {
    const int parts = 1 << split_bits;
    const int part = lane_id() >> lane_bits_ & (parts - 1);
    Indexing indexing(p_, begin + part);
    const T* values = pinned(static_cast<const T*>(p_.a.values) + begin + part);
    const T* x[Packs];
#pragma unroll
    for (int i = 0; i < Packs; ++i) {  // a pack past the last column repeats the first, and is never stored
      x[i] = pinned(static_cast<const T*>(p_.x.data) - p_.a.base * p_.x.row_stride +
                    (has(i) ? offset(i, p_.x) : 0));
    }
    const auto add = [&](int entries) {
      typename Indexing::Column column[batch] = {};
      T value[batch] = {};
      P factors[batch][Packs] = {};
#pragma unroll
      for (int e = 0; e < batch; ++e) {
        if (e < entries) column[e] = indexing.column(e * parts), value[e] = values[e * parts];
      }
#pragma unroll
      for (int e = 0; e < batch; ++e) {
#pragma unroll
        for (int i = 0; i < Packs; ++i) {
          if (e < entries) factors[e][i] = *reinterpret_cast<const P*>(indexing.row(x[i], column[e]));
        }
      }
#pragma unroll
      for (int e = 0; e < batch; ++e) {
        const T factor = conjugate_if(p_.x.conjugate, value[e]);  // v conj(x) is conj(conj(v) x)
        for_each([&](int i, int w, T& sum) { sum = multiply_add(factor, factors[e][i].values[w], sum); });
      }
      indexing.advance(batch * parts);
      values += batch * parts;
    };
    int left = (count - part + parts - 1) >> split_bits;
#pragma unroll 1
    for (; left >= batch; left -= batch) add(batch);
    if (left > 0) add(smaller(left, batch - 1));
    combine(split_bits);
  }

  /// The first part of each group stores its row.
  __device__ void store(Index row, int split_bits) {
    if ((lane_id() >> lane_bits_ & ((1 << split_bits) - 1)) != 0) return;
    const T alpha = factor_value<T>(p_.alpha, 0);
    const T beta = factor_value<T>(p_.beta, 0);
    T* y = static_cast<T*>(const_cast<void*>(p_.y.data)) + row * p_.y.row_stride;
#pragma unroll
    for (int i = 0; i < Packs; ++i) {
      if (!has(i)) continue;
      P* out = reinterpret_cast<P*>(y + offset(i, p_.y));
      P result = equals(beta, 0) ? P{} : *out;
#pragma unroll
      for (int w = 0; w < P::size; ++w) {
        result.values[w] = update(!equals(alpha, 0), alpha, conjugate_if(p_.x.conjugate, sums_[i].values[w]),
                                  beta, &result.values[w]);
      }
      if constexpr (Width != 0) {
        __stcs(reinterpret_cast<uint4*>(out),
               *reinterpret_cast<const uint4*>(&result));  // leaves the cache to x
      } else {
        *out = result;
      }
    }
  }

  /// Leaves a helper's sums for `collect`.
  __device__ void publish(void* partial_sums, Index helper) {
    if (lane_id() >> lane_bits_ != 0) return;
#pragma unroll
    for (int i = 0; i < Packs; ++i) *slot(partial_sums, helper, i) = sums_[i];
  }

  /// Adds up the sums of helpers `first` to `last` in place of its own. The whole warp calls this.
  __device__ void collect(void* partial_sums, Index first, Index last) {
    for_each([](int, int, T& sum) { sum = {}; });
#pragma unroll 4
    for (Index helper = first + (lane_id() >> lane_bits_); helper <= last;
         helper += warp_size >> lane_bits_) {
      for_each(
          [&](int i, int w, T& sum) { sum = sum + load_fresh(slot(partial_sums, helper, i)->values + w); });
    }
    combine(warp_bits - lane_bits_);
  }

 private:
  __device__ int pack(int i) const { return (i << lane_bits_) + (lane_id() & ((1 << lane_bits_) - 1)); }
  __device__ bool has(int i) const { return first_col_ + pack(i) * P::size < p_.y.cols; }
  __device__ Index offset(int i, const Dense& a) const {
    return (first_col_ + pack(i) * P::size) * (Width == 0 ? a.col_stride : 1);
  }
  __device__ P* slot(void* partial_sums, Index helper, int i) const {
    return static_cast<P*>(partial_sums) + (helper * Packs << lane_bits_) + pack(i);
  }

  template <class Visit>
  __device__ void for_each(const Visit& visit) {
#pragma unroll
    for (int i = 0; i < Packs; ++i) {
#pragma unroll
      for (int w = 0; w < P::size; ++w) visit(i, w, sums_[i].values[w]);
    }
  }

  __device__ void combine(int split_bits) {
#pragma unroll 1
    for (int bit = lane_bits_; bit < lane_bits_ + split_bits; ++bit) {
      for_each([&](int, int, T& sum) { sum = sum + exchange(sum, 1 << bit); });
    }
  }

  const SpmmProblem& p_;
  int lane_bits_;
  Index first_col_;
  P sums_[Packs] = {};
};

/// The row that holds an entry. The whole warp searches, which cuts the range 32-fold with each load.
__device__ inline Index row_holding(const Csr& a, Index entry) {
  Index first = 0;
  for (Index span = a.rows; span > 1;) {
    span = divide_up(span, warp_size);
    const Index row = first + lane_id() * span;
    const bool before = row < a.rows && integer_at(a.offsets, row) - a.base <= entry;
    first += (__popc(__ballot_sync(all_lanes, before)) - 1) * span;
  }
  return first;
}

template <class Sum>
__device__ void help(const SpmmProblem& p, const SpmmTiling& t, const Meeting& meeting) {
  const unsigned helper = blockIdx.x * warps_per_block + threadIdx.x / warp_size;
  if (helper >= t.helpers) return;
  const Index row = row_holding(p.a, helper * t.segment);
  const Index begin = integer_at(p.a.offsets, row) - p.a.base;
  const Index end = integer_at(p.a.offsets, row + 1) - p.a.base;
  if (end - begin < t.segment) return;

  const auto first = static_cast<unsigned>(divide_up(begin, t.segment));
  const auto last = static_cast<unsigned>((end - 1) / t.segment);
  const Index from = helper == first ? begin : helper * t.segment;
  Sum sum(p, t.lane_bits, meeting.first_tile + blockIdx.y);
  sum.compute(from, static_cast<int>(smaller(end, (helper + 1) * t.segment) - from), warp_bits - t.lane_bits);
  if (first < last) {
    const Index base = blockIdx.y * t.helpers;
    sum.publish(meeting.partial_sums, base + helper);
    if (!last_warp_to_arrive(meeting.arrivals + base + first, last - first + 1)) return;
    sum.collect(meeting.partial_sums, base + first, base + last);
  }
  sum.store(row, warp_bits - t.lane_bits);
}

template <class T, class Indexing, int Width, int Packs>
__global__ __launch_bounds__(
    spmm_threads,
    resident_blocks(Packs * sizeof(Pack<T, Width>) + sizeof(T) +
                    sizeof(typename Indexing::Column))) void multiply(const __grid_constant__ SpmmProblem p,
                                                                      const __grid_constant__ SpmmTiling t,
                                                                      const __grid_constant__ Meeting
                                                                          meeting) {
  using Sum = RowSum<T, Indexing, Width, Packs>;
  const bool adds = !p.alpha.in_memory || !equals(factor_value<T>(p.alpha, 0), 0);
  if (blockIdx.x < meeting.helper_blocks) {
    if (adds) help<Sum>(p, t, meeting);
    return;
  }

  const int group_bits = t.lane_bits + t.split_bits;
  const auto row_of = [&](unsigned thread) {
    return meeting.first_row +
           ((Index{blockIdx.x - meeting.helper_blocks} * spmm_threads + thread) >> group_bits);
  };
  const auto start = [&](Index row) { return integer_at(p.a.offsets, row) - p.a.base; };
  const bool inside = row_of(threadIdx.x) < p.a.rows;
  const Index begin = inside && adds ? start(row_of(threadIdx.x)) : 0;
  const Index length = inside && adds ? start(row_of(threadIdx.x) + 1) - begin : 0;
  const bool for_group = inside && length <= t.longest_for_group;
  const bool leads = (lane_id() & ((1 << group_bits) - 1)) == 0;
  unsigned owners = __ballot_sync(all_lanes, leads && length > t.longest_for_group && length < t.segment);

  Sum sum(p, t.lane_bits, meeting.first_tile + blockIdx.y);
  sum.compute(begin, for_group ? static_cast<int>(length) : 0, t.split_bits);
  if (for_group) sum.store(row_of(threadIdx.x), t.split_bits);

  for (; owners != 0; owners &= owners - 1) {
    const Index row = row_of(threadIdx.x - lane_id() + __ffs(static_cast<int>(owners)) - 1);
    Sum shared(p, t.lane_bits, meeting.first_tile + blockIdx.y);
    shared.compute(start(row), static_cast<int>(start(row + 1) - start(row)), warp_bits - t.lane_bits);
    shared.store(row, warp_bits - t.lane_bits);
  }
}

}  // namespace smalti::detail::cuda::sparse
