// A loop over the system BLAS, through the Fortran interface that every BLAS has.
#include "peers/host_common.hpp"

template <class T>
using Gemm = void(const char*, const char*, const int*, const int*, const int*, const T*, const T*,
                  const int*, const T*, const int*, const T*, T*, const int*, std::size_t, std::size_t);
extern "C" {
Gemm<float> sgemm_;
Gemm<double> dgemm_;
Gemm<std::complex<float>> cgemm_;
Gemm<std::complex<double>> zgemm_;
__attribute__((weak)) void openblas_set_num_threads(int);
}

namespace smalti::bench {
namespace {

class Blas final : public Peer {
  void gemm(const Queue& q, const BatchedGemm& p, Contenders& out) const override {
    if (openblas_set_num_threads != nullptr) openblas_set_num_threads(1);  // the loop has the threads
    for_blas_type(p.type, [&]<class T>(T) {
      out.push_back(item_loop<T>("system BLAS loop", q, p, [p](const T* a, const T* b, T* c) {
        const T one = 1;
        const T beta = make<T>(p.beta);
        by_type<T>(sgemm_, dgemm_, cgemm_, zgemm_)("N", "N", &p.m, &p.n, &p.k, &one, a, &p.m, b, &p.k, &beta,
                                                   c, &p.m, 1, 1);
      }));
    });
  }
};

}  // namespace

const Peer& blas_peer() {
  static const Blas peer;
  return peer;
}

}  // namespace smalti::bench
