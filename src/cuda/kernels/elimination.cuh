// Elimination in registers. A thread holds whole rows of a panel, and the pivot's row goes round through
// shared memory, whose traffic bounds the speed. Each step also moves the columns down by one, so the current
// one is always the first, and the loop over the steps need not be unrolled.
#pragma once

#include "backend/elimination.hpp"
#include "cuda/kernels/lines.cuh"

namespace smalti::detail::cuda {

/// A row's claim to be the pivot, as words to compare in turn: its size, and then its position's complement.
struct Rank {
  unsigned words[3];

  __device__ static Rank of(double size, int position) {
    return {{static_cast<unsigned>(__double2hiint(size) & 0x7fffffff) + 1,
             static_cast<unsigned>(__double2loint(size)), ~static_cast<unsigned>(position)}};
  }
  __device__ static Rank of(float size, int position) {
    return {{(__float_as_uint(size) & 0x7fffffffU) + 1, 0, ~static_cast<unsigned>(position)}};
  }
  __device__ bool operator<(const Rank& other) const {
    if (words[0] != other.words[0]) return words[0] < other.words[0];
    return words[1] != other.words[1] ? words[1] < other.words[1] : words[2] < other.words[2];
  }
};

/// True in the one lane of each group that has the highest rank, unless that is all zeros.
template <int Lanes>
__device__ bool is_highest(const Rank& rank) {
  const auto highest = [](unsigned word) {
    if constexpr (Lanes == warp_size) {
      word = __reduce_max_sync(all_lanes, word);
    } else {
      for (int bits = Lanes / 2; bits > 0; bits /= 2) word = larger(word, exchange(word, bits));
    }
    return word;
  };
  bool leads = rank.words[0] == highest(rank.words[0]);
  if (__popc(__ballot_sync(all_lanes, leads)) > warp_size / Lanes) {
    for (int i = 1; i < 3; ++i) leads = rank.words[i] == highest(leads ? rank.words[i] : 0) && leads;
  }
  return leads && rank.words[0] != 0;
}

/// What the threads of one item share.
template <class T, int Width>
struct alignas(16) PivotBoard {
  T row[Width];
  struct Step {
    int row, position;
  };
  Step steps[Width];
  T pivots[Width + 16 / sizeof(T)];  // the excess moves neighbouring boards to other banks
};

inline constexpr int elimination_group_threads = 128;

/// `Lanes` threads take an item, or with 0, the whole block. Each has `Rows` rows of up to `Width` columns.
template <class T, int Lanes, int Width, int Rows>
class PanelInRegisters {
  static constexpr bool blockwide = Lanes == 0;
  static constexpr int lanes = blockwide ? warp_size : Lanes;
  /// The other kernels take only the panels of larger matrices, which are row-major and in their own type.
  static constexpr bool holds_inverses = !blockwide || Rows == 1;

 public:
  using Board = PivotBoard<T, Width>;
  static constexpr int boards = blockwide ? 1 : elimination_group_threads / lanes;

  /// Groups past the last item repeat it, and write nothing.
  __device__ PanelInRegisters(const Elimination& p, Index item, Board& board, Rank* ranks)
      : p_(p),
        item_(smaller(item, p.from.array.count - 1)),
        live_(item == item_),
        board_(board),
        ranks_(ranks) {}

  __device__ __forceinline__ void run() {
#pragma unroll
    for (int r = 0; r < Rows; ++r) positions_[r] = row(r) < p_.rows() ? p_.first_position(item_, row(r)) : -1;
    if constexpr (holds_inverses) {
      load();
    } else {
      load_part();
    }
#pragma unroll 1
    for (int j = 0; j < p_.width(); ++j) {
      announce_pivot(j);
      update(j);
    }
    const int status = report_pivots();
    if constexpr (holds_inverses) {
      store(status);
    } else {
      store_part();
    }
  }

 private:
  __device__ static int row(int r) {
    return static_cast<int>(blockwide ? threadIdx.x + r * blockDim.x : threadIdx.x % lanes + r * lanes);
  }
  __device__ static void barrier() { blockwide ? __syncthreads() : __syncwarp(); }

