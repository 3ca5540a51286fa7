// cuBLAS's strided, pointer-array, grouped and single calls, and cuBLASLt's first choice for one product.
#include <cublasLt.h>

#include <bit>
#include <map>
#include <utility>

#include "data.hpp"
#include "peers/cublas_common.hpp"
#include "timing.hpp"

namespace smalti::bench {
namespace {

cublasComputeType_t compute_type(ScalarType type) {
  return is_double(type) ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F;
}
cublasOperation_t operation(bool transpose) { return transpose ? CUBLAS_OP_T : CUBLAS_OP_N; }

Contender by_pointers(const CublasHandle& handle, const BatchedGemm& p) {
  return {cublas_name(),
          [=, type = data_type(p.type), one = Factor(p.type, 1), beta = Factor(p.type, p.beta)] {
            SMALTI_CHECKED(cublasGemmBatchedEx, handle.get(), operation(p.transpose_a),
                           operation(p.transpose_b), p.m, p.n, p.k, one.get(), p.a_items, type, p.lda(),
                           p.b_items, type, p.ldb(), beta.get(), p.c_items, type, p.ldc(), p.count,
                           compute_type(p.type), CUBLAS_GEMM_DEFAULT);
          }};
}

void add_gemms(const CublasHandle& handle, const BatchedGemm& p, Contenders& out) {
  const cudaDataType type = data_type(p.type);
  const Factor one(p.type, 1);
  const Factor beta(p.type, p.beta);
  out.push_back({cublas_name(), [=] {
                   SMALTI_CHECKED(cublasGemmStridedBatchedEx, handle.get(), operation(p.transpose_a),
                                  operation(p.transpose_b), p.m, p.n, p.k, one.get(), p.a, type, p.lda(),
                                  p.a_size(), p.b, type, p.ldb(), p.b_size(), beta.get(), p.c, type, p.ldc(),
                                  p.c_size(), p.count, compute_type(p.type), CUBLAS_GEMM_DEFAULT);
                 }});
  // That call cannot see the pointers, and in half takes them to be as aligned as the columns are.
  const bool aligned = p.type != ScalarType::f16 || reinterpret_cast<std::uintptr_t>(p.a) % 16 == 0;
  if (p.count > 1 && aligned) out.push_back(by_pointers(handle, p));
}

/// A batch may not name a block of c twice, so there is one for each shape and each place within a run.
Contender stack_in_batches(const Queue& q, const StackJob& job) {
  std::map<std::array<int, 4>, std::array<std::vector<const void*>, 3>> batches;
  int place = 0;
  for (int last = -1; const auto& e : job.entries) {
    place = std::exchange(last, e.c) == e.c ? place + 1 : 0;
    const auto at = [&](const void* pool, int offset) {
      return static_cast<const char*>(pool) + offset * detail::size_of(job.type);
    };
    auto& [a, b, c] = batches[{place, e.m, e.n, e.k}];
    a.push_back(at(job.a, e.a));
    b.push_back(at(job.b, e.b));
    c.push_back(at(job.c, e.c));
  }
  std::vector<const void*> all;
  for (const auto& [key, lists] : batches) {
    for (const auto& list : lists) all.insert(all.end(), list.begin(), list.end());
  }
  const auto pointers = std::make_shared<Vector<const void*>>(q, all);
  const CublasHandle handle = handle_for(q);
  Contenders calls;
  auto* next = const_cast<void* const*>(pointers->const_device().data());
  for (const auto& [key, lists] : batches) {
    const Index count = std::ssize(lists[0]);
    calls.push_back(by_pointers(handle, {job.type, key[1], key[2], key[3], static_cast<int>(count), 1,
                                         nullptr, nullptr, nullptr, next, next + count, next + 2 * count}));
    next += 3 * count;
  }
  return {cublas_name(), [calls, pointers] {
            for (const Contender& call : calls) call.run();
          }};
}

template <class T, class Gemv, class Ger>
void add_vector_calls(const CublasHandle& handle, const BatchedGemm& p, Gemv gemv, Ger ger, Contenders& out) {
  const Factor one(p.type, 1);
  const Factor beta(p.type, p.beta);
  const auto as = [](const void* data) { return static_cast<const T*>(data); };
  if (p.n == 1) {
    out.push_back({cublas_name(), [=] {
                     SMALTI_CHECKED(gemv, handle.get(), operation(p.transpose_a), p.transpose_a ? p.k : p.m,
                                    p.transpose_a ? p.m : p.k, as(one.get()),
                                    reinterpret_cast<const T* const*>(p.a_items), p.lda(),
                                    reinterpret_cast<const T* const*>(p.b_items), p.b_row_stride(),
                                    as(beta.get()), reinterpret_cast<T* const*>(p.c_items), 1, p.count);
                   }});
  }
  if (p.k == 1 && p.count == 1 && p.beta == 1) {
    out.push_back({cublas_name(), [=] {
                     SMALTI_CHECKED(ger, handle.get(), p.m, p.n, as(one.get()), as(p.a), p.a_row_stride(),
                                    as(p.b), p.b_col_stride(), static_cast<T*>(p.c), p.ldc());
                   }});
  }
}

void add_lt(const Queue& q, const BatchedGemm& p, Contenders& out) {
  constexpr std::size_t bytes = 32 << 20;
  const cudaDataType type = data_type(p.type);
  const auto handle = own(cublasLtCreate, cublasLtDestroy);
  const auto what = own(cublasLtMatmulDescCreate, cublasLtMatmulDescDestroy, compute_type(p.type),
                        p.type == ScalarType::f16 ? CUDA_R_32F : type);
  const std::array operations{operation(p.transpose_a), operation(p.transpose_b)};
  SMALTI_CHECKED(cublasLtMatmulDescSetAttribute, what.get(), CUBLASLT_MATMUL_DESC_TRANSA, &operations[0],
                 sizeof operations[0]);
  SMALTI_CHECKED(cublasLtMatmulDescSetAttribute, what.get(), CUBLASLT_MATMUL_DESC_TRANSB, &operations[1],
                 sizeof operations[1]);
  const auto layout = [&](int ld, int cols) {
    return own(cublasLtMatrixLayoutCreate, cublasLtMatrixLayoutDestroy, type, ld - p.padding, cols, ld);
  };
  const std::array layouts{layout(p.lda(), p.transpose_a ? p.m : p.k),
                           layout(p.ldb(), p.transpose_b ? p.k : p.n), layout(p.ldc(), p.n)};
  const auto preference = own(cublasLtMatmulPreferenceCreate, cublasLtMatmulPreferenceDestroy);
  for (const auto& [attribute, data] : {std::pair{CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, p.a},
                                        {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, p.b},
                                        {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, p.c},
                                        {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, p.c}}) {
    const std::uint32_t alignment = 1U << std::countr_zero(reinterpret_cast<std::uintptr_t>(data) | 256U);
    SMALTI_CHECKED(cublasLtMatmulPreferenceSetAttribute, preference.get(), attribute, &alignment,
                   sizeof alignment);
  }
  SMALTI_CHECKED(cublasLtMatmulPreferenceSetAttribute, preference.get(),
                 CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &bytes, sizeof bytes);
  cublasLtMatmulHeuristicResult_t choice{};
  int choices = 0;
  cublasLtMatmulAlgoGetHeuristic(handle.get(), what.get(), layouts[0].get(), layouts[1].get(),
                                 layouts[2].get(), layouts[2].get(), preference.get(), 1, &choice, &choices);
  if (choices == 0) return;
  out.push_back({"cuBLASLt", [=, workspace = std::make_shared<Vector<char>>(q, bytes)] {
                   SMALTI_CHECKED(cublasLtMatmul, handle.get(), what.get(), Factor(p.type, 1).get(), p.a,
                                  layouts[0].get(), p.b, layouts[1].get(), Factor(p.type, p.beta).get(), p.c,
                                  layouts[2].get(), p.c, layouts[2].get(), &choice.algo,
                                  workspace->device().data(), bytes, q.cuda_stream());
                 }});
}

/// Shapes are on the host and pointers on the device.
template <class T, class Grouped>
Contender grouped(const Queue& q, const std::vector<BatchedGemm>& items, Grouped function) {
  const auto list = [&](auto member) {
    std::vector<decltype(member(items[0]))> values;
    for (const BatchedGemm& item : items) values.push_back(member(item));
    return values;
  };
  const auto pointers = [&](auto member) {
    return std::make_shared<Vector<T*>>(
        q, list([&](const BatchedGemm& item) {
          return static_cast<T*>(const_cast<void*>(static_cast<const void*>(item.*member)));
        }));
  };
  const std::size_t count = items.size();
  return {cublas_name() + " grouped",
          [=, handle = handle_for(q), m = list([](auto& i) { return i.m; }),
           n = list([](auto& i) { return i.n; }), k = list([](auto& i) { return i.k; }),
           a = pointers(&BatchedGemm::a), b = pointers(&BatchedGemm::b), c = pointers(&BatchedGemm::c),
           plain = std::vector(count, CUBLAS_OP_N), ones = std::vector<T>(count, 1),
           zeros = std::vector<T>(count, 0), sizes = std::vector(count, 1)] {
            SMALTI_CHECKED(function, handle.get(), plain.data(), plain.data(), m.data(), n.data(), k.data(),
                           ones.data(), a->const_device().data(), m.data(), b->const_device().data(),
                           k.data(), zeros.data(), c->const_device().data(), m.data(),
                           static_cast<int>(count), sizes.data());
          }};
}

class Cublas final : public Peer {
  void stack(const Queue& q, const StackJob& job, Contenders& out) const override {
    out.push_back(stack_in_batches(q, job));
  }

