// A worker's share of a product, held in registers. Both kinds add along k in ascending order, starting
// from zero, so a result's bits depend on neither the tile's size nor where the operands are read from.
#pragma once

#include "backend/problems.hpp"
#include "cuda/limits.hpp"

namespace smalti::detail::cuda {

/// Rows of a, or columns of b, against k. Lines past `extent` feed only results that are never stored:
/// in global memory they repeat the last line, and in shared memory they hold whatever is there.
template <class T, bool Shared>
struct Panel {
  const T* data;
  Index line_stride;
  Index k_stride;
  int extent;
  bool conjugate;

  __device__ T operator()(int line, Index k) const {
    if constexpr (Shared) {
      return conjugate_if(conjugate,
                          data[line * static_cast<int>(line_stride) + static_cast<int>(k * k_stride)]);
    } else {
      __builtin_assume(__isGlobal(data));
      return conjugate_if(conjugate, data[smaller(line, extent - 1) * line_stride + k * k_stride]);
    }
  }
};

template <class T>
__device__ Panel<T, false> panel_of(const Piece<T>& lines, int extent, bool conjugate) {
  return {lines.data, lines.row_stride, lines.col_stride, extent, conjugate};
}

/// Which of a team's workers this is. Workers take atoms in turn, so neighbours touch neighbouring memory.
struct Worker {
  int row, col;
  int rows, cols;
};

/// One thread's elements, on the ordinary multiply-add units.
template <class T, int AtomsM, int AtomsN>
class ThreadTile {
 public:
  using Sum = SumOf<T>;
  static constexpr int threads = 1;

  __device__ explicit ThreadTile(Worker worker) : worker_(worker) {}

  template <int Unroll, class Panel>
  __device__ void add(const Panel& a, const Panel& b, Index depth) {
#pragma unroll Unroll
    for (Index k = 0; k < depth; ++k) {
      Sum column[AtomsM];
#pragma unroll
      for (int i = 0; i < AtomsM; ++i) column[i] = Sum(a(row(i), k));
#pragma unroll
      for (int j = 0; j < AtomsN; ++j) {
        const Sum factor(b(col(j), k));
#pragma unroll
        for (int i = 0; i < AtomsM; ++i) sums_[j][i] = multiply_add(column[i], factor, sums_[j][i]);
      }
    }
  }

  /// As a TensorTile's, for a tile of one element.
  template <int Steps>
  __device__ void add_ahead(const Panel<T, false>& a, const Panel<T, false>& b, Index depth) {
    static_assert(AtomsM == 1 && AtomsN == 1);
#pragma unroll 1
    for (Index k = 0; k < depth; k += Steps) {
      T left[Steps];
      T right[Steps];
#pragma unroll
      for (int s = 0; s < Steps; ++s) {
        left[s] = a(row(0), smaller(k + s, depth - 1));
        right[s] = b(col(0), smaller(k + s, depth - 1));
      }
#pragma unroll
      for (int s = 0; s < Steps; ++s)
        sums_[0][0] = k + s < depth ? multiply_add(Sum(left[s]), Sum(right[s]), sums_[0][0]) : sums_[0][0];
    }
  }

  template <int Steps, class Panel>
  __device__ void add_in_rounds(const Panel& a, const Panel& b, int depth) {
    add<Steps>(a, b, depth);
  }

  /// Calls `visit(row, col, sum)` for each element, which it may change.
  template <class Visit>
  __device__ void for_each(const Visit& visit) {
#pragma unroll
    for (int j = 0; j < AtomsN; ++j) {
#pragma unroll
      for (int i = 0; i < AtomsM; ++i) visit(row(i), col(j), sums_[j][i]);
    }
  }

 private:
  __device__ int row(int i) const { return i * worker_.rows + worker_.row; }
  __device__ int col(int j) const { return j * worker_.cols + worker_.col; }

  Worker worker_;
  Sum sums_[AtomsN][AtomsM] = {};
};

/// One step along k of a 16 x 8 atom on the tensor cores. Lane 4 g + s holds part s of the step for rows g
/// and g + 8 of a and for column g of b, and the sums of those rows in columns 2 s and 2 s + 1.
///
/// Floats are widened: these units have no mode that keeps all of their digits but that of doubles.
template <class T>
struct TensorStep {
  using Fragment = DoubleOf<T>;
  using Total = Fragment;
  static constexpr int depth = 4;

