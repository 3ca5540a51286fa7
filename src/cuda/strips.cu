// Launches block-sparse products on packed strips.
#include "backend/dispatch.hpp"
#include "cuda/kernels/strips.cuh"
#include "cuda/operations.hpp"

namespace smalti::detail::cuda {

void multiply_strips(Stream& stream, const StripProblem& s) {
  const int shared_bytes = stream.limits().shared_bytes_per_block;
  const Index overrun =
      (s.shape.row_groups - 1) * cell_size * size_of(s.product.type);  // that a worker may read
  const StripData data{s, static_cast<unsigned>(shared_bytes - sizeof(StripRing) - overrun),
                       stream.counters(1)};
  const auto blocks = static_cast<unsigned>(smaller<Index>(s.task_count, stream.limits().multiprocessors));
  with_blas_type(s.product.type, [&]<class T>(T) {
    stream.launch_chained(s.shape.row_groups == 3 ? strips<T, true> : strips<T, false>,
                          {blocks, strip_threads, shared_bytes}, data);
  });
}

}  // namespace smalti::detail::cuda
