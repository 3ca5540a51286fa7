#include "report.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <format>

namespace smalti::bench {
namespace {

std::string duration(double seconds) {
  if (std::isnan(seconds)) return "-";
  const auto [scale, unit] = seconds < 1e-3 ? std::pair(1e6, " us")
                             : seconds < 1  ? std::pair(1e3, " ms")
                                            : std::pair(1.0, " s ");
  const double value = seconds * scale;
  return std::format("{:.{}f}{}", value, value < 0.1 ? 4 : value < 10 ? 2 : value < 100 ? 1 : 0, unit);
}

std::string speed_up(double ratio) { return std::isnan(ratio) ? "-" : std::format("{:.2f}x", ratio); }

}  // namespace

std::string summary(const Row& row) {
  const double ratio = row.peer_seconds / row.seconds;
  return message(duration(row.seconds),
                 std::isnan(ratio) ? "" : message(", ", speed_up(ratio), " ", row.peer),
                 row.right ? "" : ", WRONG");
}

std::string json_line(const Row& row, ScalarType type, const DeviceInfo& device) {
  const nlohmann::ordered_json object{{"suite", row.suite},
                                      {"op", row.op},
                                      {"case", row.name},
                                      {"type", type_names.at(static_cast<int>(type))},
                                      {"device", device.name},
                                      {"seconds", row.seconds},
                                      {"setup_seconds", row.setup_seconds},
                                      {"peer", row.peer},
                                      {"peer_seconds", row.peer_seconds},
                                      {"peer_setup_seconds", row.peer_setup_seconds},
                                      {"flops", row.flops},
                                      {"floor_seconds", row.floor_seconds},
                                      {"error", row.error}};
  return object.dump(-1, ' ', false,
                     nlohmann::json::error_handler_t::replace);  // a file's name may not be UTF-8
}

std::string table(const std::vector<Row>& rows, ScalarType type, const DeviceInfo& device) {
  std::size_t width = 28;
  for (const Row& row : rows) width = std::max(width, row.name.size() + 2);
  std::string text = message("\n", device.name, " (", device.architecture, ", ", device.units,
                             device.gpu ? " multiprocessors), " : " threads), ",
                             type_names.at(static_cast<int>(type)), "\n");
  const auto line = [&](const std::string& name, const std::array<std::string, 5>& cells,
                        const std::string& peer) {
    text += std::format("{:{}}", name, width);
    for (const std::string& cell : cells) text += std::format("{:>10}", cell);
    text += "  " + peer;
    text.erase(text.find_last_not_of(' ') + 1).push_back('\n');
  };

  std::vector<Row> left = rows;
  while (!left.empty()) {
    const std::string section = left[0].suite + " " + left[0].op;
    const auto end = std::stable_partition(left.begin(), left.end(),
                                           [&](const Row& r) { return r.suite + " " + r.op == section; });
    text += "\n";
    line(section, {"ours", "peer", "speed-up", "of floor", "error"}, "fastest peer");
    double our_logs = 0;
    double peer_logs = 0;
    for (auto row = left.begin(); row != end; ++row) {
      const double ratio = row->peer_seconds / row->seconds;
      our_logs += std::log(row->seconds);
      peer_logs += std::log(row->peer_seconds);
      line("  " + row->name,
           {duration(row->seconds), duration(row->peer_seconds), speed_up(ratio),
            row->floor_seconds > 0 ? std::format("{:.0f}%", 100 * row->floor_seconds / row->seconds) : "-",
            std::format("{:.0e}", row->error)},
           row->peer + (row->right ? "" : "  <- our result is WRONG"));
    }
    const double ours = std::exp(our_logs / static_cast<double>(end - left.begin()));
    const double peers = std::exp(peer_logs / static_cast<double>(end - left.begin()));
    line("  geometric mean", {duration(ours), duration(peers), speed_up(peers / ours)}, "");
    left.erase(left.begin(), end);
  }
  return text;
}

}  // namespace smalti::bench