  void gemm(const Queue& q, const BatchedGemm& p, Contenders& out) const override {
    const CublasHandle handle = handle_for(q);
    add_gemms(handle, p, out);
    if (p.count == 1) add_lt(q, p, out);
    if (p.type == ScalarType::f32) add_vector_calls<float>(handle, p, cublasSgemvBatched, cublasSger, out);
    if (p.type == ScalarType::f64) add_vector_calls<double>(handle, p, cublasDgemvBatched, cublasDger, out);
    if (p.type == ScalarType::c32)
      add_vector_calls<cuComplex>(handle, p, cublasCgemvBatched, cublasCgeru, out);
    if (p.type == ScalarType::c64)
      add_vector_calls<cuDoubleComplex>(handle, p, cublasZgemvBatched, cublasZgeru, out);
  }

  void mixed(const Queue& q, const std::vector<BatchedGemm>& items, Contenders& out) const override {
#if CUDART_VERSION >= 12040
    if (items[0].type == ScalarType::f32)
      return out.push_back(grouped<float>(q, items, cublasSgemmGroupedBatched));
    if (items[0].type == ScalarType::f64)
      return out.push_back(grouped<double>(q, items, cublasDgemmGroupedBatched));
#endif
    Contenders calls;
    const CublasHandle handle = handle_for(q);
    for (const BatchedGemm& item : items) add_gemms(handle, item, calls);
    out.push_back({cublas_name() + " loop", [calls] {
                     for (const Contender& call : calls) call.run();
                   }});
  }

