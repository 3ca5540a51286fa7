// The smalti program's command line.
#include "commands.hpp"
#include "program.hpp"

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only a fault in these options would
  using namespace smalti::cli;
  CLI::App app("Products and solves on Matrix Market files, plain or gzipped.", "smalti");
  app.require_subcommand(1);
  app.set_version_flag("--version", SMALTI_VERSION);
  std::string device;
  add_device_option(app, device);

  CLI::App* info_command = app.add_subcommand("info", "Show the devices, back ends and kernel cache");

  MultiplyOptions product;
  CLI::App* multiply_command =
      app.add_subcommand("multiply", "C = A B, for a sparse or dense A and a dense B");
  multiply_command->add_option("A", product.a, "A coordinate (sparse) or array (dense) file")->required();
  multiply_command->add_option("B", product.b, "An array file")->required();
  multiply_command->add_option("-o,--output", product.output, "Where C goes; .gz compresses it")->required();

  TriangularOptions solve;
  CLI::App* triangular_command = app.add_subcommand("triangular", "Solve A X = B with one triangle of A");
  triangular_command->add_option("A", solve.a, "A square matrix; its other triangle is ignored")->required();
  triangular_command->add_option("B", solve.b, "The right-hand sides (default: one column of ones)");
  triangular_command->add_option("-o,--output", solve.output, "Where X goes; .gz compresses it")->required();
  CLI::Option* lower = triangular_command->add_flag("--lower", solve.lower, "Use the lower triangle");
  triangular_command->add_flag("--upper", solve.upper, "Use the upper triangle")->excludes(lower);
  triangular_command->add_flag("--unit-diagonal", solve.unit_diagonal, "Take every diagonal entry as 1");
  triangular_command->add_flag("--transpose", solve.transpose, "Solve with the transpose of that triangle");

  for (CLI::App* command : app.get_subcommands({})) add_device_option(*command, device);
  return run(app, argc, argv, [&] {
    if (*triangular_command && !solve.lower && !solve.upper)
      throw UsageError("triangular needs --lower or --upper");
    const smalti::Queue q = open_queue(device);
    if (*info_command) info(q);
    if (*multiply_command) multiply(q, product);
    if (*triangular_command) triangular(q, solve);
    return 0;
  });
}
