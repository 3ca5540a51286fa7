// A loop over libxsmm's generated kernel for the exact shape.
#include <libxsmm.h>

#include <algorithm>

#include "peers/host_common.hpp"

namespace smalti::bench {
namespace {

std::string name() { return message("libxsmm ", LIBXSMM_VERSION_MAJOR, ".", LIBXSMM_VERSION_MINOR); }

class Libxsmm final : public Peer {
  void stack(const Queue& q, const StackJob& job, Contenders& out) const override {
    const auto add = [&]<class T>(T one, auto dispatch) {
      const int no_prefetch = LIBXSMM_GEMM_PREFETCH_NONE;
      const auto kernel_for = [&](const MixedStackEntry<int>& e) {
        return std::max({e.m, e.n, e.k}) > 1024
                   ? nullptr
                   : dispatch(e.m, e.n, e.k, nullptr, nullptr, nullptr, nullptr, &one, nullptr, &no_prefetch);
      };
      std::vector<decltype(kernel_for(job.entries[0]))> kernels;
      std::ranges::transform(job.entries, std::back_inserter(kernels), kernel_for);
      if (std::ranges::contains(kernels, nullptr)) return;
      out.push_back(stack_loop<T>(name(), q, job,
                                  [kernels](Index i, const T* a, const T* b, T* c) { kernels[i](a, b, c); }));
    };
    if (job.type == ScalarType::f32) add(1.0F, libxsmm_smmdispatch);
    if (job.type == ScalarType::f64) add(1.0, libxsmm_dmmdispatch);
  }

  void gemm(const Queue& q, const BatchedGemm& p, Contenders& out) const override {
    if (p.transpose_a || std::max({p.m, p.n, p.k}) > 1024) return;  // it has no such kernels
    const auto add = [&]<class T>(T beta, auto dispatch) {
      const int flags = p.transpose_b ? LIBXSMM_GEMM_FLAG_TRANS_B : 0;
      const int no_prefetch = LIBXSMM_GEMM_PREFETCH_NONE;
      const std::array ld{p.lda(), p.ldb(), p.ldc()};
      const auto kernel =
          dispatch(p.m, p.n, p.k, &ld[0], &ld[1], &ld[2], nullptr, &beta, &flags, &no_prefetch);
      if (kernel == nullptr) return;
      out.push_back(item_loop<T>(name(), q, p, [kernel](const T* a, const T* b, T* c) { kernel(a, b, c); }));
    };
    if (p.type == ScalarType::f32) add(static_cast<float>(p.beta), libxsmm_smmdispatch);
    if (p.type == ScalarType::f64) add(p.beta, libxsmm_dmmdispatch);
  }
};

}  // namespace

const Peer& libxsmm_peer() {
  static const Libxsmm peer;
  return peer;
}

}  // namespace smalti::bench
