// Triangular solves. `solve` takes each matrix's lower pattern with diagonally dominant random values. The
// other operations take its ILU(0) factors, or where it has none, that triangle and its transpose.
#include <format>
#include <iostream>

#include "data.hpp"
#include "sparse_cases.hpp"
#include "timing.hpp"

namespace smalti::bench {
namespace {

template <class T>
class Solves {
 public:
  Solves(Bench& bench, std::string name, const HostCsr<T>& host, Triangle triangle, Random& random)
      : bench_(bench), name_(std::move(name)), host_(host), triangle_(triangle), random_(random) {
    setup_seconds_ = seconds_once(q_, [&] { solver_.emplace(q_, a_.view(), triangle); });
    const auto bytes = static_cast<double>(solver_->bytes());
    std::println(std::cerr,
                 "{}: {} levels, taken {} at a time; the solver holds {:.3} MiB, {:.3} times its matrix",
                 name_, solver_->levels(), solver_->merged_levels(q_), bytes / (1 << 20), bytes / a_.bytes());
  }

  /// Times a solve, or if `updates`, only the `set_values` before one.
  void measure(const char* suite, const char* op, Index width, bool updates = false) {
    const Index n = host_.rows;
    const RandomArray<T> b(q_, n * width, random_);
    const RandomArray<T> x(q_, n * width, random_);
    const SparseJob job{.a = a_.for_peers(),
                        .width = static_cast<int>(width),
                        .in = b.data(),
                        .out = x.data(),
                        .upper = triangle_ == Triangle::upper,
                        .updates = updates};
    const auto solve = [&] {
      solver_->solve(q_, row_major(b.data(), n, width), row_major(x.data(), n, width));
    };
    const auto update = [&] { solver_->set_values(q_, VectorView(a_.view().values(), host_.entries())); };
    const auto error = [&] {
      if (updates) solve();
      Vector<T> last(q_, n);
      copy(q_, row_major(x.data(), n, width).col(width - 1), last);
      std::vector<T> rhs;
      for (Index i = 0; i < n; ++i) rhs.push_back(b[i * width + width - 1]);
      return backward_error(host_, triangle_, Diagonal::stored, rhs.data(), last.to_vector(q_).data());
    };
    const Contenders peers = solve_peers(q_, job);
    if (peers.empty() && has_peers(q_)) return;
    bench_.measure({suite,
                    op,
                    name_,
                    flops_per_term<T> * static_cast<double>(host_.entries() * width),
                    a_.bytes() + static_cast<double>(2 * sizeof(T) * n * width),
                    {"smalti", [&] { updates ? update() : solve(); }, setup_seconds_},
                    peers,
                    [&] { x.poison(); },
                    error,
                    1e-12 / epsilon<double> * epsilon<T>});
  }

 private:
  Bench& bench_;
  const Queue& q_ = bench_.queue();
  std::string name_;
  const HostCsr<T>& host_;
  Triangle triangle_;
  Random& random_;
  SparseOperand<T> a_{q_, host_};
  std::optional<TriangularSolver<T>> solver_;
  double setup_seconds_ = 0;
};

template <class T, class Given>
void measure_lower(Bench& bench, const char* suite, const std::string& name, const HostCsr<Given>& pattern,
                   Random& random) {
  const HostCsr<T> lower = dominant_lower(with_random_values<T>(pattern, random), random);
  Solves<T>(bench, name, lower, Triangle::lower, random).measure(suite, "solve", 1);
}

/// L with its ones, and U. Nothing for a breakdown.
template <class T>
std::optional<std::array<HostCsr<T>, 2>> factors_of(const Queue& q, const HostCsr<T>& a) try {
  const Ilu0<T> ilu(q, DeviceCsr<T>(q, a).view(), {.merging = Merging::off()});
  const HostCsr<T> both = fetch_factors(q, ilu);
  std::array<HostCsr<T>, 2> factors;
  for (HostCsr<T>& factor : factors) factor.rows = factor.cols = a.rows;
  for (Index i = 0; i < a.rows; ++i) {
    for (Index p = both.offsets[i]; p < both.offsets[i + 1]; ++p) {
      if (both.columns[p] <= i)
        append(factors[0], both.columns[p], both.columns[p] < i ? both.values[p] : make<T>(1));
      if (both.columns[p] >= i) append(factors[1], both.columns[p], both.values[p]);
    }
    for (HostCsr<T>& factor : factors) factor.offsets.push_back(factor.entries());
  }
  return factors;
} catch (const SingularMatrix&) {
  return std::nullopt;
}

template <class T>
void measure_factors(Bench& bench, const std::string& name, const HostCsr<T>& host, Random& random) {
  auto factors = factors_of(bench.queue(), host);
  if (!factors) {
    const HostCsr<T> lower = dominant_lower(host, random);
    factors = {lower, transpose_of(lower)};
  }
  for (const bool upper : {false, true}) {
    Solves<T> solves(bench, name + (upper ? " U" : " L"), factors->at(upper),
                     upper ? Triangle::upper : Triangle::lower, random);
    solves.measure("triangular", "solve_ilu", 1);
    solves.measure("triangular", "solve_16", 16);
    solves.measure("triangular", "set_values", 1, true);
  }
}

/// Loads everyone's code, which is no part of a matrix's set-up time.
template <class T>
void warm_up(const Queue& q, Random& random) {
  const HostCsr<T> host = dominant_lower(stencil_matrix<T>({200, 200, 1, false, 1}, random), random);
  const SparseOperand<T> a(q, host);
  const RandomArray<T> b(q, host.rows, random);
  const RandomArray<T> x(q, host.rows, random);
  const TriangularSolver<T> solver(q, a.view(), Triangle::lower);
  solve_peers(q, {a.for_peers(), 1, b.data(), x.data()});
}

}  // namespace

void measure_solve(Bench& bench, const char* suite, const std::string& name, const HostCsr<double>& pattern,
                   Random& random) {
  with_type<false>(bench, [&]<class T>(T) { measure_lower<T>(bench, suite, name, pattern, random); });
}

void triangular_suite(Bench& bench) {
  Random random(bench.settings().seed);
  with_type<false>(bench, [&]<class T>(T) {
    warm_up<T>(bench.queue(), random);
    for_each_matrix(
        bench.settings(), sizeof(T), [&]<class Given>(const std::string& name, const HostCsr<Given>& given) {
          if (given.rows != given.cols) throw InvalidArgument(name + " is not square");
          measure_lower<T>(bench, "triangular", name, given, random);
          if (bench.settings().quick) return;
          // A complex matrix has complex factors, in the run's precision.
          using Factor = std::conditional_t<is_complex<Given> && !is_complex<T>, std::complex<T>, T>;
          const HostCsr<Factor> host{given.rows,
                                     given.cols,
                                     given.offsets,
                                     given.columns,
                                     {given.values.begin(), given.values.end()}};
          measure_factors(bench, name + (std::is_same_v<Factor, T> ? "" : " (complex)"), host, random);
        });
  });
}

}  // namespace smalti::bench