  /// Past `end` both operands read as zero, so the filling cannot meet a NaN.
  template <class Panel>
  __device__ static Fragment load(const Panel& panel, int line, Index k, int slot, int end) {
    return converted<Fragment>(end == depth || slot < end ? panel(line, k + slot) : T{});
  }

  /// For 8 rows.
  __device__ static void multiply(double& c0, double& c1, double a, double b) {
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
        : "+d"(c0), "+d"(c1)
        : "d"(a), "d"(b));
  }
  __device__ static void multiply(double& c0, double& c1, double& c2, double& c3, double low, double high,
                                  double b) {
#if __CUDA_ARCH__ >= 900
    asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
        : "+d"(c0), "+d"(c1), "+d"(c2), "+d"(c3)
        : "d"(low), "d"(high), "d"(b));
#else
    multiply(c0, c1, low, b);
    multiply(c2, c3, high, b);
#endif
  }

  __device__ static void add(Total (&c)[4], Fragment low, Fragment high, Fragment b) {
    by_parts(b, [&](auto to, auto from, double factor) {
      multiply(to(c[0]), to(c[1]), to(c[2]), to(c[3]), from(low), from(high), factor);
    });
  }
  __device__ static void add(Total (&c)[2], Fragment a, Fragment b) {
    by_parts(b, [&](auto to, auto from, double factor) { multiply(to(c[0]), to(c[1]), from(a), factor); });
  }

 private:
  /// Calls `step(part of c, part of a, factor)` for each real product.
  template <class RealStep>
  __device__ static void by_parts(Fragment b, const RealStep& step) {
    if constexpr (is_complex<T>) {
      const auto real = [](Fragment& z) -> double& { return z.real; };
      const auto imag = [](Fragment& z) -> double& { return z.imag; };
      step(real, real, b.real);
      step(imag, real, b.imag);
      step(real, imag, -b.imag);
      step(imag, imag, b.real);
    } else {
      const auto whole = [](double& x) -> double& { return x; };
      step(whole, whole, b);
    }
  }
};

template <>
struct TensorStep<half> {
  using Fragment = unsigned;  // two neighbours along k
  using Total = float;
  static constexpr int depth = 8;

  template <class Panel>
  __device__ static Fragment load(const Panel& panel, int line, Index k, int slot, int end) {
    const auto bits = [&](int at) -> unsigned {
      return end == depth || at < end ? panel(line, k + at).bits() : 0;
    };
    return bits(2 * slot) | bits(2 * slot + 1) << 16U;
  }

  __device__ static void add(float (&c)[4], Fragment low, Fragment high, Fragment b) {
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
        : "r"(low), "r"(high), "r"(b));
  }
};

/// For `add_ahead`, in 128 registers.
template <class T>
inline constexpr int steps_ahead = is_complex<T> ? 2 : 4;

/// One warp's atoms. All its lanes must call `add` together.
template <class T, int AtomsM, int AtomsN>
class TensorTile {
  using Step = TensorStep<T>;

 public:
  using Sum = SumOf<T>;
  static constexpr int threads = warp_size;

  __device__ explicit TensorTile(Worker worker) : worker_(worker) {}

  template <int Unroll, class Panel>
  __device__ void add(const Panel& a, const Panel& b, Index depth) {
    const Index steps = depth / Step::depth;
#pragma unroll Unroll
    for (Index s = 0; s < steps; ++s) step(a, b, s * Step::depth, Step::depth);
    if (depth % Step::depth != 0) step(a, b, steps * Step::depth, static_cast<int>(depth % Step::depth));
  }

  /// The same for operands in global memory whose strides are not constants. The loads of `Steps` steps go
  /// out together, where the compiler would have each step wait for its own. That takes more registers.
  template <int Steps>
  __device__ void add_ahead(Panel<T, false> a, Panel<T, false> b, Index depth) {
    constexpr int round = Steps * Step::depth;
    if (depth >= round) {
      Fragments held[Steps];
      const auto load_next = [&](Fragments& f) {
        f = load(a, b, 0, Step::depth);
        a.data += Step::depth * a.k_stride;
        b.data += Step::depth * b.k_stride;
      };
#pragma unroll
      for (int s = 0; s < Steps; ++s) load_next(held[s]);
#pragma unroll 1
      for (depth -= round; depth >= round; depth -= round) {
#pragma unroll
        for (int s = 0; s < Steps; ++s) multiply(held[s]);
#pragma unroll
        for (int s = 0; s < Steps; ++s) load_next(held[s]);
      }
#pragma unroll
      for (int s = 0; s < Steps; ++s) multiply(held[s]);
    }
    add_in_rounds<Steps>(a, b, static_cast<int>(depth));
  }