  void vectors(const Queue& q, const VectorJob& job, Contenders& out) const override {
    const CublasHandle handle = handle_for(q);
    if (job.kind == VectorJob::dot || job.kind == VectorJob::norm)
      SMALTI_CHECKED(cublasSetPointerMode, handle.get(), CUBLAS_POINTER_MODE_DEVICE);
    const auto add = [&]<class T>(T minus_one, auto axpy, auto scal, auto dot, auto nrm2, auto geam) {
      out.push_back({cublas_name(), [=, h = handle.get(), keep = handle] {
                       const int n = job.side * job.side;
                       const auto* x = static_cast<const T*>(job.x);
                       auto* y = static_cast<T*>(job.y);
                       const std::array<T, 2> factors{1, 0};
                       if (job.kind == VectorJob::axpy) SMALTI_CHECKED(axpy, h, n, &minus_one, x, 1, y, 1);
                       if (job.kind == VectorJob::scale) SMALTI_CHECKED(scal, h, n, &minus_one, y, 1);
                       if (job.kind == VectorJob::dot)
                         SMALTI_CHECKED(dot, h, n, x, 1, y, 1, static_cast<T*>(job.result));
                       if (job.kind == VectorJob::norm)
                         SMALTI_CHECKED(nrm2, h, n, x, 1, static_cast<T*>(job.result));
                       if (job.kind == VectorJob::transpose) {
                         SMALTI_CHECKED(geam, h, CUBLAS_OP_T, CUBLAS_OP_N, job.side, job.side, &factors[0], x,
                                        job.side, &factors[1], y, job.side, y, job.side);
                       }
                     }});
    };
    if (job.type == ScalarType::f32)
      add(-1.0F, cublasSaxpy, cublasSscal, cublasSdot, cublasSnrm2, cublasSgeam);
    if (job.type == ScalarType::f64)
      add(-1.0, cublasDaxpy, cublasDscal, cublasDdot, cublasDnrm2, cublasDgeam);
  }

  double peak_flops(const Queue& q, ScalarType type) const override {
    const auto measure = [&]<class T>(T) {
      constexpr int n = 4096;
      Random random(1);
      const RandomArray<T> a(q, Index{n} * n, random);
      const RandomArray<T> c(q, Index{n} * n, random);
      Contenders large;
      add_gemms(handle_for(q), {detail::scalar_type<T>(), n, n, n, 1, 0, a.data(), a.data(), c.data()},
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
