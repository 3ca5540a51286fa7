// Cases that the seed alone picks: sides from 1 up, skinny shapes, 1 to 256 items, any transposition, padding
// and alignment, skewed rows and 64-bit indices. It shows where a default falls behind.
#include "block_patterns.hpp"
#include "products.hpp"
#include "sparse_cases.hpp"

namespace smalti::bench {
namespace {

class Suite {
 public:
  explicit Suite(Bench& bench) : bench_(bench), cases_(bench.settings().seed) {}

  void product(const char* op, ProductCase::Call call, Index longest, Index one_longest) {
    ProductCase c{op, call};
    do {
      std::array sides{spread(longest), spread(longest), spread(longest)};
      if (one_longest > longest) sides.at(pick(cases_, 0, 2)) = longest * spread(one_longest / longest);
      c.shape = {sides[0], call == ProductCase::gemv ? 1 : sides[1], call == ProductCase::ger ? 1 : sides[2]};
      c.count = spread(256);
    } while (!is_brief(c.count, c.shape));
    c.beta = call == ProductCase::ger || coin() ? 1 : 0;
    c.transpose_a = call != ProductCase::ger && coin();
    c.transpose_b = call == ProductCase::ger || (call == ProductCase::gemm && coin());
    c.alone = c.count == 1;
    c.offset = coin() && coin() ? 1 : 0;
    c.padding = coin() && coin() ? static_cast<int>(spread(40)) : 0;
    if (bench_.wants(op)) measure_product(bench_, "untuned", c, data_);
  }

  void vectors() { measure_vectors(bench_, "untuned", 3 + spread(1500), data_); }

  void inverse() {
    Index n = 0;
    Index count = 0;
    do {
      n = spread(600);
      count = spread(256);
    } while (!is_brief(count, {n, n, n}));
    if (wants_beyond_half("inverse")) measure_inverse(bench_, "untuned", n, count, data_);
  }

  void stack() {
    const Shape shape{spread(64), spread(64), spread(64)};
    const Index entries = 30 * spread(2'000'000 / (shape.m * shape.n * shape.k + 1000));
    if (wants_beyond_half("stack")) measure_stack(bench_, "untuned", shape, entries, data_);
  }

  void blocks() {
    const std::vector sizes{1 + spread(32), 1 + spread(32)};
    const Index rows = 4 * spread(500);
    const Index per_row = spread(std::min(rows, 30'000 / (rows + 10 * (sizes[0] + sizes[1]))));
    Random random(cases_());
    const BlockPattern a =
        random_pattern(rows, sizes, static_cast<double>(per_row) / static_cast<double>(rows + 1), random);
    if (!(wants_beyond_half("multiply") || wants_beyond_half("planned")) ||
        product_pattern(a, a).elements() == 0)
      return;
    measure_square(bench_, "untuned",
                   message(rows, " rows of ", per_row, ", sides ", sizes[0], " and ", sizes[1]), a, data_);
  }

  void sparse() {
    const auto [name, pattern] = sparse_pattern();
    const auto product = [&](const char* op, Index width) {
      SpmmCase c{op, width, width > 1 && coin() && coin()};
      c.transposed = c.planned = !c.col_major && coin() && coin();
      c.wide = !c.transposed && coin();
      const std::string form =
          message(c.col_major ? " col-major" : "", c.transposed ? " T" : "", c.wide ? " 64-bit" : "");
      if (bench_.wants(op)) measure_spmm(bench_, "untuned", name + form, pattern, c, data_);
    };
    product("spmv", 1);
    product("spmm", 1 + spread(std::min<Index>(widest_product - 1, 4'000'000 / pattern.rows)));
    if (wants_beyond_half("solve")) measure_solve(bench_, "untuned", name, pattern, data_);
  }

 private:
  /// The rows' lengths are even, or follow a power law. Their entries lie within a band, which may be all.
  std::pair<std::string, HostCsr<double>> sparse_pattern() {
    HostCsr<double> a;
    a.rows = a.cols = 100 * spread(3000);
    const Index mean = 1 + spread(std::min<Index>(a.rows / 4, std::min<Index>(200, 2'000'000 / a.rows)));
    const Index band = std::min(a.cols, 4 * mean * spread(a.cols));
    const bool skewed = coin();
    Random random(cases_());
    for (Index i = 0; i < a.rows; ++i) {
      const double tail =
          std::pow(static_cast<double>(pick(random, 1, 1'000'000)) / 1e6, -2.0 / 3);  // its mean is 3
      const Index length = skewed ? std::min(a.cols, static_cast<Index>(tail * static_cast<double>(mean) / 3))
                                  : pick(random, mean - mean / 2, mean + mean / 2);
      const Index width = std::clamp(2 * length, band, a.cols);
      const Index first = std::clamp<Index>(i - width / 2, 0, a.cols - width);
      for (Index e = 0; e < length; ++e)
        append(a, first + pick(random, e * width / length, (e + 1) * width / length - 1), 1);
      a.offsets.push_back(a.entries());
    }
    return {message(a.rows, skewed ? " skewed" : "", " rows of ", mean, " in ", band), a};
  }

  bool wants_beyond_half(const char* op) const {
    return bench_.settings().type != ScalarType::f16 && bench_.wants(op);
  }
  /// From 1 to `most`, with every octave as likely.
  Index spread(Index most) {
    return static_cast<Index>(std::pow(most + 1, static_cast<double>(pick(cases_, 0, 9999)) / 10'000));
  }
  bool coin() { return pick(cases_, 0, 1) == 1; }
  static bool is_brief(Index count, const Shape& s) {
    return count * s.m * s.n * s.k <= 200'000'000 && count * (s.m * s.k + s.k * s.n + s.m * s.n) <= 8'000'000;
  }

  Bench& bench_;
  Random cases_;  // apart from the data, so that a seed gives the same cases in every type and with any --op
  Random data_ = cases_;
};

}  // namespace

void untuned_suite(Bench& bench) {
  Suite suite(bench);
  for (int round = 0; round < (bench.settings().quick ? 2 : 20); ++round) {
    for (int i = 0; i < 2; ++i) suite.product("gemm", ProductCase::gemm, 400, 400);
    suite.product("gemm_skinny", ProductCase::gemm, 32, 100'000);
    suite.product("gemv", ProductCase::gemv, 3000, 3000);
    suite.product("ger", ProductCase::ger, 3000, 3000);
    suite.inverse();
    suite.sparse();
    if (round % 2 == 0) suite.stack();
    if (round % 2 == 1) suite.blocks();
    if (round % 4 == 0) suite.vectors();
  }
}

}  // namespace smalti::bench
