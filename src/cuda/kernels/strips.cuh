// Block-sparse products on packed strips. A thread block takes tiles of c by ticket. One warp finds the inner
// blocks at which both strips have something, and streams those cells through shared memory. Each other warp
// keeps its part of the tile in registers, and multiplies the cells that are there for it. The L2 cache
// bounds the speed for large blocks, and the branches on the masks for small ones.
#pragma once

#include "backend/strips.hpp"
#include "cuda/kernels/ring.cuh"
#include "cuda/kernels/tiles.cuh"

namespace smalti::detail::cuda {

using StripRing = Ring<StripShape::workers_down, StripShape::workers_across>;

/// Some chunks of a pair of entries: the cells of a, those of b, and with a filter the norms of each. One
/// with no chunks ends a task.
struct Stage {
  static constexpr unsigned no_task = ~0U;
  uint2 words;

  __device__ static Stage of(unsigned a_groups, unsigned b_groups, unsigned chunks) {
    return {{a_groups | chunks << 16U, b_groups}};
  }
  __device__ static Stage end_of(unsigned task) { return {{0, task}}; }
  __device__ unsigned a_groups() const { return words.x & 0xffffU; }
  __device__ unsigned b_groups() const { return words.y; }
  __device__ unsigned chunks() const { return words.x >> 16U; }
  __device__ unsigned task() const { return words.y; }
};

struct StripData {
  StripProblem s;
  unsigned ring_bytes;
  unsigned* ticket;
};

template <class T, int RowGroups>
class StripFeeder {
 public:
  __device__ StripFeeder(const StripData& data, StripRing& ring)
      : data_(data), s_(data.s), writer_(ring, data.ring_bytes) {}

  __device__ void run() {
    // Each block draws one ticket after each task, which brings the counter round to 0.
    for (Index i = blockIdx.x; i < s_.task_count;) {
      unsigned ticket = 0;
      if (lane_id() == 0) ticket = atomicInc(data_.ticket, static_cast<unsigned>(s_.task_count - 1));
      feed(s_.tasks[i]);
      end_task(static_cast<unsigned>(i));
      i = Index{gridDim.x} + __shfl_sync(all_lanes, ticket, 0);
    }
    end_task(Stage::no_task);
  }

 private:
  static constexpr unsigned cell_bytes = cell_size * sizeof(T);

  __device__ void end_task(unsigned task) {
    writer_.send(lane_id() == 0 ? 1 : 0, Stage::end_of(task).words, {Part{}});
  }

  /// Goes along both strips a warp's width at a time. Each lane takes an entry of a, and looks for its
  /// partner.
  __device__ void feed(const StripTask& task) {
    constexpr unsigned none = ~0U;
    Index a_first = s_.a.offsets[task.a_strip];
    Index b_first = s_.b.offsets[task.b_strip];
    const Index a_end = s_.a.offsets[task.a_strip + 1];
    const Index b_end = s_.b.offsets[task.b_strip + 1];
    const auto window = [](const StripEntry* entries, Index first, Index end) {
      return first + lane_id() < end ? entries[first + lane_id()] : StripEntry{none};
    };
    StripEntry next_a = window(s_.a.entries, a_first, a_end);
    StripEntry next_b = window(s_.b.entries, b_first, b_end);
    while (a_first < a_end && b_first < b_end) {
      const StripEntry a = next_a;
      const StripEntry own = next_b;
      int lane = 0;
      for (int step = warp_size / 2; step > 0; step /= 2)
        lane += __shfl_sync(all_lanes, own.inner, lane + step - 1) < a.inner ? step : 0;
      const StripEntry b{__shfl_sync(all_lanes, own.inner, lane), __shfl_sync(all_lanes, own.groups, lane),
                         __shfl_sync(all_lanes, own.first_cell, lane)};
      const Index a_entry = a_first + lane_id();
      const Index b_entry = b_first + lane;

      const unsigned reached = __shfl_sync(all_lanes, smaller(a.inner, own.inner), warp_size - 1);
      a_first += __popc(__ballot_sync(all_lanes, a.inner <= reached));
      b_first += __popc(__ballot_sync(all_lanes, own.inner <= reached));
      next_a = window(s_.a.entries, a_first, a_end);
      next_b = window(s_.b.entries, b_first, b_end);

      const bool meets = a.inner != none && a.inner == b.inner &&
                         (s_.a.norms == nullptr ||
                          s_.product.filter.passes(s_.a.norms[a_entry].values[StripNorms::largest],
                                                   s_.b.norms[b_entry].values[StripNorms::largest]));
      send(meets ? a.chunks : 0, a, b, a_entry, b_entry);
    }
  }

