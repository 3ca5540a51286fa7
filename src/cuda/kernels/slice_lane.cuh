// One lane's share of a slice of a triangular solve.
#pragma once

#include "backend/sliced_triangle.hpp"
#include "cuda/kernels/warp.cuh"

namespace smalti::detail::cuda {

/// One unknown for `Width` right-hand sides.
template <class T, int Width>
struct Lump {
  T values[Width];
};

/// Holds up to `Batch` steps at a time. A kernel may make it before `await_earlier_work`, so it reads what
/// changes from call to call past the L1 cache.
template <class T, int Width, int Batch>
class SliceLane {
 public:
  __device__ static unsigned row_of(const SlicedTriangle& a, const Slice& slice) {
    const unsigned row = lane_id() >> slice.lane_bits;
    return row < slice.rows ? a.rows[slice.first + row] : 0;
  }

  /// Starts every load that does not depend on another row's result. `b` and `x` begin at its first column.
  __device__ SliceLane(const SlicedTriangle& a, const Slice& slice, unsigned row, const Piece<T>& b,
                       bool conjugate_b, const Piece<T>& x)
      : a_(a),
        slice_(slice),
        result_(&x(row, 0)),
        result_stride_(x.col_stride),
        width_(static_cast<int>(smaller<Index>(x.cols, Width))),
        position_(slice.first + (lane_id() >> slice.lane_bits)) {
    // The last batch is the full one, since the latest unknowns come last.
    load(0, slice.depth <= Batch ? slice.depth : (slice.depth - 1) % Batch + 1);
    if (!owns_row() || slice.kind == Equation::condensed) return;
    pivot_ = load_fresh(static_cast<const T*>(a.pivots) + position_);
#pragma unroll
    for (int j = 0; j < Width; ++j) {
      if (j < width_) sum_.values[j] = conjugate_if(conjugate_b, load_fresh(&b(row, j)));
    }
  }

  /// `fetch(columns, steps, unknowns)` fills in the unknowns of a batch, and zeros for no_column.
  /// `keep(position, lump)` hands a result on to other rows. The whole warp calls this.
  template <class Fetch, class Keep>
  __device__ void solve(bool divides, const Fetch& fetch, const Keep& keep) {
    for (unsigned done = steps_;; done += Batch) {
      Lump<T, Width> unknowns[Batch];
      fetch(columns_, steps_, unknowns);
      add(unknowns);
      if (done >= slice_.depth) break;
      load(done, Batch);
    }
    combine(slice_.lane_bits);
    if (!owns_row()) return;
#pragma unroll
    for (T& value : sum_.values) value = apply_pivot(value, pivot_, divides);
    keep(position_, sum_);
#pragma unroll
    for (int j = 0; j < Width; ++j) {
      if (j < width_ && slice_.kind != Equation::local) result_[j * result_stride_] = sum_.values[j];
    }
  }

  /// Whether the warp has one batch of unknowns, for each of which `is_near(column)`.
  template <class IsNear>
  __device__ bool is_short(const IsNear& is_near) const {
    bool near = slice_.depth <= Batch;
#pragma unroll
    for (const unsigned column : columns_) near = near && (column == no_column || is_near(column));
    return __all_sync(all_lanes, near);
  }

  /// The same arithmetic for a short slice of plain equations that do not divide. Between `begin()` and
  /// `end()`, which is the critical path, it has no branch and computes no address: a lane with nothing to
  /// read or write uses the window's spare places.
  template <unsigned LaneBits, class Window, class Begin, class End>
  __device__ void solve_short(const Window& window, const Begin& begin, const End& end) {
    const T* sources[Batch];
#pragma unroll
    for (int e = 0; e < Batch; ++e)
      sources[e] = window.pinned(columns_[e] == no_column ? window.zero() : window.place_of(columns_[e]));
    const bool owner = owns_row();
    T* const target = window.pinned(owner ? window.place_of(position_) : window.spare());
    begin();
    Lump<T, Width> unknowns[Batch];
#pragma unroll
    for (int e = 0; e < Batch; ++e) unknowns[e] = {*sources[e]};
    add(unknowns);
    combine(LaneBits);
    const T value = sum_.values[0] * pivot_;
    *target = value;
    if (owner) *result_ = value;
    end();
  }

 private:
  __device__ bool owns_row() const {
    return (lane_id() & ((1 << slice_.lane_bits) - 1)) == 0 && position_ - slice_.first < slice_.rows;
  }

  __device__ void add(const Lump<T, Width> (&unknowns)[Batch]) {
    static_assert(slice_batch == 4, "two chains of two keep the latency short");
#pragma unroll
    for (int e = 0; e < Batch; e += slice_batch) {
      if (e > 0 && e >= steps_) break;
#pragma unroll
      for (int j = 0; j < Width; ++j) {
        const auto term = [&](int i, T sum) {
          return multiply_add(values_[e + i], unknowns[e + i].values[j], sum);
        };
        sum_.values[j] =
            term(2, term(0, sum_.values[j])) + term(3, values_[e + 1] * unknowns[e + 1].values[j]);
      }
    }
  }

  __device__ void combine(unsigned lane_bits) {
#pragma unroll
    for (unsigned bit = 0; bit < warp_bits; ++bit) {
      if (bit >= lane_bits) break;
#pragma unroll
      for (T& value : sum_.values) value = value + exchange(value, 1 << bit);
    }
  }

  __device__ void load(unsigned step, unsigned steps) {
    steps_ = steps;
    const unsigned width = slice_.width();
    const Index first = slice_.offset + Index{step} * width + lane_id();
#pragma unroll
    for (unsigned e = 0; e < Batch; ++e) {
      const bool present = lane_id() < width && e < steps;
      columns_[e] = present ? a_.columns[first + e * width] : no_column;
      values_[e] = present ? load_fresh(static_cast<const T*>(a_.values) + first + e * width) : T{};
    }
  }

  const SlicedTriangle& a_;
  Slice slice_;
  T* result_;
  Index result_stride_;
  int width_;
  unsigned position_;
  unsigned steps_;
  unsigned columns_[Batch];
  T values_[Batch];
  T pivot_ = number<T>(1);
  Lump<T, Width> sum_ = {};
};

}  // namespace smalti::detail::cuda
