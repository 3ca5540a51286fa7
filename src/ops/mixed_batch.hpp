// What the host keeps of a mixed batch, so that a call checks it in constant time.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "backend/backend.hpp"

namespace smalti::detail {

struct MixedShapes : std::enable_shared_from_this<MixedShapes> {
  DeviceInfo device;
  std::vector<Item> items;
  /// Of all the items' rows, and of their columns. 0 if those are all equal.
  std::array<std::uint64_t, 2> digests{};
  Index overlapping_item = -1;  ///< The first that overlaps itself, and so cannot be an output.
  Memory device_items;
  Memory device_tiles;
  Tiles tiles{};
};

enum class Axis { rows, cols };

/// Of a batch that is not mixed.
constexpr Index extent_of(const Dense& a, Axis axis) { return axis == Axis::rows ? a.rows : a.cols; }
/// The extent of one item of any batch.
Index extent_of(const Dense& a, Axis axis, Index item);
/// The first item whose extents differ between two batches of one count, or -1.
Index first_mismatch(const Dense& a, Axis a_axis, const Dense& b, Axis b_axis);

/// Small tiles waste less on small items, and large ones read their operands fewer times.
constexpr int tile_side(double mean_side) { return mean_side > 36 ? 64 : 32; }

/// Tiles for an output of any kind.
inline Tiles tiles_of(const Dense& output) {
  if (is_mixed(output)) return output.shapes->tiles;
  const bool small = tile_side(static_cast<double>(smaller(output.rows, output.cols))) == 32;
  return small ? even_tiles(output, 32) : even_tiles(output, 64);  // constants, which spare the divisions
}

/// Has a recording under way keep the batch's list alive, if it is mixed.
inline void keep_if_mixed(Backend& backend, const Dense& a) {
  if (is_mixed(a)) backend.keep_for_replay(*a.shapes);
}

}  // namespace smalti::detail
