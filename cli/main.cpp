// The smalti program's command line.
#include <cmath>

#include "commands.hpp"
#include "program.hpp"

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only a fault in these options would
  using namespace smalti::cli;
  CLI::App app("Products and solves on Matrix Market files, plain or gzipped.", "smalti");
  app.require_subcommand(1);
  app.set_version_flag("--version", SMALTI_VERSION);
  std::string device;
  add_device_option(app, device);

  CLI::App* info_command =
      app.add_subcommand("info", "Show the devices, back ends, kernel cache and tuning table");

  MultiplyOptions product;
  CLI::App* multiply_command = app.add_subcommand("multiply", "C = A B, where each is sparse or dense");
  multiply_command->add_option("A", product.a, "A coordinate (sparse) or array (dense) file")->required();
  multiply_command->add_option("B", product.b, "Likewise; with a coordinate file, C is one too")->required();
  multiply_command->add_option(
      "--blocks", product.blocks,
      "For a sparse B: the size of all blocks, or a file with one size a line (default: 1)");
  multiply_command->add_option("--filter", product.filter,
                               "For a sparse B: drop blocks whose norm is below this");
  multiply_command->add_option("-o,--output", product.output, "Where C goes; .gz compresses it")->required();

  TriangularOptions sweep;
  CLI::App* triangular_command = app.add_subcommand("triangular", "Solve A X = B with one triangle of A");
  triangular_command->add_option("A", sweep.a, "A square matrix; its other triangle is ignored")->required();
  triangular_command->add_option("B", sweep.b, "The right-hand sides (default: one column of ones)");
  triangular_command->add_option("-o,--output", sweep.output, "Where X goes; .gz compresses it")->required();
  CLI::Option* lower = triangular_command->add_flag("--lower", sweep.lower, "Use the lower triangle");
  triangular_command->add_flag("--upper", sweep.upper, "Use the upper triangle")->excludes(lower);
  triangular_command->add_flag("--unit-diagonal", sweep.unit_diagonal, "Take every diagonal entry as 1");
  triangular_command->add_flag("--transpose", sweep.transpose, "Solve with the transpose of that triangle");

  SolveOptions krylov;
  CLI::App* solve_command =
      app.add_subcommand("solve", "Solve A X = B by a Krylov method with an incomplete factorisation");
  solve_command->add_option("A", krylov.a, "A square matrix")->required();
  solve_command->add_option("B", krylov.b, "The right-hand sides (default: one column of ones)");
  solve_command->add_option("-o,--output", krylov.output, "Where X goes; .gz compresses it")->required();
  solve_command->add_option("--tolerance", krylov.tolerance,
                            "For the true relative residual (default: 1e-8)");
  solve_command->add_option("--method", krylov.method, "The default tries each that suits A, in this order")
      ->check(CLI::IsMember({"auto", "cg", "bicgstab", "gmres"}));
  solve_command->add_option("--max-iterations", krylov.max_iterations, "For each method (default: 3000)");
  solve_command->add_option("--shift", krylov.shift,
                            "Moves the factored diagonal from zero by this much of each row's largest entry");

  TuneOptions search;
  CLI::App* tune_command =
      app.add_subcommand("tune", "Search the launch parameters of stacks, and add them to a table");
  tune_command->add_option("--shape", search.shapes, "MxNxK; may be repeated");
  tune_command->add_option("--shapes-from", search.shapes_from, "A DBCSR parameter file");
  tune_command->add_option("--type", search.type, "The scalar type (default: f64)")
      ->check(CLI::IsMember({"f32", "f64", "c32", "c64"}));
  tune_command->add_option("-o,--output", search.output,
                           "The table (default: the one that the library reads)");
  tune_command->add_option("--seconds", search.seconds, "For each shape (default: 8)");
  tune_command->add_flag("--transpose-b", search.transpose_b,
                         "Time with B transposed, as DBCSR and DBM have it");
  tune_command->add_flag("--again", search.again, "Also tune shapes that the table has");

  for (CLI::App* command : app.get_subcommands({})) add_device_option(*command, device);
  return run(app, argc, argv, [&] {
    if (*triangular_command && !sweep.lower && !sweep.upper)
      throw UsageError("triangular needs --lower or --upper");
    if (!(krylov.tolerance > 0 && krylov.tolerance < 1))
      throw UsageError("--tolerance must be between 0 and 1");
    if (!std::isfinite(product.filter) || product.filter < 0)
      throw UsageError("--filter must be finite, and 0 or more");
    if (krylov.max_iterations < 1) throw UsageError("--max-iterations must be 1 or more");
    if (!std::isfinite(krylov.shift) || krylov.shift < 0)
      throw UsageError("--shift must be finite, and 0 or more");
    const smalti::Queue q = open_queue(device);
    if (*info_command) info(q);
    if (*multiply_command) multiply(q, product);
    if (*triangular_command) triangular(q, sweep);
    if (*solve_command) solve(q, krylov);
    if (*tune_command) tune(q, search);
    return 0;
  });
}
