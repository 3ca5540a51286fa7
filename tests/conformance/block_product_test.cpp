// Products of block-sparse matrices.
#include "support/block_sparse.hpp"
#include "support/errors.hpp"

namespace smalti::testing {
namespace {

template <class T>
class BlockProductTyped : public ::testing::Test {};
TYPED_TEST_SUITE(BlockProductTyped, BlasTypes);

TYPED_TEST(BlockProductTyped, RandomProductsMatchTheReference) {
  using T = TypeParam;
  const Queue q = make_queue();
  Random random(71);
  for (int turn = 0; turn < 48; ++turn) {
    SCOPED_TRACE(turn);
    const auto& mix = size_mixes[turn % size_mixes.size()];
    const auto side = [&] {
      return random_sizes(random, pick(random, turn < 6 ? 0 : 1, 3 + 140 / mix.back()), mix);
    };
    const BlockSizes m = side();
    const BlockSizes n = side();
    const BlockSizes k = side();
    const double threshold = turn % 5 < 2 ? 3e-3 : 0;
    const Index percent = std::array{3, 20, 60, 100}.at(pick(random, 0, 3));
    const auto a = random_blocks<T>(random, m, k, percent, threshold > 0 ? 4 : 0);
    const auto b = random_blocks<T>(random, k, n, percent, threshold > 0 ? 4 : 0);
    const auto c = random_blocks<T>(random, m, n, 30, 4);
    const T alpha = turn % 11 == 10 ? T{} : random_value<T>(random);
    const T beta = turn % 2 == 0 ? T{} : random_value<T>(random);
    const Index forms = pick(random, 0, 15);
    const auto left = a.read_as(forms & 1, forms & 2).on(q);
    const auto right = b.read_as(forms & 4, forms & 8).on(q);
    const auto x = read_as(left, forms & 1, forms & 2);
    const auto y = read_as(right, forms & 4, forms & 8);
    auto exact = exact_product(alpha, a, b, beta, c, threshold);

    auto result = c.on(q);
    multiply(q, alpha, x, y, beta, result, Filter{threshold});
    const auto found = blocks_of(q, result);
    ASSERT_TRUE(matches(found, without_below(exact, threshold), k.total()));
    result = c.on(q);
    multiply(q, alpha, x, y, beta, result, Filter{threshold});
    ASSERT_EQ(blocks_of(q, result).blocks, found.blocks) << "the bits differ between runs";

    result = c.on(q);
    multiply_into_pattern(q, alpha, x, y, beta, result, Filter{threshold});
    std::erase_if(exact.blocks, [&](const auto& block) { return !c.blocks.contains(block.first); });
    for (const auto& [position, values] : c.blocks) exact.at(position.first, position.second);
    ASSERT_TRUE(matches(blocks_of(q, result), exact, k.total()));
  }
}

TEST(BlockProduct, TheResultMayBeBothOperands) {
  const Queue q = make_queue();
  Random random(72);
  const BlockSizes sizes = random_sizes(random, 30, {5, 13});
  const auto a = random_blocks<double>(random, sizes, sizes, 10);
  auto p = a.on(q);
  EXPECT_TRUE(matches(blocks_of(q, multiply(q, p, p)), exact_product(1.0, a, a, 0.0, a), sizes.total()));
  const Vector<double> alpha(q, std::vector{-1.0});
  multiply(q, on_device(alpha.const_device().data()), p, p, 2, p);
  EXPECT_TRUE(matches(blocks_of(q, p), exact_product(-1.0, a, a, 2.0, a), sizes.total()));
}

TEST(BlockProduct, APlanServesOperandsWithItsPatterns) {
  const Queue q = make_queue();
  Random random(73);
  const BlockSizes sizes = random_sizes(random, 40, {3, 9});
  auto a = random_blocks<double>(random, sizes, sizes, 8);
  const auto b = random_blocks<double>(random, sizes, sizes, 8);
  BlockProductPlan plan(q, a.on(q), transposed(b.on(q)));
  for (const double beta : {0.0, 0.5, 0.0}) {
    for (auto& [position, values] : a.blocks) values = random_values<double>(random, std::ssize(values));
    auto c = b.on(q);
    multiply(q, plan, 2, a.on(q), transposed(b.on(q)), beta, c);
    ASSERT_TRUE(
        matches(blocks_of(q, c), exact_product(2.0, a, b.read_as(true, false), beta, b), sizes.total()));
    EXPECT_EQ(c.blocks().count() == plan.blocks(), beta == 0);
  }
  auto c = b.on(q);
  EXPECT_TRUE(throws<InvalidArgument>([&] { multiply(q, plan, 1, a.on(q), c, 0, c); }, {"pattern of b"}));
  EXPECT_TRUE(throws<InvalidArgument>([&] { multiply(q, plan, 0, a.on(q), transposed(a.on(q)), 0, c); },
                                      {"pattern of b"}));
  EXPECT_EQ(blocks_of(q, c).blocks, b.blocks);
  const auto turned = b.read_as(true, false);  // the planned blocks, now stored as they are read
  multiply(q, plan, 1, a.on(q), turned.on(q), 0, c);
  EXPECT_TRUE(matches(blocks_of(q, c), exact_product(1.0, a, turned, 0.0, b), sizes.total()));
}

TEST(BlockProduct, FactorsOfZeroLeaveTheirMatricesUnread) {
  const Queue q = make_queue();
  const BlockSizes sizes({3});
  const auto all = [&](double value) {
    return BlockSparseMatrix<double>(q, sizes, sizes, {{0, 0}}, std::vector(9, value));
  };
  auto c = all(nan);
  multiply(q, 1, all(1), all(1), 0, c);
  EXPECT_EQ(c.to_csr(q).values, std::vector(9, 3.0));
  multiply(q, 0, all(nan), all(nan), 2, c);
  EXPECT_EQ(c.to_csr(q).values, std::vector(9, 6.0));
  c = all(nan);
  multiply_into_pattern(q, 1, all(1), all(1), 0, c);
  EXPECT_EQ(c.to_csr(q).values, std::vector(9, 3.0));
}

TEST(BlockProduct, NanReachesOnlyItsOwnResultsInNearlyFullOperands) {
  const Queue q = make_queue();
  Random random(74);
  const BlockSizes sizes = BlockSizes::uniform(60, 3);
  auto a = random_blocks<double>(random, sizes, sizes, 100);
  auto b = random_blocks<double>(random, sizes, sizes, 100);
  a.at(7, 9)[1] = nan;
  b.blocks.erase({9, 4});
  for (const double threshold : {0.0, 1e-30}) {
    for (const auto& [at, values] : blocks_of(q, multiply(q, a.on(q), b.on(q), Filter{threshold})).blocks) {
      for (std::size_t e = 0; e < values.size(); ++e)
        ASSERT_EQ(std::isnan(values[e]), at.first == 7 && at.second != 4 && e % 3 == 1);
    }
  }
}

BlockSparseMatrix<double> column_of_ones(const Queue& q, Index rows) {
  std::vector<BlockPosition> positions;
  for (Index row = 0; row < rows; ++row) positions.push_back({row, 0});
  return {q, BlockSizes::uniform(rows, 1), BlockSizes({1}), positions, std::vector(rows, 1.0)};
}

TEST(BlockProduct, CountsPast2To31) {
  const Queue q = make_queue();
  const auto x = column_of_ones(q, 46'341);
  try {
    EXPECT_EQ(BlockProductPlan(q, x, transposed(x)).blocks(), 2'147'488'281);
  } catch (const OutOfMemory& refusal) {
    EXPECT_TRUE(mentions(refusal.what(), {"2147488281 blocks", "51539718744 bytes"}));
  }
}

TEST(BlockProduct, RefusesAResultThatCannotFit) {
  const Queue q = make_queue();
  const BlockSizes tall({1'000'000});
  const BlockSparseMatrix<double> x(q, tall, BlockSizes({1}), {{0, 0}}, std::vector(1'000'000, 1.0));
  BlockSparseMatrix<double> c(q, tall, tall);
  for (const double threshold : {0.0, 1e-6}) {
    EXPECT_TRUE(throws<OutOfMemory>([&] { multiply(q, 1, x, transposed(x), 0, c, Filter{threshold}); },
                                    {"8000000000016 bytes"}));
  }
  EXPECT_EQ(c.blocks().count(), 0);
  EXPECT_EQ(trace(q, multiply(q, transposed(x), x)), 1e6);
}

TEST(BlockProduct, NamesWhatDoesNotMatch) {
  const Queue q = make_queue();
  const BlockSparseMatrix<double> a(q, BlockSizes({2, 3}), BlockSizes({3, 2}));
  BlockSparseMatrix<double> c(q, BlockSizes({2, 3}), BlockSizes({5}));
  EXPECT_TRUE(
      throws<InvalidArgument>([&] { multiply(q, a, a); }, {"block 0 of the rows of b", "size 2", "needs 3"}));
  EXPECT_TRUE(throws<InvalidArgument>([&] { multiply(q, 1, a, transposed(a), 0, c); },
                                      {"columns of c are 5 in 1 blocks"}));
  EXPECT_TRUE(
      throws<InvalidArgument>([&] { multiply(q, a, transposed(a), Filter{nan}); }, {"threshold is nan"}));
  EXPECT_TRUE(throws<InvalidArgument>([&] { record(q, [&] { multiply(q, a, transposed(a)); }); },
                                      {"cannot be recorded"}));
}

}  // namespace
}  // namespace smalti::testing
