// Arguments with their types erased: what every interface hands to the library, and the library to a
// kernel. Free of standard includes, so that NVRTC can read it.
#pragma once

#include <smalti/detail/macros.hpp>

namespace smalti {

/// Every extent, stride and count: a signed 64-bit integer.
using Index = decltype(static_cast<char*>(nullptr) - static_cast<char*>(nullptr));
static_assert(sizeof(Index) == 8, "smalti needs a 64-bit platform");

/// Complex types are named after their parts: c32 is a pair of floats.
enum class ScalarType { f16, f32, f64, c32, c64 };

/// A product of an m x k block and a k x n one.
struct BlockShape {
  Index m = 0, n = 0, k = 0;
};

namespace detail {

struct MixedShapes;

/// `count` matrices of one shape. A lone matrix has a count of 1, and a vector is its single column.
/// Strides count elements.
struct Dense {
  const void* data = nullptr;  ///< Element (0, 0) of item 0, or an array of such pointers if `indirect`.
  Index count = 1;
  Index rows = 0;
  Index cols = 0;
  Index item_stride = 0;
  Index row_stride = 0;
  Index col_stride = 0;
  bool indirect = false;
  bool conjugate = false;
  // A mixed batch is an indirect one whose array describes each item, and whose extents are the largest.
  bool swapped = false;                 ///< Each item is to be transposed.
  const MixedShapes* shapes = nullptr;  ///< The host's record of it.
};

SMALTI_FUNCTION constexpr Dense transposed(const Dense& a) {
  return {a.data,       a.count,      a.cols,     a.rows,      a.item_stride,
          a.col_stride, a.row_stride, a.indirect, a.conjugate, a.shapes != nullptr && !a.swapped,
          a.shapes};
}

/// A flag for each item of a batch, or with 0 bytes, none.
struct Mask {
  const void* flags = nullptr;
  Index count = 0;
  Index stride = 0;
  Index bytes = 0;
};

/// Alpha or beta: a number, or values in the device's memory.
struct Factor {
  double real = 0;
  double imag = 0;
  const void* values = nullptr;
  Index stride = 0;
  Index count = 0;
  bool in_memory = false;
  bool per_item = false;
};

/// An array of 32- or 64-bit integers. Valid entries are never negative, so the sign plays no part.
struct Integers {
  const void* data = nullptr;
  bool wide = false;

  SMALTI_FUNCTION constexpr Index element_bytes() const { return wide ? 8 : 4; }
};

struct Csr {
  Index rows = 0;
  Index cols = 0;
  Index entries = 0;
  Index base = 0;
  Integers offsets;
  Integers columns;
  const void* values = nullptr;
  // How the stored matrix, which the members above describe, is to be read.
  bool transposed = false;
  bool conjugate = false;
};

struct IntegerVector {
  Integers integers;
  Index count = 0;
  Index stride = 0;
};

/// The size of a pool that was given as a bare pointer.
inline constexpr Index unknown_size = Index{1} << 58;

/// The order in which the products of one block are added: fixed, fixed and with their entries side by side,
/// or free.
enum class StackOrder { fixed, grouped, free };

struct Stack {
  BlockShape shape;  ///< The largest, if the entries have their own.
  Integers entries;
  Index count = 0;
  Index stride = 0;
  Index base = 0;
  bool mixed = false;
  bool on_host = false;
  bool transpose_b = false;
  StackOrder order = StackOrder::fixed;
};

}  // namespace detail
}  // namespace smalti
