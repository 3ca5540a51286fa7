// The loops that a simulation code would write by hand.
#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "peers/host_common.hpp"

namespace smalti::bench {
namespace {

#if defined(__x86_64__) && !defined(__clang__)
#define SMALTI_FOR_THIS_PROCESSOR \
  __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define SMALTI_FOR_THIS_PROCESSOR
#endif

/// What sums of T are kept in.
template <class T>
using Sum = std::conditional_t<std::is_same_v<T, half>, float, T>;

/// A fixed width lets the compiler keep the row in vector registers. 0 stands for any other.
template <class T, int Width, class Integer>
SMALTI_FOR_THIS_PROCESSOR void multiply_rows(const Integer* offsets, const Integer* columns, const T* values,
                                             int any_width, const T* in, T* out, Index first, Index last) {
  const int width = Width != 0 ? Width : any_width;
  for (Index i = first; i < last; ++i) {
    std::array<Sum<T>, Width != 0 ? Width : widest_product> sum;
    std::fill_n(sum.begin(), width, Sum<T>{});
    for (Integer p = offsets[i]; p < offsets[i + 1]; ++p) {
      const Sum<T> value = values[p];
      const T* x = in + Index{columns[p]} * width;
#pragma omp simd
      for (int j = 0; j < width; ++j) sum[j] += value * x[j];
    }
    for (int j = 0; j < width; ++j) out[i * width + j] = T(sum[j]);
  }
}

template <class T, int Width>
void multiply_rows(const SparseJob& job, const T* in, T* out, Index first, Index last) {
  const auto with = [&](const auto* offsets, const auto* columns) {
    multiply_rows<T, Width>(offsets, columns, static_cast<const T*>(job.a.values), job.width, in, out, first,
                            last);
  };
  job.a.wide_columns != nullptr ? with(job.a.wide_offsets, job.a.wide_columns)
                                : with(job.a.offsets, job.a.columns);
}

template <class T, int Width>
SMALTI_FOR_THIS_PROCESSOR void scatter_rows(const SparseJob& job) {
  const SparseMatrix a = job.a;
  const int width = Width != 0 ? Width : job.width;
  std::vector<Sum<T>> wide(std::is_same_v<T, half> ? Index{a.cols} * width : 0);
  auto* sums = wide.empty() ? static_cast<Sum<T>*>(job.out) : wide.data();
  std::fill_n(sums, Index{a.cols} * width, Sum<T>{});
  for (Index i = 0; i < a.rows; ++i) {
    const T* x = static_cast<const T*>(job.in) + i * width;
    for (int p = a.offsets[i]; p < a.offsets[i + 1]; ++p) {
      const Sum<T> value = static_cast<const T*>(a.values)[p];
#pragma omp simd
      for (int j = 0; j < width; ++j) sums[Index{a.columns[p]} * width + j] += value * x[j];
    }
  }
  std::ranges::transform(wide, static_cast<T*>(job.out), [](Sum<T> sum) { return T(sum); });
}

template <class T, int Width>
void multiply(const SparseJob& job, int threads) {
  if (job.transposed) return scatter_rows<T, Width>(job);
  const auto part = [&](Index t) {
    const Index first = job.a.rows * t / threads;
    const Index last = job.a.rows * (t + 1) / threads;
    const auto* in = static_cast<const T*>(job.in);
    if (!job.col_major) return multiply_rows<T, Width>(job, in, static_cast<T*>(job.out), first, last);
    for (Index j = 0; j < job.width; ++j)
      multiply_rows<T, 1>(job, in + j * job.a.cols, static_cast<T*>(job.out) + j * job.a.rows, first, last);
  };
  if (threads == 1) return part(0);
#pragma omp parallel for num_threads(threads)
  for (Index t = 0; t < threads; ++t) part(t);
}

template <class T, int Width, bool Upper>
SMALTI_FOR_THIS_PROCESSOR void substitute(const SparseJob& job) {
  const SparseMatrix a = job.a;
  const auto* values = static_cast<const T*>(a.values);
  T* x = static_cast<T*>(job.out);
  for (Index step = 0; step < a.rows; ++step) {
    const Index i = Upper ? a.rows - 1 - step : step;
    std::array<T, Width> sum;
    std::copy_n(static_cast<const T*>(job.in) + i * Width, Width, sum.begin());
    const int diagonal = Upper ? a.offsets[i] : a.offsets[i + 1] - 1;
    for (int p = Upper ? a.offsets[i + 1] - 1 : a.offsets[i]; p != diagonal; p += Upper ? -1 : 1) {
#pragma omp simd
      for (int j = 0; j < Width; ++j) sum[j] -= values[p] * x[Index{a.columns[p]} * Width + j];
    }
    for (int j = 0; j < Width; ++j) x[i * Width + j] = sum[j] / values[diagonal];
  }
}

/// The BLAS has every other type.
void multiply_halves(const BatchedGemm& p, const half* a, const half* b, half* c) {
  for (Index j = 0; j < p.n; ++j) {
    for (Index i = 0; i < p.m; ++i) {
      float sum = p.beta != 0 ? static_cast<float>(p.beta) * c[i + j * p.ldc()] : 0;
      for (Index l = 0; l < p.k; ++l) sum += a[p.a_at(i, l)] * b[p.b_at(l, j)];
      c[i + j * p.ldc()] = half(sum);
    }
  }
}

template <class T>
void transpose(const VectorJob& job, int threads) {
  constexpr Index block = 32;
  const Index n = job.side;
#pragma omp parallel for num_threads(threads)
  for (Index col = 0; col < n; col += block) {
    for (Index i = 0; i < n; ++i) {
      for (Index j = col; j < std::min(n, col + block); ++j)
        static_cast<T*>(job.y)[i + j * n] = static_cast<const T*>(job.x)[j + i * n];
    }
  }
}

/// Gustavson's method: one pass counts each row of the product, and another fills it.
template <class T>
struct SparseProduct {
  SparseProductJob job;
  int threads;
  std::vector<int> offsets, columns;
  std::vector<T> values;

