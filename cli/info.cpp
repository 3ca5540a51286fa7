#include <print>

#include <smalti/tuning.hpp>

#include "commands.hpp"

namespace smalti::cli {

void info(const Queue& q) {
  const LibraryInfo library = library_info();
  const auto line = [](std::string_view label, std::string_view text) {
    std::println("{:17}{}", label, text);
  };
  std::println("smalti {}", library.version);
  line("back ends", std::format("{:n:}", library.back_ends));
  for (const DeviceInfo& device : devices()) {
    const bool in_use = device.kind == q.device().kind && device.ordinal == q.device().ordinal;
    line(device_label(device),
         std::format("{}, {}, {} {}, {:.1f} GiB{}", device.name, device.architecture, device.units,
                     device.gpu ? "multiprocessors" : "threads",
                     static_cast<double>(device.memory) / (1 << 30), in_use ? " (in use)" : ""));
  }
  if (!library.device_status.empty()) line("other devices", "none: " + library.device_status);
  line("kernel compiler", library.kernel_compiler);
  line("kernel cache", library.kernel_cache.empty() ? "none" : library.kernel_cache);
  const std::string table = tuning_table_path(q.device());
  const Index shapes = Tuner(q, table).entries();
  line("tuning table", shapes == 0 ? "none (built-in choices)" : std::format("{}, {} shapes", table, shapes));
}

}  // namespace smalti::cli
