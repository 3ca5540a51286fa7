// Block-sparse products on packed operands. A warp owns one panel of one strip of c, and keeps it in registers
// while it goes along that row of a. A cell of a then serves every block of b in the strip, and the warps of a
// thread block, which share a strip, find most of b in the L1 cache. The L2 cache bounds the speed.
#include "backend/dispatch.hpp"
#include "cuda/kernels/tiles.cuh"
#include "cuda/kernels/warp.cuh"
#include "cuda/operations.hpp"

namespace smalti::detail::cuda {
namespace {

/// As many as the registers allow.
constexpr int strip_warps = 12;

/// A lane's part of a cell: one value for each of two steps of the tensor cores.
template <class T>
struct alignas(smaller<int>(16, 2 * sizeof(T))) CellPart {
  T values[2];
};

/// A block of a, and what b has for it in the strip.
struct Match {
  unsigned a_cell, b_cell;
  unsigned groups;  ///< Those that are there, and 16 bits higher those that pass the filter.
  int chunks;

  __device__ Match of_lane(int lane) const {
    return {__shfl_sync(all_lanes, a_cell, lane), __shfl_sync(all_lanes, b_cell, lane),
            __shfl_sync(all_lanes, groups, lane), __shfl_sync(all_lanes, chunks, lane)};
  }
};

template <class T, int PanelGroups, int StripGroups, int Mode>
class StripWarp {
  using Step = TensorStep<T>;

 public:
  __device__ StripWarp(const StripProblem& s, const StripTask& task)
      : s_(s), task_(task), row_(s.product.c.rows[task.first_block]) {}

  __device__ __forceinline__ void multiply() {
    const Blocks& a = s_.product.a;
    const auto height = static_cast<int>(a.height(row_));
    const int lines = height - static_cast<int>(task_.panel) * PanelGroups * cell_side - lane_id() / 4;
    const Index end = a.end(row_);
#pragma unroll 1
    for (Index p = a.begin(row_) + lane_id(); p - lane_id() < end; p += warp_size) {
      const Match own = p < end ? match(p) : Match{};
#pragma unroll 1
      for (unsigned left = __ballot_sync(all_lanes, own.groups >> 16U != 0); left != 0; left &= left - 1) {
        if constexpr ((Mode & 3) != 0) { // TEMP
          const unsigned rest = left & (left - 1);
          if (rest != 0) {
            const Match n = own.of_lane(__ffs(static_cast<int>(rest)) - 1);
            const char* pa = static_cast<const char*>(s_.packed_a) + Index{n.a_cell} * cell_size * sizeof(T) + lane_id() * 128;
            const char* pb = static_cast<const char*>(s_.packed_b) + Index{n.b_cell} * cell_size * sizeof(T) + lane_id() * 128;
            const int na = n.chunks * divide_up(height, cell_side) * 4, nb = n.chunks * __popc(n.groups & 0xffff) * 4;
            if ((Mode & 3) == 1) { if (lane_id() < na) asm volatile("prefetch.global.L1 [%0];" ::"l"(pa)); if (lane_id() + 32 < na) asm volatile("prefetch.global.L1 [%0+4096];" ::"l"(pa)); }
            if ((Mode & 3) >= 2) { if (lane_id() < na) asm volatile("prefetch.global.L2 [%0];" ::"l"(pa)); if (lane_id() + 32 < na) asm volatile("prefetch.global.L2 [%0+4096];" ::"l"(pa)); }
            if ((Mode & 3) == 3) { if (lane_id() < nb) asm volatile("prefetch.global.L1 [%0];" ::"l"(pb)); }
          }
        }
        add(own.of_lane(__ffs(static_cast<int>(left)) - 1), divide_up(height, cell_side), lines);
      }
    }
    store(height);
  }

 private:
  __device__ Match match(Index p) const {
    const BlockProduct& product = s_.product;
    const unsigned k = product.a.columns[p];
    const Index end = s_.entry_offsets[task_.strip + 1];
    const Index e = first_not_below(s_.entry_rows, s_.entry_offsets[task_.strip], end, k);
    if (e == end || s_.entry_rows[e] != k) return {};
    const StripEntry entry = s_.entries[e];
    unsigned passed = entry.groups;
    if (product.filter.active()) {
      const double weight = product.filter.a_weights[p];
      for (int j = 0; j < StripGroups; ++j) {
        if ((passed >> j & 1U) != 0 && !product.filter.passes(weight, product.filter.b_norms[e * StripGroups + j]))
          passed ^= 1U << j;
      }
    }
    return {static_cast<unsigned>(s_.a_cells[p - s_.first_a]) + task_.panel * PanelGroups, entry.first_cell,
            entry.groups | passed << 16U, static_cast<int>(divide_up(product.a.width(k), cell_side))};
  }

