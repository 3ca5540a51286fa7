#include "cuda/slices.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include <smalti/error.hpp>

#include "backend/arithmetic.hpp"
#include "support/message.hpp"

namespace smalti::detail::cuda {
namespace {

unsigned lane_bits_for(Index length) {
  const auto lanes =
      static_cast<std::uint64_t>(std::clamp<Index>(divide_up(length, slice_batch), 1, warp_size));
  return static_cast<unsigned>(std::bit_width(lanes - 1));
}

/// The unknowns by level, and within a level the widest rows first, so that a slice's rows are alike.
std::vector<unsigned> order_unknowns(const TrianglePattern& p) {
  constexpr Index classes = warp_bits + 1;
  const auto key = [&](Index u) { return p.level[u] * classes + warp_bits - lane_bits_for(p.length(u)); };
  std::vector<unsigned> starts(p.levels * classes + 1);
  for (Index u = 0; u < p.size; ++u) ++starts[key(u) + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<unsigned> order(p.size);
  for (Index u = 0; u < p.size; ++u) order[starts[key(u)]++] = static_cast<unsigned>(u);
  return order;
}

class Builder {
 public:
  explicit Builder(const TrianglePattern& pattern) : p_(pattern), positions_(pattern.size) {
    layout_.unknowns = order_unknowns(p_);
    for (unsigned at = 0; at < p_.size; ++at) positions_[layout_.unknowns[at]] = at;
    cut_slices();
    fill_entries();
  }

  /// A level costs the grid a round trip through the L2 cache. It costs one block a barrier, but that block
  /// also has to stream the whole matrix. The figures are microseconds, and only their ratios matter.
  bool one_block_is_faster(unsigned window) const {
    for (Index level = 0; level < p_.levels; ++level) {  // two rows of a level must not share a place
      if (level_end(level) - layout_.slices[level_starts_[level]].first > window) return false;
    }
    double block = 0;
    for (Index level = 0; level < p_.levels; ++level) {
      double steps = 0;
      bool far = false;
      for (Index s = level_starts_[level]; s < level_starts_[level + 1]; ++s) {
        steps += larger(1U, divide_up(layout_.slices[s].depth, slice_batch));
        far = far || oldest_[s] + Index{window} < level_end(level);
      }
      block += larger(0.12, 0.065 * steps) + (far ? 0.3 : 0);
    }
    return block < 3 + 0.42 * static_cast<double>(p_.levels);
  }

  SliceLayout for_one_block(unsigned window) && {
    layout_.window = window;
    for (Index level = 0; level < p_.levels; ++level) {
      for (Index s = level_starts_[level]; s < level_starts_[level + 1]; ++s) {
        Slice& slice = layout_.slices[s];
        slice.gate = static_cast<unsigned>(level);
        for (Index e = slice.offset; e < slice.offset + entries_of(slice); ++e) {
          unsigned& column = layout_.columns[e];
          if (column == no_column) continue;
          column = column + Index{window} < level_end(level) ? far_column | layout_.unknowns[column]
                                                             : column & (window - 1);
        }
      }
    }
    return std::move(layout_);
  }

  /// A block starts to poll for its own dependencies only once its gate, an ancestor of theirs, is known.
  /// An earlier gate means more polling, which slows the producers, and a later one delays the block.
  SliceLayout for_grid() && {
    constexpr int gate_levels = 4;
    std::vector<unsigned> slice_at(p_.size);
    for (unsigned s = 0; const Slice& slice : layout_.slices)
      std::fill_n(slice_at.begin() + slice.first, slice.rows, s++);
    for (Index s = 0; Slice & slice : layout_.slices) {
      slice.gate = newest_[s++];
      for (int i = 1; i < gate_levels && slice.gate != no_column; ++i)
        slice.gate = newest_[slice_at[slice.gate]];
    }
    return std::move(layout_);
  }

 private:
  static Index entries_of(const Slice& slice) { return Index{slice.depth} * (slice.rows << slice.lane_bits); }
  Index level_end(Index level) const {
    return level + 1 < p_.levels ? layout_.slices[level_starts_[level + 1]].first : p_.size;
  }

  void cut_slices() {
    Index offset = 0;
    for (unsigned at = 0; at < p_.size;) {
      const Index level = p_.level[layout_.unknowns[at]];
      if (std::ssize(level_starts_) == level) level_starts_.push_back(std::ssize(layout_.slices));
      Slice slice{offset, at, 0, 0, lane_bits_for(p_.length(layout_.unknowns[at])), no_column};
      for (; at < p_.size && slice.rows << slice.lane_bits < warp_size &&
             p_.level[layout_.unknowns[at]] == level;
           ++at) {
        const Index steps = divide_up(p_.length(layout_.unknowns[at]), 1 << slice.lane_bits);
        slice.depth = larger(slice.depth, static_cast<unsigned>(steps));
        ++slice.rows;
      }
      offset += entries_of(slice);
      layout_.slices.push_back(slice);
    }
    level_starts_.push_back(std::ssize(layout_.slices));
    layout_.columns.assign(offset, no_column);
    layout_.sources.assign(offset, -1);
  }

  void fill_entries() {
    layout_.diagonal_offsets.push_back(0);
    std::vector<std::pair<unsigned, Index>> entries;
    for (const Slice& slice : layout_.slices) {
      Index oldest = p_.size;
      Index newest = -1;
      for (unsigned r = 0; r < slice.rows; ++r) {
        const Index u = layout_.unknowns[slice.first + r];
        entries.clear();
        for (Index e = p_.offsets[u]; e < p_.offsets[u + 1]; ++e)
          entries.emplace_back(positions_[p_.columns[e]], p_.sources[e]);
        // A row of several batches then waits in its last one only.
        if (slice.depth > slice_batch) std::ranges::sort(entries);
        for (Index e = 0; const auto& [column, source] : entries) {
          const Index lane = (r << slice.lane_bits) + (e & ((1 << slice.lane_bits) - 1));
          const Index to = slice.offset + (e++ >> slice.lane_bits) * (slice.rows << slice.lane_bits) + lane;
          layout_.columns[to] = column;
          layout_.sources[to] = source;
          oldest = smaller<Index>(oldest, column);
          newest = larger<Index>(newest, column);
        }
        for (Index e = p_.diagonal_offsets[u]; e < p_.diagonal_offsets[u + 1]; ++e)
          layout_.diagonal_sources.push_back(p_.diagonal_sources[e]);
        layout_.diagonal_offsets.push_back(std::ssize(layout_.diagonal_sources));
      }
      oldest_.push_back(static_cast<unsigned>(oldest));
      newest_.push_back(newest < 0 ? no_column : static_cast<unsigned>(newest));
    }
  }

  const TrianglePattern& p_;
  SliceLayout layout_;
  std::vector<unsigned> positions_;        // by unknown
  std::vector<Index> level_starts_;        // the first slice of each level, and the number of slices
  std::vector<unsigned> oldest_, newest_;  // by slice: the extreme positions that it reads
};

}  // namespace

SliceLayout lay_out_slices(const TrianglePattern& pattern, Index scalar_bytes, const DeviceLimits& limits) {
  if (pattern.size > most_rows) {
    throw InvalidArgument(
        message("TriangularSolver: a has ", pattern.size, " rows; the most on a GPU is ", most_rows));
  }
  const unsigned window =
      smaller(std::bit_ceil(static_cast<unsigned>(pattern.size)),
              std::bit_floor(static_cast<unsigned>(
                  (limits.shared_bytes_per_block - relay_bytes) / scalar_bytes - window_extra_places)));
  Builder builder(pattern);
  return builder.one_block_is_faster(window) ? std::move(builder).for_one_block(window)
                                             : std::move(builder).for_grid();
}

}  // namespace smalti::detail::cuda
