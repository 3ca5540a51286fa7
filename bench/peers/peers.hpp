// The other libraries that compute each case. Each set-up runs once, untimed, in the function that makes
// its contender. The data lies on the queue's device.
#pragma once

#include "bench.hpp"

namespace smalti::bench {

using Contenders = std::vector<Contender>;

/// c = a b + beta c over packed column-major items, which are also listed in pointer arrays.
struct BatchedGemm {
  ScalarType type;
  int m, n, k, count;
  double beta;
  const void* a;
  const void* b;
  void* c;
  void* const* a_items;
  void* const* b_items;
  void* const* c_items;
};

struct SparseMatrix {
  ScalarType type;
  int rows, cols, entries;
  const int* offsets;
  const int* columns;
  const void* values;
};

/// out = a in, or the solve of a out = in, where a is lower triangular with its diagonal last in each row.
/// Both have `width` columns, and are row-major.
struct SparseJob {
  SparseMatrix a;
  int width;
  const void* in;
  void* out;
};

/// One library's contenders. It adds none for what it lacks.
class Peer {
 public:
  virtual ~Peer() = default;
  virtual void gemm(const Queue& /*q*/, const BatchedGemm& /*problem*/, Contenders& /*out*/) const {}
  virtual void spmm(const Queue& /*q*/, const SparseJob& /*job*/, Contenders& /*out*/) const {}
  virtual void solve(const Queue& /*q*/, const SparseJob& /*job*/, Contenders& /*out*/) const {}
  /// Operations a second on a large product, or 0 if it has none.
  virtual double peak_flops(const Queue& /*q*/, ScalarType /*type*/) const { return 0; }
};

// Each is defined in the file of its name, which is built only if the library was found.
const Peer& plain_peer();
const Peer& blas_peer();
const Peer& libxsmm_peer();
const Peer& mkl_peer();
const Peer& cublas_peer();
const Peer& cusparse_peer();

/// From every peer of this build that runs on the queue's device.
Contenders gemm_peers(const Queue& q, const BatchedGemm& problem);
Contenders spmm_peers(const Queue& q, const SparseJob& job);
Contenders solve_peers(const Queue& q, const SparseJob& job);
double vendor_peak_flops(const Queue& q, ScalarType type);

/// Calls `body(T{})` for float, double or std::complex, and not at all for half.
template <class Body>
void for_blas_type(ScalarType type, const Body& body) {
  if (type == ScalarType::f32) body(float{});
  if (type == ScalarType::f64) body(double{});
  if (type == ScalarType::c32) body(std::complex<float>{});
  if (type == ScalarType::c64) body(std::complex<double>{});
}

/// The one of a library's s, d, c and z functions that takes T.
template <class T, class... Functions>
auto by_type(Functions... functions) {
  return std::get<static_cast<int>(detail::scalar_type<T>()) - 1>(std::tuple(functions...));
}

/// A contender that calls `multiply(a, b, c)` for each item, on all of the queue's threads.
template <class T, class Multiply>
Contender item_loop(const std::string& name, const Queue& q, const BatchedGemm& p, Multiply multiply) {
  return {name, [threads = q.device().units, p, multiply] {
            const auto range = [&](Index first, Index last) {
              for (Index i = first; i < last; ++i) {
                multiply(static_cast<const T*>(p.a) + i * p.m * p.k,
                         static_cast<const T*>(p.b) + i * p.k * p.n, static_cast<T*>(p.c) + i * p.m * p.n);
              }
            };
            if (threads == 1) return range(0, p.count);
#pragma omp parallel for num_threads(threads)
            for (Index t = 0; t < threads; ++t) range(p.count * t / threads, p.count * (t + 1) / threads);
          }};
}

}  // namespace smalti::bench
