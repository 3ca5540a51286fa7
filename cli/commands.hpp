// The commands of the smalti program. Each is defined in the file of its name, and throws on failure.
#pragma once

#include <string>
#include <vector>

#include <smalti/queue.hpp>

namespace smalti::cli {

struct MultiplyOptions {
  std::string a, b, output;
  std::string blocks;
  double filter = 0;
};

struct TriangularOptions {
  std::string a, b, output;
  bool lower = false;
  bool upper = false;
  bool unit_diagonal = false;
  bool transpose = false;
};

struct SolveOptions {
  std::string a, b, output;
  std::string method = "auto";
  double tolerance = 1e-8;
  Index max_iterations = 3000;
  double shift = 0;
};

struct TuneOptions {
  std::vector<std::string> shapes;
  std::string shapes_from, output;
  std::string type = "f64";
  double seconds = 8;
  bool transpose_b = false;
  bool again = false;
};

void info(const Queue& q);
void multiply(const Queue& q, const MultiplyOptions& options);
void solve(const Queue& q, const SolveOptions& options);
void triangular(const Queue& q, const TriangularOptions& options);
void tune(const Queue& q, const TuneOptions& options);

}  // namespace smalti::cli