  /// A stage takes a quarter of the ring at most, so long inner blocks take several turns.
  __device__ void send(unsigned chunks, const StripEntry& a, const StripEntry& b, Index a_entry,
                       Index b_entry) {
    const unsigned a_bytes = __popc(a.groups) * cell_bytes;
    const unsigned b_bytes = __popc(b.groups) * cell_bytes;
    const unsigned norm_bytes = s_.a.norms != nullptr ? sizeof(StripNorms) : 0;
    const unsigned most = larger(1U, data_.ring_bytes / 4 / larger(1U, a_bytes + b_bytes));
    unsigned teams = 0;
    for (int team = 0; team < StripRing::teams; ++team) teams |= (a.groups >> team * RowGroups & 1U) << team;
    const char* a_cells = static_cast<const char*>(s_.a.cells) + Index{a.first_cell} * cell_bytes;
    const char* b_cells = static_cast<const char*>(s_.b.cells) + Index{b.first_cell} * cell_bytes;
    while (__any_sync(all_lanes, chunks > 0)) {
      const unsigned now = smaller(chunks, most);
      writer_.send(now > 0 ? teams : 0, Stage::of(a.groups, b.groups, now).words,
                   {{a_cells, now * a_bytes},
                    {b_cells, now * b_bytes},
                    {s_.a.norms + a_entry, norm_bytes},
                    {s_.b.norms + b_entry, norm_bytes}});
      chunks -= now;
      a_cells += now * a_bytes;
      b_cells += now * b_bytes;
    }
  }

  const StripData& data_;
  const StripProblem& s_;
  RingWriter<StripRing> writer_;
};

template <class T, int RowGroups, int ColGroups>
class StripWorker {
  using Step = TensorStep<T>;
  using Fragment = typename Step::Fragment;

 public:
  __device__ StripWorker(const StripProblem& s, int worker)
      : s_(s),
        team_(worker / StripShape::workers_across),
        column_(worker % StripShape::workers_across),
        lane_(__shfl_sync(all_lanes, lane_id(), lane_id())) {}

  __device__ __forceinline__ void run(StripRing& ring) {
#pragma unroll 1
    for (unsigned number = 0;;) {
      const auto note = ring.await(number);
      const Stage stage{note.words};
      if ((stage.a_groups() >> first_row() & 1U) != 0)
        add(stage, reinterpret_cast<const T*>(ring.bytes() + note.start));
      number = ring.release(number, note, team_);
      if (stage.chunks() != 0) continue;
      if (stage.task() == Stage::no_task) return;
      store(s_.tasks[stage.task()]);
      __syncwarp();  // or the compiler would check for divergence at every step
    }
  }

 private:
  /// A lane's part of a cell of b: one value for each of two steps.
  struct alignas(smaller<int>(16, 2 * sizeof(T))) Pair {
    T values[2];
  };

  // The worker's first places in the entries.
  __device__ int first_row() const { return team_ * RowGroups; }
  __device__ int first_col() const { return column_ * ColGroups; }
  /// The elements of a chunk's cells before one place.
  __device__ static int before(unsigned groups, int place) {
    return __popc(groups & ((1U << place) - 1)) * cell_size;
  }

  /// Groups that a's block lacks read whatever follows, and feed only rows that are never stored.
  __device__ __forceinline__ void add(const Stage& stage, const T* cells) {
    const int a_step = __popc(stage.a_groups()) * cell_size;
    const int b_step = __popc(stage.b_groups()) * cell_size;
    const unsigned present = stage.b_groups() >> first_col() & ((1U << ColGroups) - 1);
    unsigned passed = present;
    if (s_.a.norms != nullptr) {  // each of the first lanes looks after one group of columns
      const auto* norms = reinterpret_cast<const StripNorms*>(cells + stage.chunks() * (a_step + b_step));
      passed = __ballot_sync(all_lanes, (present >> lane_ & 1U) != 0 &&
                                            s_.product.filter.passes(norms[0].values[first_row()],
                                                                     norms[1].values[first_col() + lane_]));
    }
    const unsigned groups =
        __shfl_sync(all_lanes, present | passed << 16U, 0);  // so that the compiler sees no divergence
    if (groups >> 16U == 0) return;

    const T* a = cells + before(stage.a_groups(), first_row()) + lane_;
    const T* b = cells + stage.chunks() * a_step + before(stage.b_groups(), first_col()) + 2 * lane_;
    unsigned left = stage.chunks();
    if constexpr (RowGroups == 2 && !is_complex<T>) {  // which have the registers for two chunks
#pragma unroll 1
      for (; left >= 2; left -= 2, a += 2 * a_step, b += 2 * b_step)
        add_chunks<2>(groups, a, a_step, b, b_step);
    }
#pragma unroll 1
    for (; left >= 1; --left, a += a_step, b += b_step) add_chunks<1>(groups, a, a_step, b, b_step);
  }

