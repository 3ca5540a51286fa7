#include "cuda/launcher.hpp"

#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstring>

#include "cuda/entry.hpp"

namespace smalti::detail::cuda {
namespace {

constexpr int usual_threads = 256;
constexpr Index workspace_alignment = 256;
// One block finishes a reduction this short before several could have met.
constexpr Index most_for_one_block = 12 << 10;

int shared_bytes_of(const Grid& grid) {
  return exchange_bytes + static_cast<int>(grid.scratch[0].total(grid.team_size));
}

}  // namespace

ProfilerRange::ProfilerRange(const char* label) : open_(label != nullptr) {
  if (open_) nvtxRangePushA(label);
}
ProfilerRange::~ProfilerRange() {
  if (open_) nvtxRangePop();
}

Index CudaLauncher::most_scratch(int level) const {
  if (level == 0) return stream_.limits().shared_bytes_per_block - exchange_bytes;
  return std::min<Index>(256 << 20, round_up(device_memory_ / 32, workspace_alignment));
}

CudaLauncher::Kernel& CudaLauncher::kernel_of(const Launch& launch) {
  if (const auto known = kernels_.find(launch.cuda_kernel); known != kernels_.end()) return known->second;
  const SetupScope scope(stream_.context());
  auto* function = static_cast<CUfunction>(launch.cuda_kernel());
  const auto get = [&](CUfunction_attribute attribute) {
    int value = 0;
    check(driver().get_function_attribute(&value, attribute, function), "read a kernel's needs");
    return value;
  };
  const int own = round_up(get(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES), scratch_alignment);
  check(driver().set_function_attribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                        stream_.limits().shared_bytes_per_block - own),
        "give a kernel its shared memory");
  return kernels_[launch.cuda_kernel] = {function, get(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK), own};
}

TeamLimits CudaLauncher::limits(const Launch& launch) {
  const Kernel& kernel = kernel_of(launch);
  return {kernel.most_threads, warp_size, {most_scratch(0) - kernel.own_shared_bytes, most_scratch(1)}};
}

// Small teams waste the fewest threads on short nested ranges. They grow only where their scratch leaves room
// for so few of them that a multiprocessor would be short of threads.
int CudaLauncher::recommended_size(const Grid& grid, int most) const {
  const Index teams_that_fit =
      stream_.limits().shared_bytes_per_multiprocessor / (2 * exchange_bytes + grid.scratch[0].per_team);
  int threads = usual_threads;
  while (threads * teams_that_fit < 1024 && threads < 1024) threads *= 2;
  const int size = std::min(threads / grid.vector_length, most);
  const int per_warp = warp_size / grid.vector_length;
  return size > per_warp ? size / per_warp * per_warp : size;
}

Index CudaLauncher::resident_blocks(Kernel& kernel, int threads, int shared_bytes) const {
  if (kernel.threads != threads || kernel.shared_bytes != shared_bytes) {
    int blocks = 0;
    check(driver().occupancy(&blocks, kernel.function, threads, shared_bytes), "find a kernel's occupancy");
    kernel = {
        kernel.function, kernel.most_threads, kernel.own_shared_bytes,
        threads,         shared_bytes,        Index{std::max(blocks, 1)} * stream_.limits().multiprocessors};
  }
  return kernel.resident;
}

