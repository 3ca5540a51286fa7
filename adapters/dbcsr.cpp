// The five functions of DBCSR's libsmm_acc.
#include <algorithm>
#include <array>
#include <complex>

#include "hosts.hpp"
#include "lanes.hpp"

using namespace smalti;

namespace {

/// Calls `work(q, T{})` on a stream of DBCSR's, and gives DBCSR's status.
template <class Work>
int run_typed(int type, void* stream, adapters::Lane lane, const Work& work) {
  const auto run = [&](auto number) {
    adapters::run_on(*static_cast<CUstream_st**>(stream), lane, [&](const Queue& q) { work(q, number); });
    return 0;
  };
  switch (type) {
    case 1: return run(float{});
    case 3: return run(double{});
    case 5: return run(std::complex<float>{});
    case 7: return run(std::complex<double>{});
    default: return -1;
  }
}

bool is_transposed(int rows, int cols, int max_kernel_dim) { return std::max(rows, cols) <= max_kernel_dim; }

/// Calls `multiply(stack, transposed)` on pieces of a bounded size, in which all blocks of b lie the same
/// way.
template <class Multiply>
void for_each_piece(const int* entries, int count, int max_kernel_dim, const Multiply& multiply) {
  constexpr Index most = 32 << 10;
  constexpr Index stride = 7;
  for (Index first = 0; first < count; first += most) {
    std::array<std::vector<MixedStackEntry<int>>, 2> pieces;
    for (const int* e = entries + first * stride; e < entries + std::min<Index>(count, first + most) * stride;
         e += stride)
      pieces.at(is_transposed(e[2], e[1], max_kernel_dim) ? 1 : 0)
          .push_back({e[0], e[1], e[2], e[3], e[4], e[5]});
    for (const int transposed : {0, 1}) multiply(host_stack(pieces.at(transposed)), transposed == 1);
  }
}

}  // namespace

int libsmm_acc_init() { return 0; }

int libsmm_acc_finalize() {
  adapters::release_lanes();
  return 0;
}

int libsmm_acc_is_thread_safe() { return SMALTI_DBCSR_OPENMP; }

int libsmm_acc_transpose(const int* device_offsets, int first, int count, void* data, int type, int rows,
                         int cols, int max_kernel_dim, void* stream) {
  return run_typed(type, stream, adapters::Lane::first, [&]<class T>(const Queue& q, T) {
    if (is_transposed(rows, cols, max_kernel_dim))
      transpose_blocks(q, rows, cols, VectorView(device_offsets + first, count), static_cast<T*>(data));
  });
}

int libsmm_acc_process(const int* host_entries, const int* device_entries, int count, int type, const void* a,
                       const void* b, void* c, int m_max, int n_max, int k_max, int max_kernel_dim,
                       int homogeneous, void* stack_stream, void* /*c_stream*/) {
  return run_typed(type, stack_stream, adapters::Lane::any, [&]<class T>(const Queue& q, T) {
    const auto multiply = [&](const StackView& given, bool transposed) {
      const StackView stack = given.counted_from(IndexBase::one).unordered();
      multiply_stack(q, transposed ? stack.transposing_b() : stack, static_cast<const T*>(a),
                     static_cast<const T*>(b), static_cast<T*>(c));
    };
    if (homogeneous == 0) return for_each_piece(host_entries, count, max_kernel_dim, multiply);
    multiply(
        device_stack({m_max, n_max, k_max}, reinterpret_cast<const StackEntry<int>*>(device_entries), count),
        is_transposed(k_max, n_max, max_kernel_dim));
  });
}
