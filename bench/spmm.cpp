// CSR times a row-major matrix of 4, 16 and 128 columns, and times a vector. Peers may preprocess.
#include "data.hpp"
#include "sparse_cases.hpp"

namespace smalti::bench {
namespace {

template <class T>
void measure_product(Bench& bench, const std::string& name, const HostCsr<T>& host, const SparseOperand<T>& a,
                     Index width, Random& random) {
  const Queue& q = bench.queue();
  const RandomArray<T> x(q, host.cols * width, random);
  const RandomArray<T> y(q, host.rows * width, random);
  const CsrView<T> matrix = a.view();

  const auto length = [&](Index row) { return host.offsets[row + 1] - host.offsets[row]; };
  Index longest = 0;
  for (Index row = 0; row < host.rows; ++row) longest = length(row) > length(longest) ? row : longest;
  std::vector<Index> checked_rows = sample_of(host.rows, 100, random);
  checked_rows.push_back(longest);
  const auto error = [&] {
    double worst = 0;
    for (const Index row : checked_rows) {
      const std::vector<T> found = y.fetch(row * width, width);
      for (Index j = 0; j < width; ++j) {
        ExactSum<T> sum;
        for (Index p = host.offsets[row]; p < host.offsets[row + 1]; ++p) {
          sum.add(widen(host.values[p]) * widen(x[host.columns[p] * width + j]));
        }
        worst = std::max(worst, sum.error_of(widen(found[j])));
      }
    }
    return worst;
  };
  const auto ours = [&] {
    if (width == 1)
      return spmv(q, 1, matrix, VectorView(x.data(), host.cols), 0, VectorView(y.data(), host.rows));
    spmm(q, 1, matrix, row_major(x.data(), host.cols, width), 0, row_major(y.data(), host.rows, width));
  };
  bench.measure({"spmm",
                 width == 1 ? "spmv" : "spmm",
                 width == 1 ? name : message(name, " x", width),
                 flops_per_term<T> * static_cast<double>(host.entries() * width),
                 a.bytes() + static_cast<double>(sizeof(T) * (x.size() + y.size())),
                 {"smalti", ours},
                 spmm_peers(q, {a.for_peers(), static_cast<int>(width), x.data(), y.data()}),
                 [&] { y.poison(); },
                 error,
                 tolerance<T>(length(longest))});
}

}  // namespace

void spmm_suite(Bench& bench) {
  Random random(bench.settings().seed);
  with_type<false>(bench, [&]<class T>(T) {
    for_each_matrix<T>(bench.settings(), random, [&](const std::string& name, const HostCsr<T>& host) {
      const SparseOperand<T> a(bench.queue(), host);
      for (const Index width : {4, 16, 128, 1}) measure_product(bench, name, host, a, width, random);
    });
  });
}

}  // namespace smalti::bench
