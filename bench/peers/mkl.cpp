// MKL's batch call, and its sparse calls after their inspection.
#include <complex>

#define MKL_Complex8 std::complex<float>
#define MKL_Complex16 std::complex<double>
// Not all of mkl.h, which declares LAPACK's functions in its own way.
#include <mkl_blas.h>
#include <mkl_service.h>
#include <mkl_spblas.h>
#include <mkl_version.h>

#include "peers/host_common.hpp"
#include "timing.hpp"

namespace smalti::bench {
namespace {

constexpr auto no_transpose = SPARSE_OPERATION_NON_TRANSPOSE;
constexpr matrix_descr general{SPARSE_MATRIX_TYPE_GENERAL, SPARSE_FILL_MODE_FULL, SPARSE_DIAG_NON_UNIT};
constexpr int expected_calls = 1000;

std::string name_for(const Queue& q) {
  mkl_set_threading_layer(MKL_THREADING_GNU);  // the OpenMP runtime that is loaded already
  mkl_set_num_threads(q.device().units);
  return message("MKL ", __INTEL_MKL__);
}

/// `hint(matrix)` says what will follow, and `call(matrix)` does it.
template <class T, class Hint, class Call>
Contender inspected(const Queue& q, const SparseMatrix& a, const Hint& hint, const Call& call) {
  const std::string name = name_for(q);
  sparse_matrix_t handle = nullptr;
  const double setup = seconds_once(q, [&] {
    auto* offsets = const_cast<int*>(a.offsets);
    by_type<T>(mkl_sparse_s_create_csr, mkl_sparse_d_create_csr, mkl_sparse_c_create_csr,
               mkl_sparse_z_create_csr)(&handle, SPARSE_INDEX_BASE_ZERO, a.rows, a.cols, offsets, offsets + 1,
                                        const_cast<int*>(a.columns),
                                        const_cast<T*>(static_cast<const T*>(a.values)));
    hint(handle);
    mkl_sparse_optimize(handle);
  });
  return {name,
          [call, matrix = std::shared_ptr<sparse_matrix>(handle, mkl_sparse_destroy)] { call(matrix.get()); },
          setup};
}

class Mkl final : public Peer {
  void gemm(const Queue& q, const BatchedGemm& p, Contenders& out) const override {
    for_blas_type(p.type, [&]<class T>(T) {
      out.push_back({name_for(q) + " batch", [p] {
                       const T one = 1;
                       const T beta = make<T>(p.beta);
                       const std::array ld{p.lda(), p.ldb(), p.ldc()};
                       const std::array strides{static_cast<int>(p.a_size()), static_cast<int>(p.b_size()),
                                                static_cast<int>(p.c_size())};
                       by_type<T>(sgemm_batch_strided, dgemm_batch_strided, cgemm_batch_strided,
                                  zgemm_batch_strided)(
                           letter(p.transpose_a), letter(p.transpose_b), &p.m, &p.n, &p.k, &one,
                           static_cast<const T*>(p.a), &ld[0], &strides[0], static_cast<const T*>(p.b),
                           &ld[1], &strides[1], &beta, static_cast<T*>(p.c), &ld[2], &strides[2], &p.count);
                     }});
    });
  }

  void spmm(const Queue& q, const SparseJob& job, Contenders& out) const override {
    if (job.a.wide_columns != nullptr) return;
    for_blas_type(job.a.type, [&]<class T>(T) {
      const auto op = job.transposed ? SPARSE_OPERATION_TRANSPOSE : no_transpose;
      const auto layout = job.col_major ? SPARSE_LAYOUT_COLUMN_MAJOR : SPARSE_LAYOUT_ROW_MAJOR;
      const auto hint = [&](sparse_matrix_t a) {
        if (job.width == 1) return mkl_sparse_set_mv_hint(a, op, general, expected_calls);
        return mkl_sparse_set_mm_hint(a, op, general, layout, job.width, expected_calls);
      };
      out.push_back(inspected<T>(q, job.a, hint, [=](sparse_matrix_t a) {
        const auto* x = static_cast<const T*>(job.in);
        auto* y = static_cast<T*>(job.out);
        if (job.width == 1) {
          return by_type<T>(mkl_sparse_s_mv, mkl_sparse_d_mv, mkl_sparse_c_mv, mkl_sparse_z_mv)(
              op, 1, a, general, x, 0, y);
        }
        return by_type<T>(mkl_sparse_s_mm, mkl_sparse_d_mm, mkl_sparse_c_mm, mkl_sparse_z_mm)(
            op, 1, a, general, layout, x, job.width, job.col_major ? job.in_rows() : job.width, 0, y,
            job.col_major ? job.out_rows() : job.width);
      }));
    });
  }

  void solve(const Queue& q, const SparseJob& job, Contenders& out) const override {
    if (job.updates) return;
    const matrix_descr triangle{SPARSE_MATRIX_TYPE_TRIANGULAR,
                                job.upper ? SPARSE_FILL_MODE_UPPER : SPARSE_FILL_MODE_LOWER,
                                SPARSE_DIAG_NON_UNIT};
    for_blas_type(job.a.type, [&]<class T>(T) {
      const auto hint = [&](sparse_matrix_t a) {
        if (job.width == 1) return mkl_sparse_set_sv_hint(a, no_transpose, triangle, expected_calls);
        return mkl_sparse_set_sm_hint(a, no_transpose, triangle, SPARSE_LAYOUT_ROW_MAJOR, job.width,
                                      expected_calls);
      };
      out.push_back(inspected<T>(q, job.a, hint, [=](sparse_matrix_t a) {
        const auto* b = static_cast<const T*>(job.in);
        auto* x = static_cast<T*>(job.out);
        if (job.width == 1) {
          return by_type<T>(mkl_sparse_s_trsv, mkl_sparse_d_trsv, mkl_sparse_c_trsv, mkl_sparse_z_trsv)(
              no_transpose, 1, a, triangle, b, x);
        }
        return by_type<T>(mkl_sparse_s_trsm, mkl_sparse_d_trsm, mkl_sparse_c_trsm, mkl_sparse_z_trsm)(
            no_transpose, 1, a, triangle, SPARSE_LAYOUT_ROW_MAJOR, b, job.width, job.width, x, job.width);
      }));
    });
  }
};

}  // namespace

const Peer& mkl_peer() {
  static const Mkl peer;
  return peer;
}

}  // namespace smalti::bench
