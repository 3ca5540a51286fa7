#include "ops/mixed_batch.hpp"

#include <algorithm>
#include <functional>
#include <string_view>

#include <smalti/mixed_batch.hpp>

#include "ops/checks.hpp"
#include "ops/overlap.hpp"

namespace smalti::detail {
namespace {

std::uint64_t digest(const std::vector<Item>& items, Index Item::* extent) {
  std::vector<Index> extents;
  for (const Item& item : items) extents.push_back(item.*extent);
  if (std::ranges::adjacent_find(extents, std::not_equal_to()) == extents.end()) return 0;
  return std::hash<std::string_view>()(
             {reinterpret_cast<const char*>(extents.data()), extents.size() * sizeof(Index)}) |
         1U;
}

bool is_cols(const Dense& a, Axis axis) { return (axis == Axis::cols) != a.swapped; }
std::uint64_t digest_of(const Dense& a, Axis axis) {
  return is_mixed(a) ? a.shapes->digests[is_cols(a, axis) ? 1 : 0] : 0;
}

template <class T>
Memory upload(Backend& backend, const std::vector<T>& values) {
  Memory memory = backend.allocate(values.size() * sizeof(T));
  if (!values.empty()) backend.copy(values.data(), values.size() * sizeof(T), memory.get());
  backend.wait();
  return memory;
}

}  // namespace

Index extent_of(const Dense& a, Axis axis, Index item) {
  if (!is_mixed(a)) return extent_of(a, axis);
  const Item& own = a.shapes->items[item];
  return is_cols(a, axis) ? own.cols : own.rows;
}

Index first_mismatch(const Dense& a, Axis a_axis, const Dense& b, Axis b_axis) {
  if (a.count == 0 && (is_mixed(a) || is_mixed(b))) return -1;
  const Index to_compare = digest_of(a, a_axis) == digest_of(b, b_axis) ? 1 : a.count;
  for (Index item = 0; item < to_compare; ++item) {
    if (extent_of(a, a_axis, item) != extent_of(b, b_axis, item)) return item;
  }
  return -1;
}

Dense plan_mixed_batch(const Queue& q, ScalarType type, const std::vector<Dense>& items,
                       std::shared_ptr<const void>& owner) {
  Backend& backend = *q.backend();
  const Checks check(backend, "MixedBatch", type);
  if (backend.capturing()) check.fail("the queue is being captured; build the batch before that");
  const auto shapes = std::make_shared<MixedShapes>();
  shapes->device = q.device();
  Dense batch{nullptr, std::ssize(items)};  // its extents are the largest of the items'
  double elements = 0;
  double weighted_sides = 0;
  for (const Dense& item : items) {
    const Index index = std::ssize(shapes->items);
    try {
      check.shapes({{"it", item}});
      check.readable({"it", item});
    } catch (const InvalidArgument& error) {
      throw InvalidArgument(message(error.what(), " (item ", index, ")"));
    }
    if (shapes->overlapping_item < 0 && !is_empty(item) && overlaps_itself(item))
      shapes->overlapping_item = index;
    shapes->items.push_back(
        {const_cast<void*>(item.data), item.rows, item.cols, item.row_stride, item.col_stride});
    batch.rows = larger(batch.rows, item.rows);
    batch.cols = larger(batch.cols, item.cols);
    const double size = static_cast<double>(item.rows) * static_cast<double>(item.cols);
    elements += size;
    weighted_sides += size * static_cast<double>(smaller(item.rows, item.cols));
  }
  shapes->digests = {digest(shapes->items, &Item::rows), digest(shapes->items, &Item::cols)};

  const int side = tile_side(weighted_sides / larger(elements, 1.0));
  std::vector<Tile> tiles;
  for (Index i = 0; i < batch.count && shapes->overlapping_item < 0; ++i) {
    for (Index col = 0; col < items[i].cols && items[i].rows > 0; col += side) {
      for (Index row = 0; row < items[i].rows; row += side) tiles.push_back({i, row, col});
    }
  }
  shapes->device_items = upload(backend, shapes->items);
  shapes->device_tiles = upload(backend, tiles);
  shapes->tiles = {side, std::ssize(tiles), static_cast<const Tile*>(shapes->device_tiles.get())};

  batch.data = shapes->device_items.get();
  batch.indirect = true;
  batch.shapes = shapes.get();
  owner = shapes;
  return batch;
}

}  // namespace smalti::detail
