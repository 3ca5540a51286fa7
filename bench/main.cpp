// The smalti-bench program's command line.
#include <algorithm>
#include <filesystem>

#include "bench.hpp"
#include "report.hpp"
#include "shapes.hpp"

namespace smalti::bench {
namespace {

using cli::UsageError;

struct Suite {
  std::string name;
  void (*run)(Bench&);
  bool takes_shapes;
  bool takes_files;
  std::vector<ScalarType> types;
};

const std::vector<Suite>& suites() {
  using enum ScalarType;
  static const std::vector<Suite> all{{"batched", batched_suite, true, false, {f16, f32, f64, c32, c64}},
                                      {"dense", dense_suite, true, false, {f16, f32, f64, c32, c64}},
                                      {"inverse", inverse_suite, true, false, {f32, f64, c32, c64}},
                                      {"stack", stack_suite, true, false, {f32, f64, c32, c64}},
                                      {"block-sparse", block_sparse_suite, false, true, {f32, f64, c32, c64}},
                                      {"spmm", spmm_suite, false, true, {f16, f32, f64, c32, c64}},
                                      {"triangular", triangular_suite, false, true, {f32, f64, c32, c64}},
                                      {"team", team_suite, false, false, {f64}},
                                      {"untuned", untuned_suite, false, false, {f16, f32, f64, c32, c64}}};
  return all;
}

std::string suite_names() {
  std::string names;
  for (const Suite& suite : suites()) names += (names.empty() ? "" : ", ") + suite.name;
  return names;
}

/// Takes a suite's name off the front of the files. With none, all suites run that can use the settings.
std::vector<Suite> choose_suites(Settings& settings) {
  std::vector<Suite> chosen = suites();
  if (!settings.files.empty()) {
    const std::string first = settings.files.front();
    if (const auto named = std::ranges::find(suites(), first, &Suite::name); named != suites().end()) {
      chosen = {*named};
      settings.files.erase(settings.files.begin());
    } else if (first.find_first_of("./") == std::string::npos && !std::filesystem::exists(first)) {
      throw UsageError(
          message("\"", first, "\" is neither a file nor a suite; the suites are ", suite_names()));
    }
  }
  const bool shapes = !settings.shapes.empty();
  const bool files = !settings.files.empty();
  std::erase_if(chosen, [&](const Suite& suite) {
    const bool uses_input =
        (shapes && suite.takes_shapes) || (files && suite.takes_files) || !(shapes || files);
    return !uses_input || !std::ranges::contains(suite.types, settings.type);
  });
  if (chosen.empty() || (shapes && std::ranges::none_of(chosen, &Suite::takes_shapes)) ||
      (files && std::ranges::none_of(chosen, &Suite::takes_files))) {
    throw UsageError(
        "--shape goes with batched, dense, inverse and stack, and files with the sparse suites; "
        "only batched, dense, spmm and untuned take f16, and team takes only f64");
  }
  return chosen;
}

}  // namespace
}  // namespace smalti::bench

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only a fault in these options would
  using namespace smalti;
  using namespace smalti::bench;
  CLI::App app("Checks and times smalti's kernels beside the fastest peer that is present.", "smalti-bench");
  app.set_version_flag("--version", SMALTI_VERSION);
  Settings settings;
  std::string device;
  std::string type = "f64";
  std::vector<std::string> shapes;
  app.add_option(
      "inputs", settings.files,
      "[SUITE] [FILE...]: one of " + suite_names() + " (default: all), and matrices in place of its own");
  app.add_flag("--quick", settings.quick, "Smaller cases and fewer samples");
  app.add_flag("--json", settings.json, "Print one JSON object a line in place of the table");
  app.add_option("--shape", shapes, "MxNxK in place of the suite's own; may be repeated")
      ->allow_extra_args(false);
  app.add_option("--op", settings.ops, "Only the cases of this name, such as gemv; may be repeated")
      ->allow_extra_args(false);
  app.add_option("--type", type, "The scalar type (default: f64)")->check(CLI::IsMember(type_names));
  app.add_option("--seed", settings.seed, "For the random data (default: 1)");
  cli::add_device_option(app, device);

  return cli::run(app, argc, argv, [&] {
    settings.type = cli::type_named(type);
    for (const std::string& shape : shapes) settings.shapes.push_back(cli::parse_shape(shape));
    const std::vector<Suite> chosen = choose_suites(settings);
    Bench bench(cli::open_queue(device), settings);
    for (const Suite& suite : chosen) suite.run(bench);
    if (!bench.finish()) throw Error("a result was wrong");
    return 0;
  });
}