  template <bool Fills>
  void pass() {
    const SparseMatrix a = job.a;
    const SparseMatrix b = job.b;
#pragma omp parallel num_threads(threads)
    {
      std::vector<std::pair<int, int>> seen(b.cols, {-1, 0});  // in which row, and at which place
#pragma omp for schedule(dynamic, 64)
      for (int row = 0; row < a.rows; ++row) {
        int next = Fills ? offsets[row] : 0;
        for (int p = a.offsets[row]; p < a.offsets[row + 1]; ++p) {
          for (int r = b.offsets[a.columns[p]], end = b.offsets[a.columns[p] + 1]; r < end; ++r) {
            auto& [last, place] = seen[b.columns[r]];
            if (std::exchange(last, row) != row) place = next++;
            if constexpr (Fills) {
              columns[place] = b.columns[r];
              values[place] += static_cast<const T*>(a.values)[p] * static_cast<const T*>(b.values)[r];
            }
          }
        }
        if (!Fills) offsets[row + 1] = next;
      }
    }
  }

  void operator()() {
    offsets.assign(job.a.rows + 1, 0);
    pass<false>();
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    columns.resize(offsets.back());
    values.assign(offsets.back(), T{});
    pass<true>();
    *job.c = {job.a.type,     job.a.rows,     job.b.cols,   offsets.back(),
              offsets.data(), columns.data(), values.data()};
  }
};

class Plain final : public Peer {
  void sparse_product(const Queue& q, const SparseProductJob& job, Contenders& out) const override {
    for_blas_type(job.a.type, [&]<class T>(T) {
      out.push_back({"plain loop", SparseProduct<T>{job, q.device().units}});
    });
  }

  void gemm(const Queue& q, const BatchedGemm& p, Contenders& out) const override {
    if (p.type != ScalarType::f16) return;
    out.push_back(item_loop<half>(
        "plain loop", q, p, [p](const half* a, const half* b, half* c) { multiply_halves(p, a, b, c); }));
  }

  void mixed(const Queue& q, const std::vector<BatchedGemm>& items, Contenders& out) const override {
    if (items[0].type == ScalarType::f16)
      out.push_back(mixed_loop<half>("plain loop", q, items, multiply_halves));
  }

  void vectors(const Queue& q, const VectorJob& job, Contenders& out) const override {
    if (job.kind != VectorJob::transpose) return;
    const auto loop = job.type == ScalarType::f32 ? transpose<float> : transpose<double>;
    out.push_back({"plain loop", [=, threads = q.device().units] { loop(job, threads); }});
  }

  void spmm(const Queue& q, const SparseJob& job, Contenders& out) const override {
    const auto add = [&]<class T>(T) {
      const std::map<int, void (*)(const SparseJob&, int)> fixed{
          {1, multiply<T, 1>}, {4, multiply<T, 4>}, {16, multiply<T, 16>}, {128, multiply<T, 128>}};
      const auto loop = fixed.contains(job.width) ? fixed.at(job.width) : multiply<T, 0>;
      out.push_back({"serial loop", [=] { loop(job, 1); }});
      if (const int threads = q.device().units; threads > 1 && !job.transposed)
        out.push_back({"plain loop", [=] { loop(job, threads); }});
    };
    job.a.type == ScalarType::f16 ? add(half{}) : for_blas_type(job.a.type, add);
  }

  void solve(const Queue& /*q*/, const SparseJob& job, Contenders& out) const override {
    if (job.updates) return;
    for_blas_type(job.a.type, [&]<class T>(T) {
      const auto one = job.upper ? substitute<T, 1, true> : substitute<T, 1, false>;
      const auto many = job.upper ? substitute<T, 16, true> : substitute<T, 16, false>;
      out.push_back({"serial loop", [job, loop = job.width == 1 ? one : many] { loop(job); }});
    });
  }
};

}  // namespace

const Peer& plain_peer() {
  static const Plain peer;
  return peer;
}

}  // namespace smalti::bench
