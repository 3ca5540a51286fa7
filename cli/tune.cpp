#include <nlohmann/json.hpp>

#include <unistd.h>

#include <format>
#include <fstream>

#include <smalti/tuning.hpp>

#include "commands.hpp"
#include "shapes.hpp"

namespace smalti::cli {
namespace {

using detail::message;

bool can_tune(const BlockShape& s) {
  return std::min({s.m, s.n, s.k}) >= 1 && std::max({s.m, s.n, s.k}) <= Tuner::longest_side;
}

/// The m, n and k of each record of a DBCSR parameter file.
std::vector<BlockShape> read_shapes(const std::string& path) {
  std::vector<BlockShape> shapes;
  std::string place;
  try {
    std::ifstream file(path);
    if (!file) throw Error("cannot be opened");
    const auto records = nlohmann::json::parse(file);
    if (!records.is_array() || records.empty()) throw Error("it must be a list of records with m, n and k");
    for (const auto& record : records) {
      place = message("record ", shapes.size() + 1, ": ");
      const auto side = [&](const char* name) {
        return record.contains(name) && record[name].is_number_integer() ? record[name].get<Index>() : 0;
      };
      if (!can_tune(shapes.emplace_back(BlockShape{side("m"), side("n"), side("k")})))
        throw Error(message("m, n and k must be whole numbers from 1 to ", Tuner::longest_side));
    }
  } catch (const std::exception& error) {
    throw FileError(message(path, ": ", place, error.what()));
  }
  return shapes;
}

}  // namespace

void tune(const Queue& q, const TuneOptions& options) {
  if (options.shapes.empty() && options.shapes_from.empty())
    throw UsageError("tune needs --shape or --shapes-from");
  if (!(options.seconds > 0 && options.seconds <= 3600))
    throw UsageError("--seconds must be between 0 and 3600");
  std::vector<BlockShape> shapes;
  for (const std::string& text : options.shapes) {
    if (!can_tune(shapes.emplace_back(parse_shape(text))))
      throw UsageError(message("--shape is ", text, "; tune takes sides up to ", Tuner::longest_side));
  }
  if (!options.shapes_from.empty())
    std::ranges::copy(read_shapes(options.shapes_from), std::back_inserter(shapes));
  const std::string usual_path = tuning_table_path(q.device());
  const std::string path = options.output.empty() ? usual_path : options.output;
  if (path.empty()) throw UsageError("HOME is not set, so tune needs --output");

  Tuner tuner(q, path);
  const ScalarType type = type_named(options.type);
  const bool terminal = isatty(STDERR_FILENO) != 0;
  for (std::size_t number = 1; const BlockShape& shape : shapes) {
    const std::string label =
        message("[", number++, "/", shapes.size(), "] ", options.type, " ", name_of(shape), ": ");
    if (!options.again && tuner.has(type, shape)) {
      std::cerr << label << "already in the table\n";
      continue;
    }
    const auto words = [&](const TuningResult& r) {
      return std::format("{}{:.1f} GFLOP/s, against {:.1f} untuned ({} candidates)", label, r.tuned_gflops,
                         r.default_gflops, r.candidates);
    };
    const TuningResult result =
        tuner.tune(type, shape, options.transpose_b, options.seconds, [&](const TuningResult& r) {
          if (terminal) std::cerr << words(r) << "\033[K\r";
        });
    std::cerr << words(result) << (terminal ? "\033[K\n" : "\n");
  }
  std::cout << path << " has " << tuner.entries() << (tuner.entries() == 1 ? " shape" : " shapes")
            << (path == usual_path ? "\n" : "; set SMALTI_TUNING_TABLE to use it\n");
}

}  // namespace smalti::cli
