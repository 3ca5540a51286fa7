// Results as text.
#pragma once

#include <array>

#include "bench.hpp"

namespace smalti::bench {

/// By ScalarType.
inline constexpr std::array<const char*, 5> type_names{"f16", "f32", "f64", "c32", "c64"};

/// A few words, for the progress lines.
std::string summary(const Row& row);
std::string json_line(const Row& row, ScalarType type, const DeviceInfo& device);
/// A section for each suite and operation, with its geometric mean.
std::string table(const std::vector<Row>& rows, ScalarType type, const DeviceInfo& device);

}  // namespace smalti::bench
