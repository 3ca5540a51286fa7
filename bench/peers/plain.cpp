// The loops that a simulation code would write by hand.
#include <algorithm>

#include "peers/host_common.hpp"

namespace smalti::bench {
namespace {

#if defined(__x86_64__) && !defined(__clang__)
#define SMALTI_FOR_THIS_PROCESSOR \
  __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define SMALTI_FOR_THIS_PROCESSOR
#endif

/// A fixed width lets the compiler keep the row in vector registers.
template <class T, int Width>
SMALTI_FOR_THIS_PROCESSOR void multiply_rows(const SparseJob& job, Index first, Index last) {
  const SparseMatrix a = job.a;
  for (Index i = first; i < last; ++i) {
    std::array<T, Width> sum{};
    for (int p = a.offsets[i]; p < a.offsets[i + 1]; ++p) {
      const T value = static_cast<const T*>(a.values)[p];
      const T* x = static_cast<const T*>(job.in) + Index{a.columns[p]} * Width;
#pragma omp simd
      for (int j = 0; j < Width; ++j) sum[j] += value * x[j];
    }
    std::ranges::copy(sum, static_cast<T*>(job.out) + i * Width);
  }
}

template <class T>
SMALTI_FOR_THIS_PROCESSOR void substitute(const SparseJob& job) {
  const SparseMatrix a = job.a;
  const auto* values = static_cast<const T*>(a.values);
  T* x = static_cast<T*>(job.out);
  for (int i = 0; i < a.rows; ++i) {
    T sum = static_cast<const T*>(job.in)[i];
    const int diagonal = a.offsets[i + 1] - 1;
    for (int p = a.offsets[i]; p < diagonal; ++p) sum -= values[p] * x[a.columns[p]];
    x[i] = sum / values[diagonal];
  }
}

/// The BLAS has every other type.
void multiply_halves(const BatchedGemm& p, const half* a, const half* b, half* c) {
  for (Index j = 0; j < p.n; ++j) {
    for (Index i = 0; i < p.m; ++i) {
      float sum = p.beta != 0 ? static_cast<float>(p.beta) * c[i + j * p.m] : 0;
      for (Index l = 0; l < p.k; ++l)
        sum += a[p.transpose_a ? l + i * p.k : i + l * p.m] * b[p.transpose_b ? j + l * p.n : l + j * p.k];
      c[i + j * p.m] = half(sum);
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

class Plain final : public Peer {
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
    for_blas_type(job.a.type, [&]<class T>(T) {
      const auto rows = job.width == 1    ? multiply_rows<T, 1>
                        : job.width == 4  ? multiply_rows<T, 4>
                        : job.width == 16 ? multiply_rows<T, 16>
                                          : multiply_rows<T, 128>;
      out.push_back({"plain loop", [job, rows, threads = q.device().units] {
#pragma omp parallel for num_threads(threads)
                       for (Index t = 0; t < threads; ++t)
                         rows(job, job.a.rows * t / threads, job.a.rows * (t + 1) / threads);
                     }});
    });
  }

  void solve(const Queue& /*q*/, const SparseJob& job, Contenders& out) const override {
    for_blas_type(job.a.type,
                  [&]<class T>(T) { out.push_back({"plain loop", [job] { substitute<T>(job); }}); });
  }
};

}  // namespace

const Peer& plain_peer() {
  static const Plain peer;
  return peer;
}

}  // namespace smalti::bench
