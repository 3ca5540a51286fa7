// A CPU queue's threads and scratch memory, and whether work runs now or is recorded.
#pragma once

#include <omp.h>

#include <cstddef>

#include "backend/growing_buffer.hpp"
#include "backend/steps.hpp"

namespace smalti::detail::cpu {

/// Zeroed memory, aligned to a cache line. Throws OutOfMemory.
Memory allocate_aligned(std::size_t bytes);

/// One thread's place among those that share a job.
struct Share {
  int rank;
  int size;

  /// Where this thread's part of `count` even pieces begins and ends.
  Index begin(Index count) const { return count / size * rank + smaller<Index>(rank, count % size); }
  Index end(Index count) const { return Share{rank + 1, size}.begin(count); }
};

class Threads : public StepRecorder {
 public:
  explicit Threads(int count) : count_(count) {}
  int count() const { return count_; }

  /// The threads that repay their start-up on a job that takes one thread about `cycles`.
  int worth(double cycles) const {
    constexpr double least_cycles = 6000;  // about twice what waking and joining a thread costs
    if (count_ == 1 || cycles < 2 * least_cycles) return 1;  // a short call does not wait for the division
    return static_cast<int>(smaller<double>(count_, cycles / least_cycles));
  }

  /// Calls `job(share)` on up to `count` threads. Inside the caller's own parallel region, OpenMP gives one.
  /// The others wake too, since GNU's OpenMP ends the threads that a region leaves out, and must start them
  /// again for the next.
  template <class Job>
  void run(int count, const Job& job) const {
    if (count <= 1) return job(Share{0, 1});
#pragma omp parallel num_threads(count_)
    if (omp_get_thread_num() < count) {
      const Job own = job;  // one burst of cache misses, where following references would take them in turn
      own(Share{omp_get_thread_num(), smaller(count, omp_get_num_threads())});
    }
  }

  using StepRecorder::perform;
  template <class Problem>
  void perform(void (*operation)(Threads&, const Problem&), const Problem& problem) {
    if (!recording()) return operation(*this, problem);
    perform([=, this] { operation(*this, problem); });
  }

  /// At least `bytes` that stay valid until the next call of this function.
  std::byte* scratch(std::size_t bytes) {
    return static_cast<std::byte*>(scratch_.reserve(bytes, allocate_aligned).get());
  }

 private:
  int count_;
  GrowingBuffer scratch_;
};

}  // namespace smalti::detail::cpu
