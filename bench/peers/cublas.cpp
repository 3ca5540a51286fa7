// cuBLAS's strided and pointer-array batch calls.
#include <cublas_v2.h>

#include "data.hpp"
#include "peers/cuda_common.hpp"
#include "timing.hpp"

namespace smalti::bench {
namespace {

std::shared_ptr<cublasContext> handle_for(const Queue& q) {
  SMALTI_CHECKED(cudaSetDevice, q.device().ordinal);
  auto handle = own(cublasCreate, cublasDestroy);
  SMALTI_CHECKED(cublasSetStream, handle.get(), q.cuda_stream());
  return handle;
}

cublasComputeType_t compute_type(ScalarType type) {
  return is_double(type) ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F;
}

class Cublas final : public Peer {
  void gemm(const Queue& q, const BatchedGemm& p, Contenders& out) const override {
    const auto handle = handle_for(q);
    const std::string name = message("cuBLAS ", CUBLAS_VER_MAJOR, ".", CUBLAS_VER_MINOR);
    const cudaDataType type = data_type(p.type);
    const Factor one(p.type, 1);
    const Factor beta(p.type, p.beta);
    out.push_back({name, [=] {
                     SMALTI_CHECKED(cublasGemmStridedBatchedEx, handle.get(), CUBLAS_OP_N, CUBLAS_OP_N, p.m,
                                    p.n, p.k, one.get(), p.a, type, p.m, Index{p.m} * p.k, p.b, type, p.k,
                                    Index{p.k} * p.n, beta.get(), p.c, type, p.m, Index{p.m} * p.n, p.count,
                                    compute_type(p.type), CUBLAS_GEMM_DEFAULT);
                   }});
    if (p.a_items == nullptr) return;
    out.push_back({name, [=] {
                     SMALTI_CHECKED(cublasGemmBatchedEx, handle.get(), CUBLAS_OP_N, CUBLAS_OP_N, p.m, p.n,
                                    p.k, one.get(), p.a_items, type, p.m, p.b_items, type, p.k, beta.get(),
                                    p.c_items, type, p.m, p.count, compute_type(p.type), CUBLAS_GEMM_DEFAULT);
                   }});
  }

  double peak_flops(const Queue& q, ScalarType type) const override {
    const auto measure = [&]<class T>(T) {
      constexpr int n = 4096;
      Random random(1);
      const RandomArray<T> a(q, Index{n} * n, random);
      const RandomArray<T> c(q, Index{n} * n, random);
      Contenders large;
      gemm(q,
           {detail::scalar_type<T>(), n, n, n, 1, 0, a.data(), a.data(), c.data(), nullptr, nullptr, nullptr},
           large);
      return 2.0 * n * n * n / median_seconds(q, {large[0].run}, true)[0];
    };
    return type == ScalarType::f16 ? measure(half{}) : is_double(type) ? measure(double{}) : measure(float{});
  }
};

}  // namespace

const Peer& cublas_peer() {
  static const Cublas peer;
  return peer;
}

}  // namespace smalti::bench
