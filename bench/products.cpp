#include "products.hpp"

#include <tuple>

#include "data.hpp"
#include "memory.hpp"
#include "peers/peers.hpp"
#include "timing.hpp"

namespace smalti::bench {
namespace {

/// The three operands of some items, and the check of c.
template <class T>
class Operands {
 public:
  /// An item's layout, and where its matrices start.
  struct Place {
    BatchedGemm layout;
    Index a, b, c;
    Place after(Index items) const {
      return {layout, a + items * layout.a_size(), b + items * layout.b_size(), c + items * layout.c_size()};
    }
  };

  Operands(const Queue& q, const Place& end, Random& random)
      : a(q, end.a, random), b(q, end.b, random), c(q, end.c, random) {}

  void reset(double beta) const { beta == 0 ? c.poison() : c.restore(); }

  /// The largest error in a sample of an item's results.
  double error(const Place& item) const {
    const BatchedGemm& p = item.layout;
    const std::vector<T> found = c.fetch(item.c, p.c_size());
    Random random(item.c);
    double worst = 0;
    for (const Index e : sample_of(Index{p.m} * p.n, 200, random)) {
      const Index i = e % p.m;
      const Index j = e / p.m;
      ExactSum<T> sum;
      if (p.beta != 0) sum.add(widen(c[item.c + i + j * p.ldc()]));
      for (Index l = 0; l < p.k; ++l)
        sum.add(widen(a[item.a + p.a_at(i, l)]) * widen(b[item.b + p.b_at(l, j)]));
      worst = std::max(worst, stored_error(sum, found[i + j * p.ldc()]));
    }
    return worst;
  }

