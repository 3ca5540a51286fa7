// The other libraries that compute each case. Each set-up runs once, untimed, in the function that makes
// its contender. The data lies on the queue's device.
#pragma once

#include "bench.hpp"

namespace smalti::bench {

using Contenders = std::vector<Contender>;

/// c = a b + beta c over column-major items that follow each other, and are also listed in pointer arrays.
struct BatchedGemm {
  ScalarType type;
  int m, n, k, count;
  double beta;
  const void* a;
  const void* b;
  void* c;
  void* const* a_items = nullptr;
  void* const* b_items = nullptr;
  void* const* c_items = nullptr;
  bool transpose_a = false;
  bool transpose_b = false;
  int padding = 0;  ///< After each stored column.

  int lda() const { return (transpose_a ? k : m) + padding; }
  int ldb() const { return (transpose_b ? n : k) + padding; }
  int ldc() const { return m + padding; }
  Index a_size() const { return Index{lda()} * (transpose_a ? m : k); }
  Index b_size() const { return Index{ldb()} * (transpose_b ? k : n); }
  Index c_size() const { return Index{ldc()} * n; }
  // The steps along an operand that is a vector.
  int a_row_stride() const { return transpose_a ? lda() : 1; }
  int b_row_stride() const { return transpose_b ? ldb() : 1; }
  int b_col_stride() const { return transpose_b ? 1 : ldb(); }
  Index a_at(Index i, Index l) const { return transpose_a ? l + i * lda() : i + l * lda(); }
  Index b_at(Index l, Index j) const { return l * b_row_stride() + j * b_col_stride(); }
};

/// The entries of each block of c follow each other. The entries are on the host.
struct StackJob {
  ScalarType type;
  const std::vector<MixedStackEntry<int>>& entries;

  const void* a;
  const void* b;
  void* c;
};

/// y -= x, y = -y, y = x', x . y or |x|, on `side` x `side` real numbers. The result stays on the device.
struct VectorJob {
  enum Kind { axpy, scale, transpose, dot, norm };
  Kind kind;
  ScalarType type;
  int side;
  const void* x;
  void* y;
  void* result;
};

struct SparseMatrix {
  ScalarType type;
  int rows, cols, entries;
  const int* offsets;
  const int* columns;
  const void* values;
  // The same in 64 bits, where the case has those. Only sparse times dense does.
  const Index* wide_offsets = nullptr;
  const Index* wide_columns = nullptr;
};

inline constexpr int widest_product = 128;

/// out = a in, or the solve of a out = in, where a is triangular with sorted rows. Both have `width` columns.
struct SparseJob {
  SparseMatrix a;
  int width;
  const void* in;
  void* out;
  bool col_major = false;   ///< For a product.
  bool transposed = false;  ///< Likewise.
  bool upper = false;
  bool updates = false;  ///< Takes a's values anew, in place of a solve.

  int in_rows() const { return transposed ? a.rows : a.cols; }
  int out_rows() const { return transposed ? a.cols : a.rows; }
};

/// Each run finds a b anew, and describes it in `c`. Its rows may be unsorted.
struct SparseProductJob {
  SparseMatrix a, b;
  SparseMatrix* c;
};

/// Of packed column-major items.
struct InverseJob {
  ScalarType type;
  int n, count;
  const void* a;
  void* spare;  ///< Holds a copy of a before the run that is checked, and may be overwritten.
  void* inverse;
};

/// The walkers of examples/delayed_update. The delay divides n.
struct SweepJob {
  int count, n, delay;
  double* inverses;
  const double* proposals;
  const double* thresholds;
  double* ratios;
  int* accepted;
};

/// A kernel of the team suite. `run` leaves its results on the host, in `out`.
struct TeamJob {
  enum class Kind { empty, large_functor, sum, sum_of_16, min_max, dot, bilinear };
  Kind kind;
  Index size;        ///< The league, or the length of the vectors.
  int team_threads;  ///< The threads of each team that add 1 to a sum.
  const double* x = nullptr;
  const double* y = nullptr;
  const double* a = nullptr;  ///< Row-major and square.
  double* out = nullptr;
};

/// One library's contenders. It adds none for what it lacks.
class Peer {
 public:
  virtual ~Peer() = default;
  virtual void gemm(const Queue& /*q*/, const BatchedGemm& /*problem*/, Contenders& /*out*/) const {}
  /// Each item is a batch of one.
  virtual void mixed(const Queue& /*q*/, const std::vector<BatchedGemm>& /*items*/,
                     Contenders& /*out*/) const {}
  virtual void stack(const Queue& /*q*/, const StackJob& /*job*/, Contenders& /*out*/) const {}
  virtual void vectors(const Queue& /*q*/, const VectorJob& /*job*/, Contenders& /*out*/) const {}
  virtual void spmm(const Queue& /*q*/, const SparseJob& /*job*/, Contenders& /*out*/) const {}
  virtual void solve(const Queue& /*q*/, const SparseJob& /*job*/, Contenders& /*out*/) const {}
  virtual void sparse_product(const Queue& /*q*/, const SparseProductJob& /*job*/,
                              Contenders& /*out*/) const {}
  virtual void inverse(const Queue& /*q*/, const InverseJob& /*job*/, Contenders& /*out*/) const {}
  virtual void sweep(const Queue& /*q*/, const SweepJob& /*job*/, Contenders& /*out*/) const {}
  virtual void team(const Queue& /*q*/, const TeamJob& /*job*/, Contenders& /*out*/) const {}
  /// Operations a second on a large product, or 0 if it has none.
  virtual double peak_flops(const Queue& /*q*/, ScalarType /*type*/) const { return 0; }
};

// Each is defined in the file of its name, which is built only if the library was found.
const Peer& plain_peer();
const Peer& openmp_peer();
const Peer& blas_peer();
const Peer& libxsmm_peer();
const Peer& mkl_peer();
const Peer& bare_cuda_peer();
const Peer& cublas_peer();
const Peer& cublas_inverse_peer();
const Peer& cusparse_peer();

/// SYCL and OpenMP devices have none.
bool has_peers(const Queue& q);
/// From every peer of this build that runs on the queue's device.
Contenders gemm_peers(const Queue& q, const BatchedGemm& problem);
Contenders mixed_peers(const Queue& q, const std::vector<BatchedGemm>& items);
Contenders stack_peers(const Queue& q, const StackJob& job);
Contenders vector_peers(const Queue& q, const VectorJob& job);
Contenders spmm_peers(const Queue& q, const SparseJob& job);
Contenders solve_peers(const Queue& q, const SparseJob& job);
Contenders sparse_product_peers(const Queue& q, const SparseProductJob& job);
Contenders inverse_peers(const Queue& q, const InverseJob& job);
Contenders sweep_peers(const Queue& q, const SweepJob& job);
Contenders team_peers(const Queue& q, const TeamJob& job);
double vendor_peak_flops(const Queue& q, ScalarType type);

}  // namespace smalti::bench