Index CudaLauncher::lay_out(const Launch& launch, Kernel& kernel, Grid& grid) const {
  const auto resident = [&] {
    return resident_blocks(kernel, grid.team_size * grid.vector_length, shared_bytes_of(grid));
  };
  if (launch.team != nullptr) {
    const Index far_bytes = std::max<Index>(1, grid.scratch[1].total(grid.team_size));
    const Index blocks = std::min(resident(), device_memory_ / 16 / far_bytes);
    if (grid.dynamic) return std::min(blocks, grid.slots);
    return grid.slots = std::clamp<Index>(grid.size, 1, blocks);
  }
  if (launch.pattern == Pattern::loop) {  // a thread for each point, which the hardware balances
    grid.team_size = std::min(usual_threads, kernel.most_threads);
    return grid.slots = std::min<Index>(divide_up(grid.size, grid.team_size), Index{1} << 30);
  }
  // Large blocks leave few partial results to add up.
  const bool one_block = grid.size <= most_for_one_block;
  const Index wanted = one_block ? std::clamp<Index>(round_up(grid.size, warp_size), warp_size, 1024) : 512;
  grid.team_size = std::min(static_cast<int>(wanted), kernel.most_threads);
  // Once the device is busy, a thread takes four points, whose loads are then in flight together.
  const Index turns = divide_up(grid.size, grid.team_size);
  const Index enough = std::max(divide_up(turns, 4), Index{2} * stream_.limits().multiprocessors);
  const Index blocks = one_block ? 1 : std::min({resident(), turns, enough});
  grid.chunk = std::max<Index>(1, round_up(divide_up(grid.size, blocks), grid.team_size));
  return grid.slots =
             launch.pattern == Pattern::scan ? std::max<Index>(1, divide_up(grid.size, grid.chunk)) : blocks;
}

void CudaLauncher::run(const Launch& launch, Grid grid) {
  const ContextScope scope(stream_.context());
  Kernel& kernel = kernel_of(launch);
  const Index blocks = lay_out(launch, kernel, grid);

  const Index partial_bytes =
      round_up(grid.slots > 1 ? grid.slots * static_cast<Index>(launch.value_bytes) : 0, workspace_alignment);
  const Index body_bytes =
      round_up(launch.body_in_memory ? static_cast<Index>(launch.body_bytes) : 0, workspace_alignment);
  const Index bytes = partial_bytes + body_bytes + blocks * grid.scratch[1].total(grid.team_size);
  char* body = nullptr;
  if (bytes > 0) {
    grid.partials = stream_.workspace(bytes);
    body = static_cast<char*>(grid.partials) + partial_bytes;
    grid.memory = body + body_bytes;
  }
  if (grid.dynamic || partial_bytes > 0) grid.counters = stream_.counters(2);
  if (launch.host_value != nullptr) grid.mailbox = mailbox(divide_up(launch.value_bytes, 4));
  if (launch.body_in_memory) send_as_arguments(stream_, launch.body, launch.body_bytes, body);

  std::array<void*, 2> arguments{&grid, launch.body_in_memory ? &body : const_cast<void*>(launch.body)};
  const auto start = [&] {
    check(driver().launch(kernel.function, blocks, 1, 1, grid.vector_length, grid.team_size, 1,
                          shared_bytes_of(grid), stream_.handle(), arguments.data(), nullptr),
          "launch a kernel");
  };
  const bool scans = launch.pattern == Pattern::scan;
  if (!scans || grid.slots > 1) start();
  grid.pass = Pass::final;
  if (scans) start();
  if (launch.host_value == nullptr) return;
  if (scans) stream_.synchronize();  // a scan's total can arrive before its other blocks have finished
  collect(launch.host_value, launch.value_bytes);
}

unsigned long long* CudaLauncher::mailbox(std::size_t words) {
  if (words > mailbox_words_) {
    const std::size_t size = std::max<std::size_t>(words, 512);
    mailbox_ = stream_.allocate_host(size * sizeof(unsigned long long));
    mailbox_words_ = size;
  }
  return static_cast<unsigned long long*>(mailbox_.get());
}

// Watching the mailbox is some microseconds quicker than waiting for the stream. After a while that no longer
// matters, and the stream's own wait takes over, which can sleep and which reports a kernel's failure.
void CudaLauncher::collect(void* value, std::size_t bytes) {
  const auto patience = std::chrono::steady_clock::now() + std::chrono::milliseconds(2);
  auto* words = static_cast<unsigned long long*>(mailbox_.get());
  for (std::size_t at = 0; at < bytes; at += 4) {
    const std::atomic_ref word(words[at / 4]);
    while (word.load() == 0 && std::chrono::steady_clock::now() < patience) {
    }
    if (word.load() == 0) stream_.synchronize();
    const auto part = static_cast<unsigned>(word.load());
    std::memcpy(static_cast<char*>(value) + at, &part, std::min<std::size_t>(4, bytes - at));
  }
  std::fill_n(words, divide_up(bytes, 4), 0);
  stream_.faults().raise();
}

}  // namespace smalti::detail::cuda
