// Solves with each matrix's lower pattern, given diagonally dominant random values, for one right-hand side.
#include "data.hpp"
#include "sparse_cases.hpp"
#include "timing.hpp"

namespace smalti::bench {
namespace {

template <class T>
void measure_solve(Bench& bench, const std::string& name, const HostCsr<T>& host, Random& random) {
  const Queue& q = bench.queue();
  const Index n = host.rows;
  const SparseOperand<T> a(q, host);
  const RandomArray<T> b(q, n, random);
  const RandomArray<T> x(q, n, random);
  const std::vector<T> rhs = b.fetch(0, n);
  Index longest = 0;
  for (Index i = 0; i < n; ++i) longest = std::max(longest, host.offsets[i + 1] - host.offsets[i]);

  std::optional<TriangularSolver<T>> solver;
  const double setup = seconds_once(q, [&] { solver.emplace(q, a.view(), Triangle::lower); });
  bench.measure(
      {"triangular",
       "solve",
       name,
       flops_per_term<T> * static_cast<double>(host.entries()),
       a.bytes() + static_cast<double>(2 * sizeof(T) * n),
       {"smalti", [&] { solver->solve(q, VectorView(b.data(), n), VectorView(x.data(), n)); }, setup},
       solve_peers(q, {a.for_peers(), 1, b.data(), x.data()}),
       [&] { x.poison(); },
       [&] {
         return backward_error(host, Triangle::lower, Diagonal::stored, rhs.data(), x.fetch(0, n).data());
       },
       tolerance<T>(longest)});
}

/// Loads everyone's code, which is no part of a matrix's set-up time.
template <class T>
void warm_up(const Queue& q, Random& random) {
  const SparseOperand<T> a(q, dominant_lower(stencil_matrix<T>({16, 16, 1, false, 1}, random), random));
  const RandomArray<T> b(q, 256, random);
  const RandomArray<T> x(q, 256, random);
  const TriangularSolver<T> solver(q, a.view(), Triangle::lower);
  solve_peers(q, {a.for_peers(), 1, b.data(), x.data()});
}

}  // namespace

void triangular_suite(Bench& bench) {
  Random random(bench.settings().seed);
  with_type<false>(bench, [&]<class T>(T) {
    warm_up<T>(bench.queue(), random);
    for_each_matrix<T>(bench.settings(), random, [&](const std::string& name, const HostCsr<T>& host) {
      measure_solve(bench, name, dominant_lower(host, random), random);
    });
  });
}

}  // namespace smalti::bench
