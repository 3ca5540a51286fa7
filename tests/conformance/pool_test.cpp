// Transposes and norms of the blocks of a pool.
#include "support/errors.hpp"
#include "support/stacks.hpp"

namespace smalti::testing {
namespace {

template <class T>
class PoolTyped : public ::testing::Test {};
TYPED_TEST_SUITE(PoolTyped, BlasTypes);

TYPED_TEST(PoolTyped, TransposesBlocksOfAnySizeInPlace) {
  using T = TypeParam;
  Random random(1);
  const Queue q = make_queue();
  for (const auto& [rows, cols, count] : {std::array{1, 7, 3},
                                          {5, 13, 200},
                                          {23, 23, 9},
                                          {79, 79, 3},
                                          {80, 80, 3},
                                          {81, 9, 3},
                                          {256, 16, 3},
                                          {300, 300, 13}}) {
    std::vector<int> offsets(count);
    for (int i = 0; i < count; ++i) offsets[count - 1 - i] = 1 + i * (rows * cols + 1);
    const std::vector<T> before = random_values<T>(random, offsets[0] + rows * cols);
    std::vector<T> expected = before;
    for (const int first : offsets) {
      for (int at = 0; at < rows * cols; ++at)
        expected[first + at / rows + at % rows * cols] = before[first + at];
    }
    Vector<T> pool(q, before);
    transpose_blocks(q, rows, cols, Vector<int>(q, offsets), pool);
    EXPECT_TRUE(same_values(pool.to_vector(q), expected)) << rows << " x " << cols;
  }
}

TYPED_TEST(PoolTyped, NormsOfBlocksOfOneSizeAndOfMany) {
  using T = TypeParam;
  using Real = decltype(std::abs(T{}));
  Random random(2);
  const Queue q = make_queue();
  std::vector<T> values = random_values<T>(random, 100'000);
  values[5] = make<T>(std::numeric_limits<Real>::max() / 2);
  const std::vector<Index> offsets{0, 7, 7, 100, 99'975};
  const Vector<T> pool(q, values);
  Vector<Real> norms(q, 5);
  const auto expect_norms = [&](const std::vector<int>& sizes) {
    for (int i = 0; const Real found : norms.to_vector(q)) {
      long double sum = 0;
      for (int at = 0; at < sizes[i]; ++at) sum += std::norm(widen(values[offsets[i] + at]));
      EXPECT_LE(std::abs(found - std::sqrt(sum)), tolerance<T>(200) * std::sqrt(sum)) << i;
      ++i;
    }
  };
  block_norms(q, 25, Vector<Index>(q, offsets), pool, norms);
  expect_norms(std::vector(5, 25));
  const std::vector sizes{7, 0, 1, 90'000, 25};
  block_norms(q, Vector<int>(q, sizes), Vector<Index>(q, offsets), pool.const_device().data(), norms);
  expect_norms(sizes);
}

TEST(Pool, RefusesBlocksThatAreNotWithinIt) {
  const Queue q = make_queue();
  Vector<double> pool(q, {1, 2, 3, 4, 5, 6, 7});
  Vector<double> norms(q, 2);
  const Vector<int> offsets(q, {0, 4});
  const auto refused = [&](const auto& call, const char* part) {
    return throws<InvalidArgument>(
        [&] {
          call();
          q.wait();
        },
        {part});
  };
  EXPECT_TRUE(refused([&] { transpose_blocks(q, 2, 2, offsets, pool.device()); }, "not within its pool"));
  EXPECT_EQ(pool.to_vector(q), (std::vector<double>{1, 3, 2, 4, 5, 6, 7}));
  EXPECT_TRUE(refused([&] { transpose_blocks(q, 3, 3, offsets, pool); }, "one block has 9"));
  EXPECT_TRUE(refused([&] { transpose_blocks(q, 1, 1, offsets, reversed(pool.device())); }, "contiguous"));
  EXPECT_TRUE(refused([&] { block_norms(q, 4, offsets, pool, norms); }, "not within its pool"));
  EXPECT_TRUE(refused([&] { block_norms(q, 1, offsets, pool, norms.device().part(0, 1)); }, "norms has 1"));
}

}  // namespace
}  // namespace smalti::testing
