// Batched GEMM. On a GPU the operands fill 512 MiB and beta is 0, so memory bounds every shape. On the CPU
// each thread's share fits its L2 cache and beta is 1, as in the loops that call libxsmm.
#include "data.hpp"
#include "memory.hpp"
#include "peers/peers.hpp"

namespace smalti::bench {
namespace {

const std::vector<Shape>& own_shapes() {
  static const std::vector<Shape> shapes{
      {4, 4, 4},    {5, 5, 5},    {8, 8, 8},    {13, 13, 13}, {16, 16, 16}, {23, 23, 23},  {29, 31, 23},
      {32, 32, 32}, {45, 45, 45}, {64, 64, 64}, {96, 96, 96}, {81, 9, 9},   {144, 12, 12}, {256, 16, 16}};
  return shapes;
}

template <class T>
Vector<T*> pointers_to(const Queue& q, BatchView<T> items) {
  std::vector<T*> pointers(items.count());
  for (Index i = 0; i < items.count(); ++i) pointers[i] = items[i].data();
  return {q, pointers};
}

template <class T>
void measure_gemm(Bench& bench, Shape shape, Random& random) {
  const Queue& q = bench.queue();
  const Index m = shape.m;
  const Index n = shape.n;
  const Index k = shape.k;
  const double item_bytes = sizeof(T) * static_cast<double>(m * k + k * n + m * n);
  const Index count =
      bench.on_cpu() ? q.device().units * std::max<Index>(2, static_cast<Index>((256 << 10) / item_bytes))
                     : std::max<Index>(1, static_cast<Index>((512 << 20) / item_bytes));
  const auto items = static_cast<double>(count);
  cli::require_memory("this shape", items * item_bytes);
  const double beta = bench.on_cpu() ? 1 : 0;

  const RandomArray<T> a(q, count * m * k, random);
  const RandomArray<T> b(q, count * k * n, random);
  const RandomArray<T> c(q, count * m * n, random);
  const auto as = packed_batch(a.data(), count, m, k);
  const auto bs = packed_batch(b.data(), count, k, n);
  const auto cs = packed_batch(c.data(), count, m, n);
  const std::array pointers{pointers_to(q, as), pointers_to(q, bs), pointers_to(q, cs)};
  const auto array = [&](int i) { return pointers.at(i).const_device().data(); };

  const std::vector<Index> checked_items = sample_of(count, 24, random);
  const std::vector<Index> checked_elements = sample_of(m * n, 400, random);
  const auto error = [&] {
    double worst = 0;
    for (const Index item : checked_items) {
      const std::vector<T> found = c.fetch(item * m * n, m * n);
      for (const Index e : checked_elements) {
        ExactSum<T> sum;
        if (beta != 0) sum.add(widen(c[item * m * n + e]));
        for (Index l = 0; l < k; ++l)
          sum.add(widen(a[(item * k + l) * m + e % m]) * widen(b[(item * n + e / m) * k + l]));
        worst = std::max(worst, sum.error_of(widen(found[e])));
      }
    }
    return worst;
  };

  const auto erased = [&](int i) { return reinterpret_cast<void* const*>(array(i)); };
  const BatchedGemm problem{detail::scalar_type<T>(),
                            static_cast<int>(m),
                            static_cast<int>(n),
                            static_cast<int>(k),
                            static_cast<int>(count),
                            beta,
                            a.data(),
                            b.data(),
                            c.data(),
                            erased(0),
                            erased(1),
                            erased(2)};
  bench.measure({"batched",
                 "gemm",
                 message(m, "x", n, "x", k, " x", count),
                 flops_per_term<T> * static_cast<double>(m * n) * static_cast<double>(k) * items,
                 items * item_bytes,
                 {"smalti", [&] { gemm_batched(q, 1, as, bs, beta, cs); }},
                 gemm_peers(q, problem),
                 [&] { beta == 0 ? c.poison() : c.restore(); },
                 error,
                 tolerance<T>(k)});
}

}  // namespace

void batched_suite(Bench& bench) {
  Random random(bench.options().seed);
  with_type<true>(bench, [&]<class T>(T) {
    for (const Shape& shape : bench.options().shapes.empty() ? own_shapes() : bench.options().shapes) {
      measure_gemm<T>(bench, shape, random);
    }
  });
}

}  // namespace smalti::bench
