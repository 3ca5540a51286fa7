// Large products on the system's OpenBLAS or MKL. The library is opened by the first of them, since it starts
// its own threads as it loads. OpenBLAS has one thread count for the whole process, which is the host code's
// to set: it is used where that count fits the queue, and our own kernels serve where it would oversubscribe.
#include <algorithm>
#include <array>
#include <string_view>

#include "backend/blas_layout.hpp"
#include "backend/dispatch.hpp"
#include "cpu/operations.hpp"
#include "support/shared_library.hpp"

namespace smalti::detail::cpu {
namespace {

// Below this side, packing costs the BLAS more than it gains.
constexpr Index least_side = 256;

using Gemm = void(const char*, const char*, const int*, const int*, const int*, const void*, const void*,
                  const int*, const void*, const int*, const void*, void*, const int*, std::size_t,
                  std::size_t);

struct Blas {
  std::array<Gemm*, 4> gemm{};  // by ScalarType, from f32
  int (*process_threads)() = nullptr;
  int (*set_own_threads)(int) = nullptr;
};

/// An OpenBLAS that is older than an AVX-512 processor falls back to these kernels, of half our speed.
bool has_narrower_vectors(const char* core) {
  constexpr std::array<std::string_view, 4> narrow{"Prescott", "Sandybridge", "Haswell", "Zen"};
  return std::string_view(instruction_set()) == "AVX-512" && std::ranges::contains(narrow, core);
}

/// One that the program has loaded already comes first.
Blas find_blas() {
  for (const int flags : {RTLD_NOLOAD, 0}) {
    for (const char* name : {"libopenblas.so.0", "libmkl_rt.so.2", "libmkl_rt.so"}) {
      SharedLibrary library(name, flags);
      Blas blas{{library.find<Gemm>("sgemm_"), library.find<Gemm>("dgemm_"), library.find<Gemm>("cgemm_"),
                 library.find<Gemm>("zgemm_")}};
      if (!library.complete()) continue;
      if (auto* core = library.find<const char*()>("openblas_get_corename");
          core != nullptr && has_narrower_vectors(core()))
        continue;
      blas.process_threads = library.find<int()>("openblas_get_num_threads");
      blas.set_own_threads = library.find<int(int)>("MKL_Set_Num_Threads_Local");
      if (blas.process_threads != nullptr || blas.set_own_threads != nullptr) return blas;
    }
  }
  return {};
}

/// Columns `first` to `last - 1` of one item.
template <class T>
void multiply_columns(Gemm* gemm, const GemmProblem& p, Index item, Index first, Index last) {
  if (first == last || !admits(p.mask, item)) return;
  const T alpha = factor_value<T>(p.alpha, item);
  const T beta = factor_value<T>(p.beta, item);
  const Piece<T> z = piece_of<T>(p.z, item).block(0, first, p.c.rows, last - first);
  const Piece<T> c = piece_of<T>(p.c, item).block(0, first, p.c.rows, last - first);
  for (Index j = 0; z.data != c.data && !equals(beta, 0) && j < c.cols; ++j) {
    for (Index i = 0; i < c.rows; ++i) c(i, j) = z(i, j);
  }
  const BlasLayout a = *blas_layout(p.a);
  const BlasLayout b = *blas_layout(p.b);
  const std::array sizes{static_cast<int>(c.rows), static_cast<int>(c.cols),
                         equals(alpha, 0) ? 0 : static_cast<int>(p.a.cols), static_cast<int>(c.col_stride)};
  gemm(&"NTC"[a.operation], &"NTC"[b.operation], &sizes[0], &sizes[1], &sizes[2], &alpha,
       item_data<T>(p.a, item), &a.ld, item_data<T>(p.b, item) + first * p.b.col_stride, &b.ld, &beta, c.data,
       &sizes[3], 1, 1);
}

}  // namespace

bool system_gemm(const Threads& threads, const GemmProblem& p) {
  if (std::min({p.c.rows, p.c.cols, p.a.cols}) < least_side || p.type == ScalarType::f16) return false;
  if (!blas_layout(p.a) || !blas_layout(p.b) || !is_column_major(p.c)) return false;
  static const Blas blas = find_blas();
  Gemm* const gemm = blas.gemm.at(static_cast<int>(p.type) - 1);
  if (gemm == nullptr) return false;

  const int allowed = omp_in_parallel() != 0 ? 1 : threads.count();
  const int its_own = blas.set_own_threads != nullptr ? allowed : blas.process_threads();
  if (its_own != allowed && its_own != 1) return false;
  const int before = blas.set_own_threads != nullptr ? blas.set_own_threads(allowed) : 0;
  const auto columns = with_blas_type(p.type, []<class T>(T) { return &multiply_columns<T>; });
  threads.run(allowed / its_own, [&](Share share) {
    const Index all = p.c.count * p.c.cols;
    for (Index at = share.begin(all), end = share.end(all); at < end;) {
      const Index first = at % p.c.cols;
      const Index last = std::min(p.c.cols, first + end - at);
      columns(gemm, p, at / p.c.cols, first, last);
      at += last - first;
    }
  });
  if (blas.set_own_threads != nullptr) blas.set_own_threads(before);
  return true;
}

}  // namespace smalti::detail::cpu