  __device__ __forceinline__ void load() {
    AnyPrecision<T>(p_.from, item_).as_stored([&](const auto& from) {
#pragma unroll
      for (int r = 0; r < Rows; ++r) {
        const bool exists = row(r) < p_.rows();
        const auto* next = &from(row(r), 0);
#pragma unroll
        for (int j = 0; j < Width; ++j, next += from.col_stride) {
          __builtin_assume(__isGlobal(next));
          values_[r][j] =
              exists && j < p_.width() ? conjugate_if(p_.from.array.conjugate, converted<T>(*next)) : T{};
        }
      }
    });
  }

  __device__ static LineExchange<T>& line_exchange() {
    extern __shared__ __align__(16) char exchanges[];
    return reinterpret_cast<LineExchange<T>*>(exchanges)[warp_id()];
  }

  __device__ __forceinline__ void load_part() {
    const T* from = static_cast<const T*>(p_.from.array.data) + item_ * p_.from.array.item_stride;
    __builtin_assume(__isGlobal(from));
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      line_exchange().load(values_[r], [&](int lane, int j) {
        const int i = row(r) - lane_id() + lane;
        return i < p_.rows() && j < p_.width() ? from[i * p_.from.array.row_stride + j] : T{};
      });
    }
  }

  __device__ __forceinline__ void store_part() {
    T* to = static_cast<T*>(const_cast<void*>(p_.to.array.data)) + item_ * p_.to.array.item_stride;
    __builtin_assume(__isGlobal(to));
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      const int own = positions_[r] < 0 ? -1 : p_.final_row(item_, row(r), positions_[r]);
      line_exchange().store(values_[r], [&](int lane, int l, T value) {
        const int i = __shfl_sync(all_lanes, own, lane);
        const int j = l - (Width - p_.width());
        if (i >= 0 && j >= 0 && l < Width) to[i * p_.to.array.row_stride + j] = value;
      });
    }
  }

  __device__ __forceinline__ void announce_pivot(int j) {
    const int step = p_.first + j;
    Rank best{};
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      const Rank own = positions_[r] >= step ? Rank::of(pivot_size(values_[r][0]), positions_[r]) : Rank{};
      if (r == 0 || best < own) best = own;
    }
    bool wins = is_highest<lanes>(best);
    if constexpr (blockwide) {
      const unsigned warp = threadIdx.x / warp_size;
      const bool any = __any_sync(all_lanes, wins);
      if (any ? wins : lane_id() == 0) ranks_[warp] = best;
      __syncthreads();
      const bool leads =
          is_highest<warp_size>(lane_id() * warp_size < blockDim.x ? ranks_[lane_id()] : Rank{});
      wins = (__ballot_sync(all_lanes, leads) >> warp & 1U) != 0 && wins;
    } else {
      __syncwarp();
    }
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      if (!wins || (Rows > 1 && ~best.words[2] != static_cast<unsigned>(positions_[r]))) continue;
#pragma unroll
      for (int l = 0; l < Width; ++l) board_.row[l] = values_[r][l];
      board_.steps[j] = {row(r), positions_[r]};
      board_.pivots[j] = values_[r][0];
    }
    if (!p_.finishes_inverse() &&
        (!blockwide || __any_sync(all_lanes, wins))) {  // the multipliers take no part
      __syncwarp();
      for (int l = Width - j + lane_id() % lanes; l < Width; l += lanes) board_.row[l] = T{};
    }
    barrier();
  }

  __device__ __forceinline__ void update(int j) {
    const int step = p_.first + j;
    const int swapped = board_.steps[j].position;
    const Divisor<T> divisor(board_.row[0]);
    RowStep<T> changes[Rows];
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      positions_[r] = moved(positions_[r], step, swapped);

      changes[r] = p_.row_step(step, positions_[r], values_[r][0], divisor);
    }
#pragma unroll
    for (int l = 1; l < Width; ++l) {
      const T other = board_.row[l];
#pragma unroll
      for (int r = 0; r < Rows; ++r)
        values_[r][l - 1] = multiply_add(changes[r].factor, other, values_[r][l]);
    }
