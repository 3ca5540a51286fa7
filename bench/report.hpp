// Results as text.
#pragma once

#include "bench.hpp"
#include "support/type_names.hpp"

namespace smalti::bench {

using detail::type_names;

/// A few words, for the progress lines.
std::string summary(const Row& row);
std::string json_line(const Row& row, ScalarType type, const DeviceInfo& device);
/// A section for each suite and operation, with its geometric mean.
std::string table(const std::vector<Row>& rows, ScalarType type, const DeviceInfo& device);

}  // namespace smalti::bench
