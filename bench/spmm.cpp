// CSR times a matrix of 4, 16 and 128 columns, and times a vector. Peers may preprocess. We take a plan only
// where the operation's name says so.
#include "data.hpp"
#include "sparse_cases.hpp"
#include "timing.hpp"

namespace smalti::bench {
namespace {

/// `host` is the matrix as the product reads it, and `a` as it is stored.
template <class T>
void measure_product(Bench& bench, const char* suite, const std::string& name, const HostCsr<T>& host,
                     const SparseOperand<T>& a, const SpmmCase& v, Random& random) {
  if (!bench.wants(v.op)) return;
  const Queue& q = bench.queue();
  const RandomArray<T> x(q, host.cols * v.width, random);
  const RandomArray<T> y(q, host.rows * v.width, random);
  const auto dense = [&](const RandomArray<T>& array, Index rows) {
    return v.col_major ? col_major(array.data(), rows, v.width) : row_major(array.data(), rows, v.width);
  };
  const MatrixView<T> in = dense(x, host.cols);
  const MatrixView<T> out = dense(y, host.rows);

  const auto length = [&](Index row) { return host.offsets[row + 1] - host.offsets[row]; };
  Index longest = 0;
  for (Index row = 0; row < host.rows; ++row) longest = length(row) > length(longest) ? row : longest;
  std::vector<Index> checked_rows = sample_of(host.rows, 60, random);
  checked_rows.push_back(longest);
  Vector<T> found(q, std::ssize(checked_rows) * v.width);
  const auto error = [&] {
    for (Index at = 0; const Index row : checked_rows)
      copy(q, out.row(row), found.device().part(v.width * at++, v.width));
    const std::vector<T> results = found.to_vector(q);
    double worst = 0;
    for (Index at = 0; const Index row : checked_rows) {
      for (Index j = 0; j < v.width; ++j) {
        ExactSum<T> sum;
        for (Index p = host.offsets[row]; p < host.offsets[row + 1]; ++p)
          sum.add(widen(host.values[p]) * widen(x[&in(host.columns[p], j) - in.data()]));
        worst = std::max(worst, stored_error(sum, results[at++]));
      }
    }
    return worst;
  };

  const CsrView<T> view = v.transposed ? transposed(a.view()) : a.view();
  std::optional<SpmmPlan<T>> plan;
  const double setup = v.planned ? seconds_once(q, [&] { plan.emplace(q, view); }) : 0;
  const auto multiply = [&](const auto& matrix) {
    v.width == 1 ? spmv(q, 1, matrix, in.col(0), 0, out.col(0)) : spmm(q, 1, matrix, in, 0, out);
  };
  bench.measure({suite,
                 v.op,
                 v.width == 1 ? name : message(name, " x", v.width),
                 flops_per_term<T> * static_cast<double>(host.entries() * v.width),
                 a.bytes() + static_cast<double>(sizeof(T) * (x.size() + y.size())),
                 {"smalti", [&] { plan ? multiply(*plan) : multiply(view); }, setup},
                 spmm_peers(q, {a.for_peers(), static_cast<int>(v.width), x.data(), y.data(), v.col_major,
                                v.transposed}),
                 [&] { y.poison(); },
                 error,
                 tolerance<T>(length(longest))});
}

template <class T>
void measure_matrix(Bench& bench, const std::string& name, const HostCsr<T>& host, Random& random) {
  const SparseOperand<T> a(bench.queue(), host);
  const auto measure = [&](const HostCsr<T>& read, const SpmmCase& v) {
    measure_product(bench, "spmm", name, read, a, v, random);
  };
  for (const Index width : {4, 16, 128}) measure(host, {"spmm", width});
  measure(host, {"spmv", 1});
  if (bench.settings().quick) return;
  for (const Index width : {4, 16, 128}) measure(host, {"spmm_col_major", width, true});
  for (const Index width : {1, 16}) measure(host, {"planned", width, false, false, true});
  if (!bench.wants("transposed") && !bench.wants("transposed_planned")) return;
  const HostCsr<T> transpose = transpose_of(host);
  for (const Index width : {1, 16}) {
    measure(transpose, {"transposed_planned", width, false, true, true});
    measure(transpose, {"transposed", width, false, true});
  }
}

/// A mesh, and one row of 20,000 entries.
template <class T>
void measure_long_row(Bench& bench, Random& random) {
  HostCsr<T> host = stencil_matrix<T>({300, 300, 1, false, 1}, random);
  for (int e = 0; e < 20'000; ++e) host.columns.push_back(4 * e);
  host.offsets.push_back(host.entries());
  host.values = random_values<T>(random, host.entries());
  ++host.rows;
  const SparseOperand<T> a(bench.queue(), host);
  for (const Index width : {1, 4, 16, 128})
    measure_product(bench, "spmm", "2d5pt-300 and a long row", host, a, {"long_row", width}, random);
}

}  // namespace

void measure_spmm(Bench& bench, const char* suite, const std::string& name, const HostCsr<double>& pattern,
                  const SpmmCase& c, Random& random) {
  with_type<true>(bench, [&]<class T>(T) {
    const HostCsr<T> host = with_random_values<T>(pattern, random);
    const SparseOperand<T> a(bench.queue(), host, c.wide);
    measure_product(bench, suite, name, c.transposed ? transpose_of(host) : host, a, c, random);
  });
}

void spmm_suite(Bench& bench) {
  Random random(bench.settings().seed);
  with_type<true>(bench, [&]<class T>(T) {
    for_each_matrix(bench.settings(), sizeof(T), [&](const std::string& name, const auto& given) {
      measure_matrix(bench, name, with_random_values<T>(given, random), random);
    });
    if (bench.settings().files.empty() && !bench.settings().quick) measure_long_row<T>(bench, random);
  });
}

}  // namespace smalti::bench
