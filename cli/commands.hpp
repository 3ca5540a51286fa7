// The commands of the smalti program. Each is defined in the file of its name, and throws on failure.
#pragma once

#include <string>

#include <smalti/queue.hpp>

namespace smalti::cli {

struct MultiplyOptions {
  std::string a, b, output;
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

void info(const Queue& q);
void multiply(const Queue& q, const MultiplyOptions& options);
void solve(const Queue& q, const SolveOptions& options);
void triangular(const Queue& q, const TriangularOptions& options);

}  // namespace smalti::cli