  /// `groups` has a bit for each that is there, and 16 higher for each that passes the filter.
  template <int Chunks>
  __device__ __forceinline__ void add_chunks(unsigned groups, const T* a, int a_step, const T* b,
                                             int b_step) {
    Fragment left[Chunks][2][RowGroups];
#pragma unroll
    for (int chunk = 0; chunk < Chunks; ++chunk) {
#pragma unroll
      for (int e = 0; e < 2 * RowGroups; ++e)
        left[chunk][e % 2][e / 2] = converted<Fragment>(a[chunk * a_step + e * warp_size]);
    }
#pragma unroll
    for (int j = 0; j < ColGroups; ++j) {
      if ((groups >> (16 + j) & 1U) == 0) continue;
      __syncwarp();  // makes this a branch; predicated steps would take their time
      Pair right[Chunks];
#pragma unroll
      for (int chunk = 0; chunk < Chunks; ++chunk)
        right[chunk] = *reinterpret_cast<const Pair*>(b + chunk * b_step + before(groups, j));
#pragma unroll
      for (int step = 0; step < 2 * Chunks; ++step) {
        const Fragment* lines = left[step / 2][step % 2];
        const auto factor = converted<Fragment>(right[step / 2].values[step % 2]);
        Step::add(sums_[j], lines[0], lines[1], factor);
        if constexpr (RowGroups == 3) Step::add(third_sums_[j], lines[2], factor);
      }
    }
  }

  __device__ __forceinline__ void store(const StripTask& task) {
    const Blocks& c = s_.product.c;
    const Index row_group = Index{task.a_strip} * s_.shape.strip_groups(true) + first_row();
    const Index first = task.first_blocks[team_];
    if (row_group >= s_.rows.groups) return;
    const Index row = s_.rows.owners[row_group];
    const auto height = static_cast<int>(c.height(row));
    const auto first_line =
        static_cast<int>(row_group - s_.rows.first_groups[row - c.first_row]) * cell_side + lane_id() / 4;

    // Each of the first lanes finds where one group of columns lies.
    int own_width = 0;
    Index own_start = 0;
    if (const Index group = Index{task.b_strip} * s_.shape.strip_groups(false) + column_ +
                            lane_id() * StripShape::workers_across;
        first >= 0 && lane_id() < ColGroups && group < s_.cols.groups) {
      const Index col = s_.cols.owners[group];
      if (const Index p = find_block(
              c, first, smaller<Index>(first + ColGroups * StripShape::workers_across, c.end(row)), col);
          p >= 0) {
        const Index skipped = (group - s_.cols.first_groups[col]) * cell_side;
        own_width = static_cast<int>(c.width(col) - skipped);
        own_start = c.starts[p] + skipped * height;
      }
    }

    const T alpha = factor_value<T>(s_.product.alpha, 0);
#pragma unroll
    for (int j = 0; j < ColGroups; ++j) {
      const int width = __shfl_sync(all_lanes, own_width, j);
      T* to = static_cast<T*>(c.values) + __shfl_sync(all_lanes, own_start, j);
      const auto each = [&](const auto& visit) {
#pragma unroll
        for (int e = 0; e < 2 * RowGroups; ++e) {
          const int line = first_line + e / 2 * cell_side;
          const int col = 2 * (lane_id() % 4) + e % 2;
          if (line < height && col < width) visit(e, to[line + Index{col} * height]);
        }
      };
      T old[2 * RowGroups] = {};
      if (!s_.product.fresh) each([&](int e, const T& place) { old[e] = place; });
      each([&](int e, T& place) { place = multiply_add(alpha, converted<T>(sum(j, e)), old[e]); });
#pragma unroll
      for (int e = 0; e < 2 * RowGroups; ++e) sum(j, e) = {};
    }
  }

  __device__ Fragment& sum(int j, int e) { return e < 4 ? sums_[j][e % 4] : third_sums_[j][e % 2]; }

  const StripProblem& s_;
  int team_, column_;
  int lane_;  // from a shuffle, or it would be read from its slow register at each stage

  Fragment sums_[ColGroups][4] = {};
  Fragment third_sums_[ColGroups][2] = {};
};

inline constexpr int strip_workers = StripShape::workers_down * StripShape::workers_across;
inline constexpr int strip_threads = (strip_workers + 1) * warp_size;

template <class T, bool Tall>
__global__ __launch_bounds__(strip_threads, 1) void strips(const __grid_constant__ StripData data) {
  constexpr StripShape shape = strip_shape(is_complex<T>, Tall);
  extern __shared__ StripRing memory[];
  StripRing& ring = *pinned_shared(memory);
  ring.initialise();
  await_earlier_work();
  if (const auto warp = static_cast<int>(warp_id()); warp < strip_workers) {
    StripWorker<T, shape.row_groups, shape.col_groups>(data.s, warp).run(ring);
  } else {
    StripFeeder<T, shape.row_groups>(data, ring).run();
  }
}

}  // namespace smalti::detail::cuda
