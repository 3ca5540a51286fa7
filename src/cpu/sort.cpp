// Sorts with Highway. A key and its number make one 128-bit value, so no stable sort is needed.
#include <hwy/contrib/sort/vqsort.h>

#include <cstdint>

#include "cpu/operations.hpp"

namespace smalti::detail::cpu {

void sort(const SortJob& job) {
  const Memory memory = allocate_aligned(job.count * sizeof(hwy::uint128_t));
  auto* pairs = static_cast<hwy::uint128_t*>(memory.get());
  for (Index i = 0; i < job.count; ++i)
    pairs[i] = {job.numbers != nullptr ? static_cast<std::uint64_t>(job.numbers[i]) : 0, job.keys[i]};
  hwy::Sorter()(pairs, job.count, hwy::SortAscending());
  for (Index i = 0; i < job.count; ++i) {
    job.keys[i] = pairs[i].hi;
    if (job.numbers != nullptr) job.numbers[i] = static_cast<Index>(pairs[i].lo);
  }
}

}  // namespace smalti::detail::cpu