  /// The same for a short depth that is not a constant: the loads of `Steps` steps go out together, however
  /// few of them there are.
  template <int Steps, class Panel>
  __device__ void add_in_rounds(const Panel& a, const Panel& b, int depth) {
#pragma unroll 1
    for (int k = 0; k < depth; k += Steps * Step::depth) {
      Fragments held[Steps];
#pragma unroll
      for (int s = 0; s < Steps; ++s) held[s] = load(a, b, k + s * Step::depth, depth - k - s * Step::depth);
#pragma unroll
      for (int s = 0; s < Steps; ++s) {
        if (s * Step::depth < depth - k) multiply(held[s]);
      }
    }
  }

  template <class Visit>
  __device__ void for_each(const Visit& visit) {
#pragma unroll
    for (int j = 0; j < AtomsN; ++j) {
#pragma unroll
      for (int i = 0; i < AtomsM; ++i) {
#pragma unroll
        for (int e = 0; e < 4; ++e) {
          auto sum = converted<Sum>(sums_[j][i][e]);
          visit(row(i) + e / 2 * 8, first_col(j) + 2 * slot() + e % 2, sum);
          sums_[j][i][e] = converted<typename Step::Total>(sum);
        }
      }
    }
  }

 private:
  __device__ static int group() { return static_cast<int>(threadIdx.x % warp_size / 4); }
  __device__ static int slot() { return static_cast<int>(threadIdx.x % 4); }
  __device__ int row(int i) const { return (i * worker_.rows + worker_.row) * 16 + group(); }
  __device__ int first_col(int j) const { return (j * worker_.cols + worker_.col) * 8; }

  struct Fragments {
    typename Step::Fragment low[AtomsM], high[AtomsM], factors[AtomsN];
  };

  template <class Panel>
  __device__ void step(const Panel& a, const Panel& b, Index k, int end) {
    multiply(load(a, b, k, end));
  }

  template <class Panel>
  __device__ Fragments load(const Panel& a, const Panel& b, Index k, int end) const {
    Fragments f;
#pragma unroll
    for (int i = 0; i < AtomsM; ++i) {
      f.low[i] = Step::load(a, row(i), k, slot(), end);
      f.high[i] = Step::load(a, row(i) + 8, k, slot(), AtomsM > 1 || a.extent > 8 ? end : 0);
    }
#pragma unroll
    for (int j = 0; j < AtomsN; ++j) f.factors[j] = Step::load(b, first_col(j) + group(), k, slot(), end);
    return f;
  }

  __device__ void multiply(const Fragments& f) {
#pragma unroll
    for (int j = 0; j < AtomsN; ++j) {
#pragma unroll
      for (int i = 0; i < AtomsM; ++i) Step::add(sums_[j][i], f.low[i], f.high[i], f.factors[j]);
    }
  }

  Worker worker_;
  typename Step::Total sums_[AtomsN][AtomsM][4] = {};
};

/// c(i, j) = alpha tile(i, j) + beta z(i, j) within `rows` x `cols`. Without `keeps`, beta is 0.
template <class Tile, class Old, class New>
__device__ __forceinline__ void finish(Tile& tile, int rows, int cols, bool adds, typename Tile::Sum alpha,
                                       bool keeps, typename Tile::Sum beta, const Old& z, const New& c) {
  using Sum = typename Tile::Sum;
  // Two passes, so that the loads of z do not wait behind stores that might alias them.
  if (keeps) {
    tile.for_each([&](int i, int j, Sum& value) {
      value = add_to_kept(adds, alpha, value, beta, i < rows && j < cols ? Sum(z(i, j)) : Sum{});
    });
  } else {
    tile.for_each([&](int, int, Sum& value) { value = adds ? alpha * value : Sum{}; });
  }
  tile.for_each([&](int i, int j, const Sum& value) {
    if (i < rows && j < cols) store(c(i, j), value);
  });
}

}  // namespace smalti::detail::cuda
