// Every route of the block-sparse product, in one piece and under limits that cut it into many.
#include "blocks/product.hpp"
#include "blocks/small_pattern.hpp"
#include "support/block_sparse.hpp"

namespace smalti::testing {
namespace {

namespace blocks = detail::blocks;

template <class T>
class BlockRoutes : public ::testing::Test {};
TYPED_TEST_SUITE(BlockRoutes, BlasTypes);

template <class T>
void check_routes(blocks::Limits limits) {
  constexpr ScalarType type = detail::scalar_type<T>();
  const Queue q = make_queue();
  std::vector routes{blocks::Route::rows, blocks::Route::stacks, blocks::Route::dense};
  if (q.backend()->strip_kernel() != nullptr) routes.push_back(blocks::Route::strips);
  Random random(76);
  for (int turn = 0; turn < 24; ++turn) {
    const auto& mix = size_mixes[turn / 4];
    const bool filtered = turn % 2 == 1;
    const bool turned = turn % 4 >= 2;
    const auto side = [&] { return random_sizes(random, pick(random, 2, 5) + 150 / mix.back(), mix); };
    const BlockSizes m = side();
    const BlockSizes n = side();
    const BlockSizes k = side();
    const auto a = random_blocks<T>(random, m, k, 40, filtered ? 4 : 0);
    const auto b = random_blocks<T>(random, k, n, 25, filtered ? 4 : 0);
    const auto c = random_blocks<T>(random, m, n, turn % 3 == 0 ? 20 : 0);
    const double threshold = filtered ? 3e-3 : 0;
    const auto exact = without_below(exact_product(T(2), a, b, T(3), c, threshold), threshold);
    const bool a_turned = turn % 8 >= 6;
    const auto left = a.read_as(a_turned, turned).on(q);
    const auto right = b.read_as(turned, turned).on(q);
    const auto old = c.on(q);
    const blocks::Operand x(q, *left.handle(), a_turned, turned);
    const blocks::Operand y(q, *right.handle(), turned, turned);
    for (const blocks::Route route : routes) {
      if (route == blocks::Route::stacks && a_turned) continue;
      limits.route = route;
      const BlockSparseMatrix<T> result(std::make_shared<blocks::Matrix>(
          blocks::multiply(q, {type, {2}, x, y, threshold, {{3}, old.handle()->view()}, 1e9, limits})));
      ASSERT_TRUE(matches(blocks_of(q, result), exact, k.total()))
          << "turn " << turn << ", route " << static_cast<int>(route);
    }
  }
}

TYPED_TEST(BlockRoutes, AllGiveTheProductInOnePiece) { check_routes<TypeParam>({}); }
TYPED_TEST(BlockRoutes, AllGiveTheProductInManyParts) { check_routes<TypeParam>({50, 20'000, 30'000}); }

TEST(BlockRouting, PatternsOfWideSparseRowsAreJoinedWithoutAWholeBitmap) {
  const Queue q = make_queue();
  Random random(77);
  const BlockSizes sizes = BlockSizes::uniform(20'000, 1);
  HostBlocks<double> a{sizes, sizes};
  for (int e = 0; e < 60'000; ++e)
    a.at(pick(random, 0, 19'999), pick(random, 0, 19'999))[0] = random_value<double>(random);
  auto x = a.on(q);
  EXPECT_TRUE(matches(blocks_of(q, multiply(q, x, transposed(x))),
                      exact_product(1.0, a, a.read_as(true, false), 0.0, a), 20));
  multiply(q, 1, x, x, 1, x, Filter{0.01});
  EXPECT_TRUE(matches(blocks_of(q, x), without_below(exact_product(1.0, a, a, 1.0, a, 0.01), 0.01), 20));
}

TEST(BlockRouting, ASmallPatternAndItsTallyAreThoseOfTheGeneralSearch) {
  const Queue q = make_queue();
  Random random(79);
  const Index scale = on_gpu() ? 30 : 1;
  for (int turn = 0; turn < 12; ++turn) {
    const auto side = [&](Index count) {
      return random_sizes(random, count, turn % 3 == 0 ? std::vector<Index>{2} : std::vector<Index>{1, 3, 4});
    };
    const BlockSizes m = side(pick(random, 5, 12) * scale);
    const BlockSizes k = side(6);
    const BlockSizes n = side(std::array{9, 64, 65, 700}.at(turn % 4));
    const auto a = random_blocks<double>(random, m, k, 25).on(q);
    const auto b = random_blocks<double>(random, k, n, n.count() < 100 ? 30 : 3).on(q);
    const auto old = random_blocks<double>(random, m, n, turn < 6 ? 0 : 5).on(q);
    const blocks::Operand x(*a.handle());
    const blocks::Operand y(*b.handle());
    const blocks::Product p{ScalarType::f64, {1}, x, y, 0, {{1}, old.handle()->view()}, 1e9, {}};
    const blocks::SharedPattern general = blocks::pattern_of(q, p.frame(), blocks::find_pattern(q, p));
    const auto small =
        blocks::small_pattern(q, {p.frame(), x.view, y.view, {}, p.old.blocks}, p.limits.pairs);
    if (!small) FAIL() << "turn " << turn;
    const auto listed = [&](const auto& array) {
      return detail::sparse::fetch(q, array.data(), array.size());
    };
    EXPECT_TRUE(blocks::same_blocks(q, *small->pattern, *general));
    EXPECT_EQ(listed(small->pattern->offsets), listed(general->offsets));
    EXPECT_EQ(listed(small->pattern->starts), listed(general->starts));
    EXPECT_EQ(small->pattern->view.elements, general->view.elements);
    const auto sums = [](const blocks::Tally& t) {
      return std::array{t.products, t.areas, t.cells, t.lookups};
    };
    EXPECT_EQ(sums(small->tally), sums(blocks::tally_of(q, x.view, y.view, general->view)));
  }
}

TEST(BlockRouting, FullOperandsGoToGemmAndSparseOnesDoNot) {
  const Queue q = make_queue();
  Random random(78);
  const BlockSizes sizes = BlockSizes::uniform(60, 13);
  const auto full = random_blocks<double>(random, sizes, sizes, 100).on(q);
  for (const Index percent : {5, 95}) {
    const auto a = random_blocks<double>(random, sizes, sizes, percent).on(q);
    const blocks::Matrix& x = *a.handle();
    const blocks::Job job{{ScalarType::f64, {1}, x.view(), x.view(), full.handle()->view()},
                          x.pattern->frame,
                          *x.pattern->frame.cols};
    const blocks::Tally tally = blocks::tally_of(q, x.view(), x.view(), job.product.c);
    EXPECT_EQ(blocks::estimate_routes(q, job, tally).best == blocks::Route::dense, percent > 50);
  }
}

}  // namespace
}  // namespace smalti::testing
