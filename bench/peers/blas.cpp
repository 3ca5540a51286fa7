// The system BLAS, through the Fortran interface that every BLAS has: a loop over a batch, or one call on all
// threads.
#include "peers/host_common.hpp"

template <class T>
using Gemm = void(const char*, const char*, const int*, const int*, const int*, const T*, const T*,
                  const int*, const T*, const int*, const T*, T*, const int*, std::size_t, std::size_t);
template <class T>
using Gemv = void(const char*, const int*, const int*, const T*, const T*, const int*, const T*, const int*,
                  const T*, T*, const int*, std::size_t);
template <class T>
using Ger = void(const int*, const int*, const T*, const T*, const int*, const T*, const int*, T*,
                 const int*);
template <class T>
using Axpy = void(const int*, const T*, const T*, const int*, T*, const int*);
template <class T>
using Scal = void(const int*, const T*, T*, const int*);
template <class T>
using Dot = T(const int*, const T*, const int*, const T*, const int*);
template <class T>
using Norm = T(const int*, const T*, const int*);

extern "C" {
Gemm<float> sgemm_;
Gemm<double> dgemm_;
Gemm<std::complex<float>> cgemm_;
Gemm<std::complex<double>> zgemm_;
Gemv<float> sgemv_;
Gemv<double> dgemv_;
Gemv<std::complex<float>> cgemv_;
Gemv<std::complex<double>> zgemv_;
Ger<float> sger_;
Ger<double> dger_;
Ger<std::complex<float>> cgeru_;
Ger<std::complex<double>> zgeru_;
Axpy<float> saxpy_;
Axpy<double> daxpy_;
Scal<float> sscal_;
Scal<double> dscal_;
Dot<float> sdot_;
Dot<double> ddot_;
Norm<float> snrm2_;
Norm<double> dnrm2_;
__attribute__((weak)) void openblas_set_num_threads(int);
}

namespace smalti::bench {
namespace {

constexpr int unit = 1;

void use_threads(int count) {
  if (openblas_set_num_threads != nullptr) openblas_set_num_threads(count);
}

template <class T>
void multiply(const BatchedGemm& p, const T* a, const T* b, T* c) {
  const T one = 1;
  const T beta = make<T>(p.beta);
  const std::array ld{p.lda(), p.ldb(), p.ldc()};
  const std::array steps{p.a_row_stride(), p.b_row_stride(), p.b_col_stride()};
  if (p.n == 1) {
    by_type<T>(sgemv_, dgemv_, cgemv_, zgemv_)(letter(p.transpose_a), p.transpose_a ? &p.k : &p.m,
                                               p.transpose_a ? &p.m : &p.k, &one, a, &ld[0], b, &steps[1],
                                               &beta, c, &unit, 1);
  } else if (p.k == 1 && p.beta == 1) {
    by_type<T>(sger_, dger_, cgeru_, zgeru_)(&p.m, &p.n, &one, a, &steps[0], b, &steps[2], c, &ld[2]);
  } else {
    by_type<T>(sgemm_, dgemm_, cgemm_, zgemm_)(letter(p.transpose_a), letter(p.transpose_b), &p.m, &p.n, &p.k,
                                               &one, a, &ld[0], b, &ld[1], &beta, c, &ld[2], 1, 1);
  }
}

class Blas final : public Peer {
  void stack(const Queue& q, const StackJob& job, Contenders& out) const override {
    use_threads(1);
    for_blas_type(job.type, [&]<class T>(T) {
      out.push_back(stack_loop<T>("BLAS loop", q, job, [job](Index i, const T* a, const T* b, T* c) {
        const auto& e = job.entries[i];
        multiply<T>({job.type, e.m, e.n, e.k, 1, 1}, a, b, c);
      }));
    });
  }

  void gemm(const Queue& q, const BatchedGemm& p, Contenders& out) const override {
    use_threads(p.count == 1 ? q.device().units : 1);
    for_blas_type(p.type, [&]<class T>(T) {
      out.push_back(item_loop<T>(p.count == 1 ? "system BLAS" : "system BLAS loop", q, p,
                                 [p](const T* a, const T* b, T* c) { multiply(p, a, b, c); }));
    });
  }

  void mixed(const Queue& q, const std::vector<BatchedGemm>& items, Contenders& out) const override {
    use_threads(1);
    for_blas_type(items[0].type, [&]<class T>(T) {
      out.push_back(mixed_loop<T>("system BLAS loop", q, items, multiply<T>));
    });
  }

  /// A lone matrix gets all threads.
  void inverse(const Queue& q, const InverseJob& job, Contenders& out) const override {
    const int threads = q.device().units;
    use_threads(job.count == 1 ? threads : 1);
    for_blas_type(job.type, [&]<class T>(T) {
      out.push_back({"LAPACK loop", [job, threads, size = Index{job.n} * job.n] {
#pragma omp parallel num_threads(threads) if (job.count > 1)
                       {
                         Lapack<T> lapack(job.n);
#pragma omp for
                         for (Index item = 0; item < job.count; ++item) {
                           T* x = static_cast<T*>(job.inverse) + item * size;
                           std::copy_n(static_cast<const T*>(job.a) + item * size, size, x);
                           lapack.factor(x);
                           lapack.invert(x);
                         }
                       }
                     }});
    });
  }

  void vectors(const Queue& q, const VectorJob& job, Contenders& out) const override {
    if (job.kind == VectorJob::transpose) return;
    use_threads(q.device().units);
    const auto add = [&]<class T>(T minus_one, Axpy<T>* axpy, Scal<T>* scal, Dot<T>* dot, Norm<T>* nrm2) {
      out.push_back({"system BLAS", [=] {
                       const int n = job.side * job.side;
                       const auto* x = static_cast<const T*>(job.x);
                       auto* y = static_cast<T*>(job.y);
                       if (job.kind == VectorJob::axpy) axpy(&n, &minus_one, x, &unit, y, &unit);
                       if (job.kind == VectorJob::scale) scal(&n, &minus_one, y, &unit);
                       if (job.kind == VectorJob::dot)
                         *static_cast<T*>(job.result) = dot(&n, x, &unit, y, &unit);
                       if (job.kind == VectorJob::norm) *static_cast<T*>(job.result) = nrm2(&n, x, &unit);
                     }});
    };
    if (job.type == ScalarType::f32) add(-1.0F, saxpy_, sscal_, sdot_, snrm2_);
    if (job.type == ScalarType::f64) add(-1.0, daxpy_, dscal_, ddot_, dnrm2_);
  }
};

}  // namespace

const Peer& blas_peer() {
  static const Blas peer;
  return peer;
}

}  // namespace smalti::bench