  RandomArray<T> a, b, c;
};

template <class T>
Vector<T*> pointers_to(const Queue& q, T* first, Index count, Index stride) {
  std::vector<T*> pointers(count);
  for (Index i = 0; i < count; ++i) pointers[i] = first + i * stride;
  return {q, pointers};
}

template <class T>
BatchedGemm layout_of(const Shape& s, Index count, double beta) {
  return {detail::scalar_type<T>(), static_cast<int>(s.m),   static_cast<int>(s.n),
          static_cast<int>(s.k),    static_cast<int>(count), beta};
}

std::string name_of(const ProductCase& c) {
  const auto [m, n, k] = c.shape;
  std::string name = c.call == ProductCase::gemm ? message(m, "x", n, "x", k) : message(m, "x", n * k);
  if (c.call != ProductCase::ger && (c.transpose_a || c.transpose_b)) {
    name += message(" ", "NT"[c.transpose_a ? 1 : 0],
                    c.call == ProductCase::gemv ? ""
                    : c.transpose_b             ? "T"
                                                : "N");
  }
  if (c.offset != 0) name += " unaligned";
  if (c.padding != 0) name += " padded";
  return c.alone ? name : message(name, " x", c.count);
}

template <class T>
void run_ours(const Queue& q, const ProductCase& c, BatchView<T> a, BatchView<T> b, BatchView<T> out) {
  if (c.call == ProductCase::gemm)
    return c.alone ? gemm(q, 1, a[0], b[0], c.beta, out[0]) : gemm_batched(q, 1, a, b, c.beta, out);
  if (c.call == ProductCase::gemv)
    return c.alone ? gemv(q, 1, a[0], b[0].col(0), c.beta, out[0].col(0))
                   : gemv_batched(q, 1, a, b, c.beta, out);
  c.alone ? ger(q, 1, a[0].col(0), b[0].row(0), out[0]) : ger_batched(q, 1, a, transposed(b), out);
}

template <class T>
void measure(Bench& bench, const char* suite, const ProductCase& c, Random& random) {
  const Queue& q = bench.queue();
  const Index m = c.shape.m;
  const Index n = c.shape.n;
  const Index k = c.shape.k;
  const auto count = static_cast<double>(c.count);
  const double bytes = count * item_bytes(bench, c.shape, c.beta);
  cli::require_memory("this shape", bytes);
  BatchedGemm problem = layout_of<T>(c.shape, c.count, c.beta);
  problem.transpose_a = c.transpose_a;
  problem.transpose_b = c.transpose_b;
  problem.padding = c.padding;
  const typename Operands<T>::Place first{problem, c.offset, c.offset, c.offset};
  const Operands<T> data(q, first.after(c.count), random);
  const std::array starts{data.a.data() + c.offset, data.b.data() + c.offset, data.c.data() + c.offset};
  const std::array sizes{problem.a_size(), problem.b_size(), problem.c_size()};
  const auto listed = [&](int i) { return pointers_to(q, starts.at(i), c.count, sizes.at(i)); };
  const std::array pointers{listed(0), listed(1), listed(2)};
  const auto items = [&](int i, Index rows, Index cols, Index ld, bool transpose) {
    const MatrixView<T> layout =
        transpose ? row_major(starts.at(i), rows, cols, ld) : col_major(starts.at(i), rows, cols, ld);
    return c.by_pointers ? BatchView<T>(pointers.at(i).const_device().data(), c.count, layout)
                         : batch(layout, c.count, sizes.at(i));
  };
  const std::array views{items(0, m, k, problem.lda(), c.transpose_a),
                         items(1, k, n, problem.ldb(), c.transpose_b), items(2, m, n, problem.ldc(), false)};

  const std::vector<Index> checked = sample_of(c.count, 12, random);
  const auto error = [&] {
    double worst = 0;
    for (const Index item : checked) worst = std::max(worst, data.error(first.after(item)));
    return worst;
  };
  const auto erased = [&](int i) {
    return reinterpret_cast<void* const*>(pointers.at(i).const_device().data());
  };
  std::tie(problem.a, problem.b, problem.c) = std::tuple_cat(starts);
  std::tie(problem.a_items, problem.b_items, problem.c_items) = std::tuple(erased(0), erased(1), erased(2));
  bench.measure({suite,
                 c.op,
                 name_of(c),
                 flops_per_term<T> * static_cast<double>(m * n) * static_cast<double>(k) * count,
                 bytes,
                 {"smalti", [&] { run_ours(q, c, views[0], views[1], views[2]); }},
                 gemm_peers(q, problem),
                 [&] { data.reset(c.beta); },
                 error,
                 tolerance<T>(k)});
}

template <class T>
void measure_mixed_as(Bench& bench, Index least, Index most, Index count, Random& random) {
  const Queue& q = bench.queue();
  std::vector<typename Operands<T>::Place> places;
  typename Operands<T>::Place end{};
  for (Index i = 0; i < count; ++i, end = end.after(1)) {
    end.layout =
        layout_of<T>({pick(random, least, most), pick(random, least, most), pick(random, least, most)}, 1, 0);
    places.push_back(end);
  }
  const Operands<T> data(q, end, random);

  std::array<std::vector<MatrixView<T>>, 3> views;
  std::vector<BatchedGemm> items;
  double flops = 0;
  for (const auto& place : places) {
    BatchedGemm& p = items.emplace_back(place.layout);
    p.a = views[0].emplace_back(col_major(data.a.data() + place.a, p.m, p.k)).data();
    p.b = views[1].emplace_back(col_major(data.b.data() + place.b, p.k, p.n)).data();
    p.c = views[2].emplace_back(col_major(data.c.data() + place.c, p.m, p.n)).data();
    flops += flops_per_term<T> * p.m * p.n * p.k;
  }
  std::vector<MixedBatch<T>> batches;
  const double setup = seconds_once(q, [&] {
    for (const auto& list : views) batches.emplace_back(q, list);
  });
  const std::vector<Index> checked = sample_of(count, 40, random);
  const auto error = [&] {
    double worst = 0;
    for (const Index item : checked) worst = std::max(worst, data.error(places[item]));
    return worst;
  };
  bench.measure({"batched",
                 "gemm_mixed",
                 message("sides ", least, "-", most, " x", count),
                 flops,
                 static_cast<double>(sizeof(T) * (data.a.size() + data.b.size() + data.c.size())),
                 {"smalti", [&] { gemm_batched(q, 1, batches[0], batches[1], 0, batches[2]); }, setup},
                 mixed_peers(q, items),
                 [&] { data.reset(0); },
                 error,
                 tolerance<T>(most)});
}

}  // namespace

double item_bytes(const Bench& bench, const Shape& s, double beta) {
  double size = 0;
  with_type<true>(bench, [&]<class T>(T) { size = sizeof(T); });
  const auto [m, n, k] =
      std::array{static_cast<double>(s.m), static_cast<double>(s.n), static_cast<double>(s.k)};
  return size * (m * k + k * n + m * n * (beta == 0 ? 1 : 2));
}

void measure_product(Bench& bench, const char* suite, const ProductCase& c, Random& random) {
  with_type<true>(bench, [&]<class T>(T) { measure<T>(bench, suite, c, random); });
}

void measure_mixed(Bench& bench, Index least, Index most, Index count, Random& random) {
  with_type<true>(bench, [&]<class T>(T) { measure_mixed_as<T>(bench, least, most, count, random); });
}

}  // namespace smalti::bench
