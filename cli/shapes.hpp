// Shapes as the command lines give them.
#pragma once

#include <array>
#include <charconv>

#include <smalti/detail/descriptors.hpp>

#include "program.hpp"
#include "support/message.hpp"
#include "support/type_names.hpp"

namespace smalti::cli {

inline BlockShape parse_shape(const std::string& text) {
  std::array<int, 3> sides{};
  const char* at = text.c_str();
  for (int& side : sides) {
    at = std::from_chars(at, text.c_str() + text.size(), side).ptr;
    if (side < 1 || *at++ != (&side == &sides.back() ? '\0' : 'x')) {
      throw UsageError(
          detail::message("--shape is \"", text, "\"; it must be MxNxK, with sides from 1 to 2^31 - 1"));
    }
  }
  return {sides[0], sides[1], sides[2]};
}

inline std::string name_of(const BlockShape& shape) {
  return detail::message(shape.m, "x", shape.n, "x", shape.k);
}

/// The name must be one of `type_names`.
inline ScalarType type_named(const std::string& name) {
  return static_cast<ScalarType>(std::ranges::find(detail::type_names, name) - detail::type_names.begin());
}

}  // namespace smalti::cli
