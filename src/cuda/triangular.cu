// The GPU's plan for a triangular solve: holds the slices, gathers values into them, and launches.
#include "backend/dispatch.hpp"
#include "cuda/kernels/triangular.cuh"
#include "cuda/operations.hpp"

namespace smalti::detail::cuda {
namespace {

/// Where the caller's values go.
struct Sources {
  Index size;
  Index entries;
  bool upper;
  const Index* of_entries;
  const Index* diagonal_offsets;
  const Index* of_diagonal;
};

template <class T>
__global__ void gather_values(const Triangle<T> a, const Sources sources, const Dense values) {
  const Index i = Index{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < sources.entries) {
    const Index source = sources.of_entries[i];
    a.values[i] = source < 0 ? T{} : T{} - value_at<T>(values, source);
  }
  if (i < sources.size) {
    const T diagonal = gather_diagonal<T>(values, sources.of_diagonal, sources.diagonal_offsets[i],
                                          sources.diagonal_offsets[i + 1]);
    a.diagonal[i] = diagonal;
    a.reciprocals[i] = safe_reciprocal(diagonal);
    if (equals(diagonal, 0))
      atomicMin(a.singular_row, sources.upper ? sources.size - 1 - a.unknowns[i] : a.unknowns[i]);
  }
}

__global__ void report_values(const unsigned long long* singular_row, Index* fault) {
  report_singular(*singular_row, fault);
}

template <class T>
class Plan final : public TriangularPlan {
 public:
  Plan(Stream& stream, const TrianglePattern& pattern) {
    const SliceLayout layout = lay_out_slices(pattern, sizeof(T), stream.limits());
    const auto upload = [&]<class U>(const std::vector<U>& array) {
      return static_cast<const U*>(memory_.emplace_back(stream.upload(array)).get());
    };
    const auto allocate = [&]<class U>(U, Index count) {
      return static_cast<U*>(memory_.emplace_back(stream.allocate(count * sizeof(U))).get());
    };
    const Index entries = std::ssize(layout.columns);
    window_ = layout.window;
    a_ = {upload(layout.slices),
          static_cast<unsigned>(layout.slices.size()),
          static_cast<unsigned>(pattern.levels),
          upload(layout.unknowns),
          upload(layout.columns),
          allocate(T{}, entries),
          allocate(T{}, pattern.size),
          allocate(T{}, pattern.size),
          allocate(no_singular_row, 1)};
    sources_ = {pattern.size,
                entries,
                pattern.upper,
                upload(layout.sources),
                upload(layout.diagonal_offsets),
                upload(layout.diagonal_sources)};
    if (window_ == 0) {
      stream.workspace(workspace_bytes());
    } else {
      check(cudaFuncSetAttribute(solve_in_block<T>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                 stream.limits().shared_bytes_per_block - relay_bytes),
            "give a kernel its shared memory");
    }
  }

  void set_values(Backend& queue, const Dense& values) override {
    Stream& stream = stream_of(queue);
    const ContextScope scope(stream.context());
    constexpr int threads = 256;
    const auto blocks = static_cast<unsigned>(divide_up(larger(sources_.size, sources_.entries), threads));
    stream.fill(a_.singular_row, 0xff, sizeof no_singular_row);
    stream.launch(gather_values<T>, {blocks, threads}, a_, sources_, values);
    stream.launch(report_values, {1, 1}, a_.singular_row, stream.faults().singular_row());
  }

  void solve(Backend& queue, const Dense& b, const Dense& x) const override {
    Stream& stream = stream_of(queue);
    const ContextScope scope(stream.context());
    Index* const fault = stream.faults().singular_row();
    if (window_ != 0) {
      const LaunchShape shape{1, relay_warps * warp_size,
                              static_cast<int>((window_ + window_extra_places) * sizeof(T))};
      return stream.launch(solve_in_block<T>, shape, a_, b, x, window_, fault);
    }
    auto* workspace = static_cast<char*>(stream.workspace(workspace_bytes()));
    stream.fill(workspace, 0xff, workspace_bytes());
    stream.launch(solve_on_grid<T>, {divide_up(a_.slice_count, grid_threads / warp_size), grid_threads}, a_,
                  b, x, reinterpret_cast<unsigned*>(workspace), workspace + ticket_bytes, fault);
  }

 private:
  static constexpr std::size_t ticket_bytes = 128;  // a cache line to itself
  std::size_t workspace_bytes() const { return ticket_bytes + sources_.size * sizeof(T); }

  std::vector<Memory> memory_;
  Triangle<T> a_{};
  Sources sources_{};
  unsigned window_ = 0;
};

}  // namespace

std::unique_ptr<TriangularPlan> plan_triangular(Stream& stream, ScalarType type,
                                                const TrianglePattern& pattern) {
  return with_blas_type(type, [&]<class T>(T) -> std::unique_ptr<TriangularPlan> {
    return std::make_unique<Plan<T>>(stream, pattern);
  });
}

}  // namespace smalti::detail::cuda
