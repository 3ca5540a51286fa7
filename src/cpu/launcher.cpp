#include "cpu/launcher.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <cstring>

namespace smalti::detail::cpu {
namespace {

using Clock = std::chrono::steady_clock;

constexpr Index cache_line = 64;
constexpr Index most_scratch_in_all = Index{1} << 30;  // past this, fewer threads run
constexpr int most_stacks = 16384;                     // each takes two of a process's 65,530 mappings

/// Keeps the first exception of any thread, which must not leave an OpenMP region.
class Failure {
 public:
  template <class Work>
  void guard(const Work& work) noexcept {
    try {
      work();
    } catch (...) {
      if (!failed_.exchange(true)) exception_ = std::current_exception();
    }
  }
  void raise() const {
    if (exception_) std::rethrow_exception(exception_);
  }

 private:
  std::atomic<bool> failed_{false};
  std::exception_ptr exception_;
};

}  // namespace

struct CpuLauncher::Job {
  decltype(Launch::host_kernel) kernel;
  const void* body;
  Grid grid;
  int threads;
  Index scratch_bytes;  // of one thread
  Fibres* fibres;

  void run(Index slot, int thread) const {
    kernel(body, grid, slot,
           {grid.memory + thread * scratch_bytes, fibres != nullptr ? fibres + thread : nullptr});
  }
};

// Level 0 has room for what any GPU allows, so that its kernels can be debugged here.
Index CpuLauncher::most_scratch(int level) const { return level == 0 ? 256 << 10 : 256 << 20; }

TeamLimits CpuLauncher::limits(const Launch& /*launch*/) {
  return {Fibres::most_threads, 1, {most_scratch(0), most_scratch(1)}};
}

void CpuLauncher::run(const Launch& launch, Grid grid) {
  if (!threads_.recording()) return run_now(launch, grid);
  const std::shared_ptr<const void> body = launch.clone_body(launch.body);
  if (!body) throw InvalidArgument("record: a kernel's functor cannot be copied, so it cannot be kept");
  Launch kept = launch;
  kept.body = body.get();
  threads_.perform([this, body, kept, grid] { run_now(kept, grid); });
}

void CpuLauncher::run_now(const Launch& launch, Grid grid) {
  const Index scratch_bytes =
      round_up(grid.scratch[0].total(grid.team_size) + grid.scratch[1].total(grid.team_size), cache_line);
  Index threads = threads_.count();
  if (scratch_bytes * threads > most_scratch_in_all) threads = most_scratch_in_all / scratch_bytes;
  if (grid.team_size > 1) {
    threads = std::min<Index>(threads, most_stacks / grid.team_size);
    if (fibres_.empty()) fibres_ = std::vector<Fibres>(threads_.count());
  }
  if (!grid.dynamic) {
    if (grid.chunk == 0) grid.chunk = std::max<Index>(1, divide_up(grid.size, threads));
    grid.slots = std::clamp<Index>(divide_up(grid.size, grid.chunk), 1, threads);
  }
  threads = std::min(threads, grid.slots);

  const auto value_bytes = static_cast<Index>(launch.value_bytes);
  grid.memory =
      reinterpret_cast<char*>(threads_.scratch(threads * scratch_bytes + (grid.slots + 1) * value_bytes));
  char* const partials = grid.memory + threads * scratch_bytes;
  grid.partials = partials;
  Job job{launch.host_kernel, launch.body, grid, static_cast<int>(threads), scratch_bytes, fibres_.data()};

  const bool scans = launch.pattern == Pattern::scan;
  if (!scans || grid.slots > 1) {
    run_pass(job);
    job.grid.pass = Pass::fold;
    if (launch.pattern != Pattern::loop) job.run(0, 0);
  }
  job.grid.pass = Pass::final;
  if (scans) run_pass(job);
  if (launch.host_value != nullptr)
    std::memcpy(launch.host_value, partials + grid.slots * value_bytes, value_bytes);
}

// What a body costs is unknown until it has run. One that was brief last time starts on the calling thread
// alone, and the others are woken only if it turns out longer. The slots stay the same, and so do the bits.
void CpuLauncher::run_pass(const Job& job) {
  const Index slots = job.grid.slots;
  Index first = 0;
  if (job.threads == 1) {
    for (; first < slots; ++first) job.run(first, 0);
    return;
  }
  const auto* kernel = reinterpret_cast<const void*>(job.kernel);
  const void*& brief = brief_kernels_[reinterpret_cast<std::uintptr_t>(kernel) / 16 % brief_kernels_.size()];
  const std::chrono::nanoseconds waking(1000 + 100 * job.threads);
  if (brief == kernel) {
    const auto start = Clock::now();
    for (Index next_look = 1; first < slots; next_look *= 2) {
      for (; first < std::min(next_look, slots); ++first) job.run(first, 0);
      if (first == slots || (Clock::now() - start) * slots > 2 * waking * first) break;
    }
    if (first == slots) return;
  }

  Failure failure;
  alignas(cache_line) std::atomic<Index> ticket{first};
  alignas(cache_line) Clock::duration busy{};
  threads_.run(job.threads, [job, first, slots, &failure, &ticket, &busy](Share share) {
    const auto start = share.rank == 0 ? Clock::now() : Clock::time_point();
    failure.guard([&] {
      if (job.grid.dynamic) {
        for (Index slot = ticket++; slot < slots; slot = ticket++) job.run(slot, share.rank);
      } else {
        for (Index slot = first + share.rank; slot < slots; slot += share.size) job.run(slot, share.rank);
      }
    });
    if (share.rank == 0) busy = (Clock::now() - start) * share.size;
  });
  brief = busy < waking ? kernel : nullptr;
  failure.raise();
}

}  // namespace smalti::detail::cpu
