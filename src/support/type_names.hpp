// The scalar types as options and files name them.
#pragma once

#include <array>

namespace smalti::detail {

/// In the order of ScalarType.
inline constexpr std::array<const char*, 5> type_names{"f16", "f32", "f64", "c32", "c64"};

}  // namespace smalti::detail
