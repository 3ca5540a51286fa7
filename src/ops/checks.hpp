// The argument checks that all operations share.
#pragma once

#include <initializer_list>

#include "backend/backend.hpp"
#include "ops/mixed_batch.hpp"
#include "support/message.hpp"

namespace smalti::detail {

/// An array under the name that the user knows it by.
struct Argument {
  const char* name;
  Dense array;
  Index element_bytes = 0;  ///< 0 for the call's scalar type.
  Index alignment = element_bytes;
};

/// Checks one call's arguments. Each failure throws InvalidArgument, headed by the operation's name.
class Checks {
 public:
  Checks(const Backend& backend, const char* operation, ScalarType type)
      : backend_(backend), operation_(operation), bytes_(size_of(type)), alignment_(alignment_of(type)) {}

  template <class... Parts>
  [[noreturn]] void fail(const Parts&... parts) const {
    throw InvalidArgument(message(operation_, ": ", parts...));
  }

  void not_half(ScalarType type) const {
    if (type == ScalarType::f16) fail("the scalar type is half; it must be float, double or complex");
  }

  /// `name` has `found` of something, and must have as many as `source`.
  void matches(const char* name, Index found, const char* what, Index expected, const char* source) const {
    if (found != expected)
      fail(name, " has ", found, " ", what, ", but needs ", expected, " to match ", source);
  }

  /// In each item, one extent of `a` is one of `source`.
  void extents(const Argument& a, Axis axis, const Argument& source, Axis source_axis) const {
    if (is_mixed(a.array) || is_mixed(source.array) ||
        extent_of(a.array, axis) != extent_of(source.array, source_axis))
      each_extent(a, axis, source, source_axis);
  }
  void same_shape(const Argument& a, const Argument& source) const;
  /// Each item has one column.
  void is_vector(const Argument& x) const;

  /// No extent is negative, and every offset fits in 64 bits.
  void shapes(std::initializer_list<Argument> arguments) const;
  /// Sizes and base of a CSR matrix.
  void shape(const char* name, const Csr& a) const;
  /// The device can use the arrays of a matrix with valid sizes, their indices are valid, and a plan can
  /// number its rows and columns. Waits for `q`.
  void can_plan(const Queue& q, const Csr& a) const;
  /// A factor fits a batch of `items`. Gives the memory that it reads, which may be empty.
  Argument factor(const char* name, const Factor& factor, Index items) const;

  /// Likewise for a mask.
  Argument mask(const Mask& mask, Index items) const;

  /// The device can use the array, unless it is empty.
  void readable(const Argument& input) const;
  /// The device can use all of them, and the output shares no element with itself or with an input.
  void access(const Argument& output, std::initializer_list<Argument> inputs) const;
  /// The output shares no element with the input, unless it is that very array.
  void same_or_apart(const Argument& output, const Argument& input) const;

 private:
  Index bytes_of(const Argument& a) const { return a.element_bytes != 0 ? a.element_bytes : bytes_; }
  void each_extent(const Argument& a, Axis axis, const Argument& source, Axis source_axis) const;
  void apart(const Argument& output, const Argument& input, const char* remedy) const;

  const Backend& backend_;
  const char* operation_;
  Index bytes_;
  Index alignment_;
};

inline Argument integers(const char* name, const Integers& array, Index count) {
  return {name, contiguous(array.data, count), array.element_bytes()};
}

}  // namespace smalti::detail