  /// `lines` is what the block has from this lane's first one on.
  __device__ __forceinline__ void add(const Match& match, int a_groups, int lines) {
    using Fragment = typename Step::Fragment;
    const T* a = static_cast<const T*>(s_.packed_a) + Index{match.a_cell} * cell_size + lane_id();
    const auto* b = static_cast<const CellPart<T>*>(s_.packed_b) + Index{match.b_cell} * warp_size + lane_id();
    const auto passed = [&](int j) { return (match.groups >> (16 + j) & 1U) != 0; };
    const auto cells_before = [&](int j) { return __popc(match.groups & ((1U << j) - 1)); };
#pragma unroll 1
    for (int chunk = 0; chunk < match.chunks; ++chunk, a += a_groups * cell_size, b += cells_before(16) * warp_size) {
      __builtin_assume(__isGlobal(a));
      __builtin_assume(__isGlobal(b));
      Fragment left[2][PanelGroups];
      CellPart<T> right[StripGroups];
#pragma unroll
      for (int e = 0; e < 2 * PanelGroups; ++e)
        left[e % 2][e / 2] = converted<Fragment>(e / 2 * cell_side < lines ? a[e * warp_size] : T{});
#pragma unroll
      for (int j = 0; j < StripGroups; ++j) right[j] = passed(j) ? b[cells_before(j) * warp_size] : CellPart<T>{};
#pragma unroll
      for (int j = 0; j < StripGroups; ++j) {
        if (!passed(j)) continue;
        if constexpr ((Mode & 4) == 0) __syncwarp();  // makes this a branch; predicated steps would take their time
#pragma unroll
        for (int step = 0; step < 2; ++step) {
#pragma unroll
          for (int i = 0; i < PanelGroups / 2; ++i)
            Step::add(sums_[j][i], left[step][2 * i], left[step][2 * i + 1], converted<Fragment>(right[j].values[step]));
        }
      }
    }
  }

  __device__ __forceinline__ void store(int height) {
    // Each lane finds where one group of the strip lies in c.
    const Blocks& c = s_.product.c;
    const Index group = Index{task_.strip} * StripGroups + lane_id();
    const Index end = smaller(c.end(row_), task_.first_block + StripGroups);
    const Index p = bisect(task_.first_block, end, [&](Index at) { return s_.group_starts[c.columns[at] + 1] <= group; });
    const Index first_col = p < end ? (group - s_.group_starts[c.columns[p]]) * cell_side : -1;
    const auto own_width = first_col < 0 ? 0 : static_cast<int>(c.width(c.columns[p]) - first_col);
    const Index own_start = first_col < 0 ? 0 : c.starts[p] + first_col * height;

    const T alpha = factor_value<T>(s_.product.alpha, 0);
    const int first_row = static_cast<int>(task_.panel) * PanelGroups * cell_side + lane_id() / 4;
#pragma unroll
    for (int j = 0; j < StripGroups; ++j) {
      const int width = __shfl_sync(all_lanes, own_width, j);
      T* to = static_cast<T*>(c.values) + __shfl_sync(all_lanes, own_start, j);
      const auto each = [&](const auto& visit) {
#pragma unroll
        for (int e = 0; e < 2 * PanelGroups; ++e) {
          const int row = first_row + e / 2 * cell_side;
          const int col = 2 * (lane_id() % 4) + e % 2;
          if (row < height && col < width) visit(e, to[row + Index{col} * height]);
        }
      };
      T old[2 * PanelGroups] = {};
      if (!s_.product.fresh) each([&](int e, const T& place) { old[e] = place; });
      each([&](int e, T& place) { place = multiply_add(alpha, converted<T>(sums_[j][e / 4][e % 4]), old[e]); });
    }
  }

  const StripProblem& s_;
  StripTask task_;
  unsigned row_;
  typename Step::Total sums_[StripGroups][PanelGroups / 2][4] = {};
};

template <class T, int P, int G, int Mode = 0, int W = 12>
__global__ __launch_bounds__(W* warp_size, 1) void strips(const __grid_constant__ StripProblem s, Index first_block) {
  const Index task = (first_block + blockIdx.x) * (blockDim.x / 32) + warp_id();
  if (task < s.task_count) StripWarp<T, P, G, Mode>(s, s.tasks[task]).multiply();
}

}  // namespace

void multiply_strips(Stream& stream, const StripProblem& s) {
  with_blas_type(s.product.type, [&]<class T>(T) {
    constexpr StripShape tall = strip_shape(is_complex<T>, true), low = strip_shape(is_complex<T>, false);
    auto kernel = s.shape.panel_groups == 4 ? strips<T, 4, tall.strip_groups> : strips<T, 2, low.strip_groups>;
    const int mode = getenv("MODE") ? atoi(getenv("MODE")) : 0; // TEMP
    int warps = 12;
    if constexpr (std::is_same_v<T, double>) {
#define V(P,G,W) if (s.shape.panel_groups == P && s.shape.strip_groups == G) { warps = W; kernel = mode == 1 ? strips<T,P,G,1,W> : mode == 2 ? strips<T,P,G,2,W> : mode == 3 ? strips<T,P,G,3,W> : mode == 4 ? strips<T,P,G,4,W> : strips<T,P,G,0,W>; }
      V(4,6,12) V(4,3,16) V(2,9,12) V(2,6,16) V(2,3,24)
    }
    if (getenv("WARPS")) warps = atoi(getenv("WARPS"));
    for_each_grid(divide_up(s.task_count, warps), [&](Index first, unsigned blocks) {
      stream.launch(kernel, {blocks, warps * warp_size}, s, first);
    });
  });
}

}  // namespace smalti::detail::cuda
