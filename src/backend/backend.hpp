// The seam between the checked operations and a device.
#pragma once

#include <climits>
#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

#include <smalti/queue.hpp>

#include "backend/fault_slot.hpp"
#include "backend/launcher.hpp"
#include "backend/problems.hpp"
#include "backend/stack_tuning.hpp"
#include "backend/strips.hpp"
#include "backend/triangular_plan.hpp"
#include "backend/waiting_kernels.hpp"

namespace smalti::detail {

class TuningTable;
struct Elimination;
struct SmallTriangle;
namespace blocks {
struct Arena;
}  // namespace blocks

/// A movable point in the order of a device's queues.
class Marker {
 public:
  virtual ~Marker() = default;
  /// Moves the point to the end of the work queued on `queue`.
  virtual void place(Backend& queue) = 0;
  virtual bool done() const = 0;
  /// Blocks until the point is reached, and throws what the device found before it.
  virtual void wait() const = 0;
};

/// Recorded work, which runs on the queue that recorded it.
class Replay {
 public:
  virtual ~Replay() = default;
  virtual void run() const = 0;

  std::vector<std::shared_ptr<const void>> kept;  ///< What the work refers to.
};

/// The widest panels that elimination should take.
struct PanelWidths {
  Index whole = 0;  ///< A matrix in one piece.
  Index part = 0;
};

/// LU factorisations that fill a device with one large matrix at a time.
class LargeFactoriser {
 public:
  /// Takes whole factorisations in place, of a strided column-major batch in the working type.
  virtual void factor(const Elimination& problem) = 0;

 protected:
  ~LargeFactoriser() = default;
};

/// One queue of one device. Operations arrive checked, with their trivial cases settled.
class Backend {
 public:
  /// Throws InvalidArgument for a `SMALTI_KERNELS` other than tuned and portable.
  Backend();
  virtual ~Backend() = default;

  /// Whether the user asked for the portable kernels in place of the back end's own.
  bool portable_only() const { return portable_only_; }

  virtual const DeviceInfo& device() const = 0;
  virtual void* native_stream() const = 0;

  virtual void wait() = 0;
  virtual std::unique_ptr<Marker> make_marker() = 0;
  /// Holds later work back until a marker, which may be another back end's.
  virtual void wait_for(const Marker& marker) = 0;
  /// Whether work is being captured for later and not run.
  virtual bool capturing() const = 0;
  /// Records what `calls` queues, with all that is passed to `keep_for_replay` meanwhile.
  std::shared_ptr<const Replay> record_and_keep(const std::function<void()>& calls);
  template <class T>
  void keep_for_replay(const std::shared_ptr<T>& object) {
    if (kept_ != nullptr) kept_->push_back(object);
  }
  template <class T>
  void keep_for_replay(const std::enable_shared_from_this<T>& object) {
    if (kept_ != nullptr) kept_->push_back(object.shared_from_this());
  }

  /// Zeroed memory on the device, ready for any queue. Throws OutOfMemory.
  virtual Memory allocate(std::size_t bytes) = 0;
  /// Zeroed host memory that the device copies to and from at full speed.
  virtual Memory allocate_host(std::size_t bytes) = 0;
  /// Memory that holds anything, for this queue's work alone. Freeing it does not wait.
  virtual Memory allocate_temporary(std::size_t bytes) = 0;
  /// Stops holding on to freed temporary memory.
  virtual void release_temporaries() noexcept {}
  /// Memory for the work queued before the next call of this function, which that work's own launches leave
  /// alone.
  virtual void* staging(std::size_t bytes) = 0;
  /// Whether the device's memory is the host's own.
  virtual bool shares_host_memory() const = 0;
  /// Whether kernels may use this address.
  virtual bool reaches(const void* address) const = 0;
  virtual void copy(const void* from, std::size_t bytes, void* to) = 0;
  /// The same from host memory, which is free again at the return. It cannot be recorded.
  virtual void send(const void* from, std::size_t bytes, void* to) { copy(from, bytes, to); }

  virtual Launcher& launcher() = 0;
  /// A stable sort where the numbers ascend. If the result is in the spare arrays, the job's pointers swap.
  /// Gives false to leave it to the portable one.
  virtual bool sort(SortJob& /*job*/) { return false; }

  virtual const FaultSlot& faults() const = 0;
  /// Follows a kernel that may report a fault. A queue whose calls finish before they return throws it here.
  virtual void surface_faults() {}

  /// Gives false to leave the problem to the portable kernel.
  virtual bool gemm(const GemmProblem& /*problem*/) { return false; }
  /// Likewise.
  virtual bool copy_elements(const CopyProblem& /*problem*/) { return false; }
  /// Likewise.
  virtual bool reduce(const ReductionProblem& /*problem*/) { return false; }
  /// Likewise. A transposed matrix that it leaves is sorted, and then comes back as an ordinary one.
  virtual bool spmm(const SpmmProblem& /*problem*/) { return false; }
  /// Whether that product is faster on row-major copies of x and y, the copying included.
  virtual bool wants_row_major(const SpmmProblem& /*problem*/) const { return false; }
  /// Whether its kernel takes a stack in a fixed order that is not grouped. Otherwise that is sorted first.
  virtual bool orders_stacks() const { return false; }
  /// Gives false to leave a stack to the portable kernel.
  virtual bool multiply_stack(const StackProblem& /*problem*/) { return false; }
  /// Null if its stacks have no parameters.
  virtual StackTuning* stack_tuning() { return nullptr; }
  /// Gives false to leave a block-sparse product to the portable kernel.
  virtual bool multiply_blocks(const BlockProduct& /*problem*/, const BlockWork& /*work*/) { return false; }
  /// Null if it has no fast kernel for such products on packed operands.
  virtual StripKernel* strip_kernel() { return nullptr; }
  /// Zeros if it has no kernel for so many rows.
  virtual PanelWidths panel_widths(ScalarType /*type*/, Index /*rows*/) const { return {}; }
  /// Gives false to leave a panel to the portable kernel.
  virtual bool eliminate(const Elimination& /*problem*/) { return false; }
  /// Likewise.
  virtual bool solve_small(const SmallTriangle& /*problem*/) { return false; }
  /// Null if it has none.
  virtual LargeFactoriser* large_factoriser() { return nullptr; }
  /// Whether the plan of the next function keeps the triangle's pattern, which must then outlast the queue.
  virtual bool keeps_patterns() const { return false; }
  /// Gives null to leave the triangle to the sliced plan.
  virtual std::unique_ptr<TriangularPlan> plan_triangular(ScalarType /*type*/,
                                                          const LevelledTriangle& /*triangle*/) {
    return nullptr;
  }
  /// Null if the device has none.
  virtual WaitingKernels* waiting_kernels() { return nullptr; }

  std::shared_ptr<const TuningTable> tuning_table;  ///< Null until the first stack.
  std::weak_ptr<const blocks::Arena> block_arena;
  /// The kernels that it may still compile unasked. A call with many shapes sets this to 1 while it lasts.
  int compilations_left = INT_MAX;

 private:
  /// If `calls` throws, the queue must be left as it was.
  virtual std::unique_ptr<Replay> record(const std::function<void()>& calls) = 0;

  bool portable_only_;
  std::vector<std::shared_ptr<const void>>* kept_ = nullptr;
};

inline bool same_device(const DeviceInfo& a, const DeviceInfo& b) {
  return a.kind == b.kind && a.ordinal == b.ordinal;
}

}  // namespace smalti::detail
