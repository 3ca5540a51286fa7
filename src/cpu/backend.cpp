// The CPU queue. Every call finishes before it returns, so there is nothing to order.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <fstream>

#include "backend/elimination.hpp"
#include "backend/temporary_pool.hpp"
#include "cpu/entry.hpp"
#include "cpu/launcher.hpp"
#include "cpu/operations.hpp"
#include "cpu/runs.hpp"
#include "cpu/stack_tuning.hpp"
#include "support/message.hpp"

namespace smalti::detail::cpu {
namespace {

constexpr int most_threads = 4096;  // OpenMP ends the process if it cannot start a thread

std::string processor_name() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "CPU";
}

DeviceInfo describe(int threads) {
  static const std::string name = processor_name();
  const auto memory = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  return {DeviceKind::cpu, 0, name, instruction_set(), threads, memory};
}

class ReachedMarker final : public Marker {
  void place(Backend& /*queue*/) override {}
  bool done() const override { return true; }
  void wait() const override {}
};

class CpuBackend final : public Backend {
 public:
  CpuBackend(int threads, ForeignTest is_foreign)
      : device_(describe(threads)), threads_(threads), is_foreign_(is_foreign) {}
  Threads& threads() { return threads_; }

  const DeviceInfo& device() const override { return device_; }
  void* native_stream() const override { return nullptr; }

  void wait() override {}
  std::unique_ptr<Marker> make_marker() override { return std::make_unique<ReachedMarker>(); }
  void wait_for(const Marker& marker) override { marker.wait(); }
  bool capturing() const override { return threads_.recording(); }

  Memory allocate(std::size_t bytes) override { return allocate_aligned(bytes); }
  Memory allocate_host(std::size_t bytes) override { return allocate_aligned(bytes); }
  Memory allocate_temporary(std::size_t bytes) override { return temporaries_.allocate(bytes); }
  void release_temporaries() noexcept override { temporaries_.trim(); }
  void* staging(std::size_t bytes) override {
    const Memory& memory = staging_.reserve(bytes, allocate_aligned);
    keep_for_replay(memory);
    return memory.get();
  }
  bool shares_host_memory() const override { return true; }
  bool reaches(const void* address) const override { return !is_foreign_(address); }
  void copy(const void* from, std::size_t bytes, void* to) override {
    threads_.perform([=, this] {
      const auto count = static_cast<Index>(bytes);
      threads_.run(threads_.worth(static_cast<double>(bytes) / 32), [&](Share share) {
        const Index first = share.begin(count);
        std::memcpy(static_cast<char*>(to) + first, static_cast<const char*>(from) + first,
                    share.end(count) - first);
      });
    });
  }

  Launcher& launcher() override { return launcher_; }
  bool sort(SortJob& job) override {
    threads_.perform([this, job] { cpu::sort(threads_, job); });
    return true;
  }
  const FaultSlot& faults() const override { return faults_; }
  void surface_faults() override {
    threads_.perform([this] { faults_.raise(); });
  }

  bool gemm(const GemmProblem& problem) override {
    threads_.perform(cpu::gemm, problem);
    return true;
  }
  bool copy_elements(const CopyProblem& p) override {
    const bool adds_runs = p.adds && p.to_type != ScalarType::f16 && has_runs(p.from) && has_runs(p.to);
    if (!adds_runs && !is_plain_transposition(p)) return false;
    threads_.perform(adds_runs ? cpu::axpy : cpu::copy_transposed, p);
    return true;
  }
  bool reduce(const ReductionProblem& p) override {
    if (p.type == ScalarType::f16 || !has_runs(p.x) || !has_runs(p.y)) return false;
    if (p.x.cols > 1 && p.x.rows < 16) return false;       // each column would end in a sum across a vector
    if (capturing() && !p.result.on_device) return false;  // the team layer refuses that
    threads_.perform(cpu::reduce, p);
    return true;
  }
  bool spmm(const SpmmProblem& problem) override {
    threads_.perform(cpu::spmm, problem);
    return true;
  }
  bool wants_row_major(const SpmmProblem& problem) const override { return repays_row_major(problem); }
  bool orders_stacks() const override { return true; }
  bool multiply_stack(const StackProblem& problem) override {
    threads_.perform(cpu::multiply_stack, problem);
    return true;
  }
  bool multiply_blocks(const BlockProduct& problem, const BlockWork& work) override {
    cpu::multiply_blocks(threads_, problem, work);
    return true;
  }
  PanelWidths panel_widths(ScalarType /*type*/, Index /*rows*/) const override { return {64, 16}; }
  bool eliminate(const Elimination& problem) override {
    if (problem.width() > panel_widths(problem.type, problem.rows()).whole) return false;
    threads_.perform(cpu::eliminate, problem);
    return true;
  }
  bool solve_small(const SmallTriangle& problem) override {
    if (!problem.unit || problem.b.cols < 4) return false;
    threads_.perform(cpu::solve_small, problem);
    return true;
  }
  StackTuning* stack_tuning() override { return &stack_tuning_; }
  bool keeps_patterns() const override { return true; }
  std::unique_ptr<TriangularPlan> plan_triangular(ScalarType type,
                                                  const LevelledTriangle& triangle) override {
    return cpu::plan_triangular(threads_, type, triangle);
  }

 private:
  std::unique_ptr<Replay> record(const std::function<void()>& calls) override {
    return threads_.record(calls);
  }

  TemporaryPool temporaries_{allocate_aligned};
  DeviceInfo device_;
  Threads threads_;
  ForeignTest is_foreign_;
  CpuLauncher launcher_{threads_};
  CpuStackTuning stack_tuning_{threads_};
  FaultSlot faults_{allocate_aligned(FaultSlot::bytes)};
  GrowingBuffer staging_;
};

}  // namespace

Memory allocate_aligned(std::size_t bytes) {
  if (bytes == 0) return nullptr;
  // Large arrays come as untouched pages, so that each lands beside the thread that first writes it.
  constexpr std::size_t large = std::size_t{1} << 21U;
  if (bytes >= large) {
    void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages != MAP_FAILED) {
      madvise(pages, bytes, MADV_HUGEPAGE);
      return {pages, [bytes](void* p) { munmap(p, bytes); }};
    }
  } else if (void* block = nullptr; posix_memalign(&block, 64, bytes) == 0) {
    return {std::memset(block, 0, bytes), std::free};
  }
  throw OutOfMemory(message("cannot allocate ", bytes, " bytes of host memory"));
}

Threads& threads_of(Backend& queue) { return static_cast<CpuBackend&>(queue).threads(); }

std::shared_ptr<Backend> make_backend(int threads, ForeignTest is_foreign) {
  if (threads < 0 || threads > most_threads) {
    throw InvalidArgument(
        message("Queue::cpu: threads is ", threads, "; it must be from 0 to ", most_threads));
  }
  return std::make_shared<CpuBackend>(threads > 0 ? threads : omp_get_max_threads(), is_foreign);
}

}  // namespace smalti::detail::cpu