#pragma unroll
    for (int r = 0; r < Rows; ++r) values_[r][Width - 1] = changes[r].kept;
  }

  /// Gives the item's status.
  __device__ __forceinline__ int report_pivots() const {
    bool good = true;
    for (int j = lane_id() % lanes; j < p_.width(); j += lanes) {
      good = good && !equals(board_.pivots[j], 0) && is_finite(board_.pivots[j]);
      if (live_ && row(0) < lanes)
        p_.note_pivot(item_, p_.first + j, board_.steps[j].row, board_.steps[j].position);
    }
    const bool matters = p_.extras.determinants || !__all_sync(all_lanes, good);
    PivotRecord<T> record = row(0) == 0 ? p_.first_record<T>(item_) : PivotRecord<T>{};
#pragma unroll 1
    for (int j = 0; j < p_.width() && matters; ++j)
      record.note(p_.first + j, board_.pivots[j], board_.steps[j].position != p_.first + j,
                  p_.extras.determinants && row(0) == 0);
    if (live_ && row(0) == 0) p_.keep(item_, record);
    return record.status;
  }

  /// The panel's columns are now the last ones.
  __device__ __forceinline__ void store(int status) {
    const bool unscrambles = p_.finishes_inverse();
    const auto write = [&](const auto& to) {
#pragma unroll
      for (int r = 0; r < Rows; ++r) {
        if (positions_[r] < 0 || !live_) continue;
        const T scale = unscrambles ? row_scale(board_.pivots[positions_[r]], status) : T{};
        auto* line = &to(p_.final_row(item_, row(r), positions_[r]), 0);

#pragma unroll
        for (int l = 0; l < Width; ++l) {
          const int j = l - (Width - p_.width());
          if (j >= 0)
            assign_to(line[(unscrambles ? board_.steps[j].row : j) * to.col_stride],
                      unscrambles ? scale * values_[r][l] : values_[r][l]);
        }
      }
    };
    if constexpr (Width <= 8 && sizeof(T) <= 8 && !blockwide) {
      if (is_packed(p_.to)) return store_together(write);
    }
    AnyPrecision<T>(p_.to, item_).as_stored(write);
  }

  __device__ bool is_packed(const TypedDense& to) const {
    const Dense& a = to.array;
    return p_.whole() && to.type == p_.type && !a.indirect && a.item_stride == a.rows * a.rows &&
           smaller(a.row_stride, a.col_stride) == 1 && larger(a.row_stride, a.col_stride) == a.rows;
  }

  /// The items of a warp leave as one stretch, since a few lanes alone would write parts of sectors.
  template <class Write>
  __device__ __forceinline__ void store_together(const Write& write) const {
    constexpr int items = warp_size / lanes;
    __shared__ T stretches[elimination_group_threads / warp_size][items * Width * Width];
    T* stretch = stretches[warp_id()];
    const Dense& to = p_.to.array;
    const int size = p_.size * p_.size;
    write(Piece<T>{stretch + lane_id() / lanes * size, to.rows, to.cols, to.row_stride, to.col_stride});
    const int count = __popc(__ballot_sync(all_lanes, live_)) / lanes * size;
    __syncwarp();
    T* first = item_data<T>(to, __shfl_sync(all_lanes, item_, 0));
    for (int e = lane_id(); e < count; e += warp_size) first[e] = stretch[e];
  }

  const Elimination& p_;
  Index item_;
  bool live_;
  Board& board_;
  Rank* ranks_;  // of each warp's best row
  T values_[Rows][Width];

  int positions_[Rows];  // -1 past the last row
};

template <class T, int Lanes, int Width, int Rows, int Threads, int Resident>
__global__ __launch_bounds__(Threads, Resident) void eliminate_panel(const __grid_constant__ Elimination p,
                                                                     Index first_block) {
  using Panel = PanelInRegisters<T, Lanes, Width, Rows>;
  __shared__ typename Panel::Board boards[Panel::boards];
  __shared__ Rank ranks[Lanes == 0 ? warp_size : 1];
  await_earlier_work();
  const unsigned group = Lanes == 0 ? 0 : threadIdx.x / larger(Lanes, 1);
  Panel(p, (first_block + blockIdx.x) * Panel::boards + group, pinned_shared(boards)[group],
        pinned_shared(ranks))
      .run();
}

}  // namespace smalti::detail::cuda
