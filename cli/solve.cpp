#include <algorithm>
#include <chrono>
#include <format>
#include <map>
#include <ostream>

#include "commands.hpp"
#include "square_system.hpp"

namespace smalti::cli {
namespace {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// Whether the matrix is Hermitian with a diagonal of one sign, as a definite one is.
template <class T>
bool looks_definite(const HostCsr<T>& a) {
  using Entry = std::pair<std::pair<Index, Index>, std::complex<double>>;
  std::vector<Entry> entries;  // each off the diagonal is to cancel its mirror image
  std::vector<std::complex<double>> diagonal(a.rows);
  for (Index i = 0; i < a.rows; ++i) {
    for (Index p = a.offsets[i]; p < a.offsets[i + 1]; ++p) {
      const Index j = a.columns[p];
      if (i == j) diagonal[i] += a.values[p];
      if (i != j)
        entries.push_back(i > j ? Entry{{i, j}, a.values[p]} : Entry{{j, i}, -std::conj(a.values[p])});
    }
  }
  std::ranges::sort(entries, {}, &Entry::first);
  for (auto entry = entries.begin(); entry != entries.end();) {
    std::complex<double> sum;
    double size = 0;
    for (const auto place = entry->first; entry != entries.end() && entry->first == place; ++entry) {
      sum += entry->second;
      size += std::abs(entry->second);
    }
    if (!(std::abs(sum) <= 1e-14 * size)) return false;
  }
  return std::ranges::all_of(diagonal, [&](std::complex<double> d) {
    return std::abs(d.imag()) <= 1e-14 * std::abs(d.real()) && (d.real() > 0) == (diagonal[0].real() > 0);
  });
}

/// Prints a line every half second.
class Progress {
 public:
  void operator()(Index iterations, double residual) {
    if (watch_.seconds() < 0.5) return;
    watch_ = {};
    std::println(std::cerr, "  iteration {}: residual about {:.2}", iterations, residual);
  }

 private:
  Stopwatch watch_;
};

template <class T>
class Solver {
 public:
  Solver(const Queue& q, const HostCsr<T>& host, const SolveOptions& options)
      : q_(q), options_(options), a_(q, host) {
    const bool definite = looks_definite(host);
    if (options.method == "cg" && !definite)
      throw InvalidArgument(options.a +
                            " is not Hermitian with a diagonal of one sign, as --method cg needs");
    if (options.method != "auto") {
      methods_ = {options.method};
    } else if (!definite) {
      methods_.erase(methods_.begin());
    }
  }

  /// Each method that falls short hands its best x on to the next.
  void solve(const std::string& label, VectorView<const T> b, VectorView<T> x) {
    KrylovResult result{};
    for (const std::string& method : methods_) {
      const Ilu0<T>& m = preconditioner(method == "cg");
      const KrylovOptions krylov{
          .tolerance = options_.tolerance, .max_iterations = options_.max_iterations, .progress = Progress()};
      const Stopwatch watch;
      if (method == "cg") result = cg(q_, a_.view(), m, b, x, krylov);
      if (method == "bicgstab") result = bicgstab(q_, a_.view(), m, b, x, krylov);
      if (method == "gmres") result = gmres(q_, a_.view(), m, b, x, krylov);
      std::println(std::cerr, "{}{} {}: {} iterations, true residual {:.3}, {:.3} s", label, method,
                   result.converged ? "converged" : "did not converge", result.iterations, result.residual,
                   watch.seconds());
      if (result.converged) return;
    }
    throw Error(std::format("{}: no convergence; the true residual is {:.3}, and the tolerance is {:.3}",
                            options_.a, result.residual, options_.tolerance));
  }

 private:
  const Ilu0<T>& preconditioner(bool hermitian) {
    if (!factors_.contains(hermitian)) {
      const Stopwatch watch;
      factors_.try_emplace(hermitian, q_, a_.view(), IluOptions{hermitian, options_.shift, {}});
      std::println(std::cerr, "{} set up in {:.3} s", hermitian ? "incomplete LDL'" : "ILU(0)",
                   watch.seconds());
    }
    return factors_.at(hermitian);
  }

  const Queue& q_;
  const SolveOptions& options_;
  DeviceCsr<T> a_;
  std::vector<std::string> methods_{"cg", "bicgstab", "gmres"};
  std::map<bool, Ilu0<T>> factors_;
};

}  // namespace

void solve(const Queue& q, const SolveOptions& options) {
  const SquareSystem system(options.a, options.b);
  const Index n = system.a.rows;
  if (system.a.entries() < n)
    throw InvalidArgument(message(options.a, " has fewer entries than its ", n, " rows, so it is singular"));
  with_type_of(system.a, system.b, [&]<class T>(T) {
    constexpr Index work_vectors = 80;
    system.require_memory<T>(work_vectors);
    const Vector<T> b(q, system.right_sides<T>());
    Vector<T> x(q, b.size());
    try {
      Solver<T> solver(q, to_csr<T>(system.a), options);
      for (Index j = 0; j < system.cols() && n > 0; ++j)
        solver.solve(system.cols() > 1 ? message("column ", j + 1, ": ") : "",
                     b.const_device().part(j * n, n), x.device().part(j * n, n));
    } catch (const SingularMatrix& error) {
      throw Error(message(options.a, ": the incomplete factorisation breaks down at row ", error.row() + 1,
                          ", whose pivot is zero or missing; try ",
                          options.shift > 0 ? "another --shift" : "--shift 0.01"));
    }
    write_result(q, options.output, x, n, system.cols());
  });
}

}  // namespace smalti::cli
