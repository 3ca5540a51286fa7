// Single large products, and the operations on vectors.
#include "data.hpp"
#include "peers/peers.hpp"
#include "products.hpp"

namespace smalti::bench {
namespace {

template <class T>
void measure_vectors(Bench& bench, Index side, Random& random) {
  const Queue& q = bench.queue();
  const Index n = side * side;
  const RandomArray<T> x(q, n, random);
  const RandomArray<T> y(q, n, random);
  const RandomArray<T> number(q, 1, random);
  const VectorView xs(x.data(), n);
  const VectorView ys(y.data(), n);
  const std::vector<Index> checked = sample_of(n, 30, random);
  const auto measure = [&](const char* op, VectorJob::Kind kind, double passes,
                           const std::function<void()>& ours, const std::function<double()>& error) {
    const auto reset = [&] {
      y.restore();
      number.poison();
    };
    bench.measure({"dense",
                   op,
                   message(side, "x", side),
                   2.0 * static_cast<double>(n),
                   passes * static_cast<double>(sizeof(T) * n),
                   {"smalti", ours},
                   vector_peers(q, {kind, detail::scalar_type<T>(), static_cast<int>(side), x.data(),
                                    y.data(), number.data()}),
                   reset,
                   error,
                   tolerance<T>(200)});
  };
  const auto in_y = [&](auto terms) {
    return [&, terms] {
      double worst = 0;
      for (const Index i : checked) {
        ExactSum<T> sum;
        for (const long double term : terms(i)) sum.add(term);
        worst = std::max(worst, sum.error_of(y.fetch(i, 1)[0]));
      }
      return worst;
    };
  };
  measure(
      "axpy", VectorJob::axpy, 3, [&] { axpy(q, -1, xs, ys); },
      in_y([&](Index i) { return std::array{widen(y[i]), -widen(x[i])}; }));
  measure(
      "scale", VectorJob::scale, 2, [&] { scale(q, -1, ys); },
      in_y([&](Index i) { return std::array{-widen(y[i])}; }));
  measure(
      "transpose", VectorJob::transpose, 2,
      [&] { copy(q, row_major(x.data(), side, side), col_major(y.data(), side, side)); },
      in_y([&](Index i) { return std::array{widen(x[i / side + i % side * side])}; }));

  ExactSum<T> product;
  long double squares = 0;
  for (Index i = 0; i < n; ++i) {
    product.add(widen(x[i]) * widen(y[i]));
    squares += widen(x[i]) * widen(x[i]);
  }
  const ExactSum<T> length{std::sqrt(squares), std::sqrt(squares)};
  measure(
      "dot", VectorJob::dot, 2, [&] { dot(q, xs, ys, on_device(number.data())); },
      [&] { return product.error_of(number.fetch(0, 1)[0]); });
  measure(
      "norm", VectorJob::norm, 1, [&] { norm(q, xs, on_device(number.data())); },
      [&] { return length.error_of(number.fetch(0, 1)[0]); });
}

}  // namespace

void dense_suite(Bench& bench) {
  const Settings& settings = bench.settings();
  Random random(settings.seed);
  const auto product = [&](const char* op, ProductCase::Call call, const Shape& shape,
                           bool transpose_a = false) {
    const bool outer = call == ProductCase::ger;
    measure_product(bench, "dense", {op, call, shape, 1, outer ? 1.0 : 0.0, transpose_a, outer, false, true},
                    random);
  };
  for (const Shape& shape : settings.shapes) product("gemm", ProductCase::gemm, shape);
  if (!settings.shapes.empty()) return;

  const Index large = (bench.on_cpu() ? 2048 : 8192) / (settings.quick ? 4 : 1);
  const bool emulated = bench.on_cpu() && settings.type == ScalarType::f16;  // the only peer is a plain loop
  for (const Index n : {large / 8, large / 4, large / 2})
    product("gemm", ProductCase::gemm, emulated ? Shape{n / 4, n / 4, n / 4} : Shape{n, n, n});
  if (settings.quick || emulated) return;
  product("gemm", ProductCase::gemm, {large / 2, large / 2, 64});
  product("gemm", ProductCase::gemm, {1000, 999, 1001}, true);
  for (const Index n : {20, 100}) product("gemm_small", ProductCase::gemm, {n, n, n});
  for (const Index n : {Index{300}, large}) {
    for (const bool transpose : {false, true}) product("gemv", ProductCase::gemv, {n, 1, n}, transpose);
    product("ger", ProductCase::ger, {n, n, 1});
  }
  for (const Index side : {Index{100}, large}) {
    if (settings.type == ScalarType::f32) measure_vectors<float>(bench, side, random);
    if (settings.type == ScalarType::f64) measure_vectors<double>(bench, side, random);
  }
}

}  // namespace smalti::bench
