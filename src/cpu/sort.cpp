// Sorts with Highway. A key and its number make one 128-bit value, so no stable sort is needed. Keys that are
// partly in order fall into stretches, which threads sort apart and within their caches.
#include <hwy/contrib/sort/vqsort.h>

#include <cstdint>

#include "cpu/operations.hpp"

namespace smalti::detail::cpu {

void sort(const Threads& threads, const SortJob& job) {
  constexpr Index least_stretch = 1024;
  std::vector<Index> cuts{0};
  Index longest = 0;
  while (cuts.back() < job.count) {
    const Index from = cuts.back();
    const Index least = job.unordered_bits >= job.bits ? job.count : smaller(from + least_stretch, job.count);
    cuts.push_back(gallop(least, job.count, [&](Index i) {
      return job.keys[i] >> job.unordered_bits == job.keys[least - 1] >> job.unordered_bits;
    }));
    longest = larger(longest, cuts.back() - from);
  }
  const Index stretches = std::ssize(cuts) - 1;
  const auto count = static_cast<int>(smaller<Index>(threads.count(), job.count / larger<Index>(longest, 1)));
  const Memory memory = allocate_aligned(count * longest * sizeof(hwy::uint128_t));
  threads.run(count, [&](Share share) {
    auto* pairs = static_cast<hwy::uint128_t*>(memory.get()) + share.rank * longest;
    const hwy::Sorter sorter;
    for (Index s = share.begin(stretches); s < share.end(stretches); ++s) {
      const Index first = cuts[s];
      for (Index i = first; i < cuts[s + 1]; ++i)
        pairs[i - first] = {job.numbers != nullptr ? static_cast<std::uint64_t>(job.numbers[i]) : 0,
                            job.keys[i]};
      sorter(pairs, cuts[s + 1] - first, hwy::SortAscending());
      for (Index i = first; i < cuts[s + 1]; ++i) {
        job.keys[i] = pairs[i - first].hi;
        if (job.numbers != nullptr) job.numbers[i] = static_cast<Index>(pairs[i - first].lo);
      }
    }
  });
}

}  // namespace smalti::detail::cpu
