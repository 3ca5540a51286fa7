// Block-sparse matrices: their forms, and the operations around the product.
#include "support/block_sparse.hpp"

#include "support/errors.hpp"
#include "support/placed.hpp"

namespace smalti::testing {
namespace {

template <class T>
class BlockSparseTyped : public ::testing::Test {
 protected:
  /// Calls `check(sizes, a, b)` for square matrices with each mix of sizes.
  template <class Check>
  void for_each_pair(const Check& check) {
    for (const auto& mix : size_mixes) {
      const BlockSizes sizes = random_sizes(random, 3 + 100 / mix.back(), mix);
      const auto a = random_blocks<T>(random, sizes, sizes, 30, 3);
      check(sizes, a, random_blocks<T>(random, sizes, sizes, 50));
    }
  }
  Random random{75};
};
TYPED_TEST_SUITE(BlockSparseTyped, BlasTypes);

template <class T>
T element(const HostBlocks<T>& a, Index i, Index j) {
  const Index row = std::ranges::upper_bound(a.rows.starts(), i) - a.rows.starts().begin() - 1;
  const Index col = std::ranges::upper_bound(a.cols.starts(), j) - a.cols.starts().begin() - 1;
  const auto block = a.blocks.find({row, col});
  return block == a.blocks.end()
             ? T{}
             : block->second[i - a.rows.start(row) + (j - a.cols.start(col)) * a.rows.size(row)];
}

TYPED_TEST(BlockSparseTyped, ConvertsToEachFormAndBack) {
  using T = TypeParam;
  const Queue q = make_queue();
  for (const auto& mix : size_mixes) {
    const BlockSizes rows = random_sizes(this->random, 3 + 70 / mix.back(), mix);
    const BlockSizes cols = random_sizes(this->random, 4 + 90 / mix.back(), mix);
    const auto given = random_blocks<T>(this->random, rows, cols, 40);
    const auto a = given.on(q);
    ASSERT_EQ(blocks_of(q, a).blocks, given.blocks);
    const auto adjoint_blocks = given.read_as(true, true).blocks;
    EXPECT_EQ(blocks_of(q, BlockSparseMatrix<T>(q, adjoint(a))).blocks, adjoint_blocks);
    EXPECT_EQ(blocks_of(q, transpose(q, a)).blocks, given.read_as(true, false).blocks);

    Placed<T> dense(q, random_layout(this->random, 1, rows.total(), cols.total(), false), this->random);
    a.to_dense(q, dense.matrix());
    EXPECT_TRUE(
        dense.holds([&](Index, Index i, Index j) { return ExactSum<T>{widen(element(given, i, j)), 1}; }, 0));
    EXPECT_EQ(blocks_of(q, BlockSparseMatrix<T>(q, cols, rows, adjoint(dense.matrix()))).blocks,
              adjoint_blocks);

    const HostCsr<T> csr = a.to_csr(q);
    EXPECT_DOUBLE_EQ(a.occupancy(),
                     static_cast<double>(csr.entries()) / static_cast<double>(a.rows() * a.cols()));
    for (Index i = 0; i < csr.rows; ++i) {
      for (Index e = csr.offsets[i]; e < csr.offsets[i + 1]; ++e)
        ASSERT_EQ(csr.values[e], element(given, i, csr.columns[e]));
    }
    const DeviceCsr<T> on_device(q, csr);
    EXPECT_EQ(blocks_of(q, BlockSparseMatrix<T>(q, rows, cols, on_device.view())).blocks, given.blocks);
    EXPECT_EQ(blocks_of(q, BlockSparseMatrix<T>(q, cols, rows, adjoint(on_device.view()))).blocks,
              adjoint_blocks);
  }
}

TYPED_TEST(BlockSparseTyped, AddsScalesShiftsAndFilters) {
  using T = TypeParam;
  const Queue q = make_queue();
  this->for_each_pair([&](const BlockSizes& sizes, const HostBlocks<T>& a, const HostBlocks<T>& b) {
    const auto combined = [&](T alpha, const HostBlocks<T>& x, T beta, const HostBlocks<T>& y) {
      ExactBlocks<T> sum{sizes, sizes};
      add_multiple(sum, alpha, x);
      add_multiple(sum, beta, y);
      return sum;
    };
    const T factor = random_value<T>(this->random);
    for (const auto& [alpha, beta] : {std::pair(factor, T(2)), {T{}, factor}, {factor, T{}}, {T{}, T{}}}) {
      auto sum = b.on(q);
      add(q, alpha, adjoint(a.on(q)), beta, sum);
      EXPECT_TRUE(matches(blocks_of(q, sum), combined(alpha, a.read_as(true, true), beta, b), 2));
    }
    auto x = a.on(q);
    add(q, 1, transposed(x), 1, x);
    add(q, factor, a.on(q), 1, x);
    EXPECT_TRUE(matches(
        blocks_of(q, x),
        [&] {
          auto sum = combined(T(1), a.read_as(true, false), T(1), a);
          add_multiple(sum, factor, a);
          return sum;
        }(),
        3));

    HostBlocks<T> one{sizes, sizes};
    for (Index row = 0; row < sizes.count(); ++row) {
      for (Index i = 0; i < sizes.size(row); ++i) one.at(row, row)[i * (sizes.size(row) + 1)] = T(1);
    }
    x = a.on(q);
    scale(q, factor, x);
    add_to_diagonal(q, 3, x);
    EXPECT_TRUE(matches(blocks_of(q, x), combined(factor, a, T(3), one), 2));

    x = a.on(q);
    filter(q, Filter{0.2}, x);
    EXPECT_EQ(blocks_of(q, x).blocks, without_below(a, 0.2).blocks);
  });
}

TYPED_TEST(BlockSparseTyped, Reductions) {
  using T = TypeParam;
  const Queue q = make_queue();
  this->for_each_pair([&](const BlockSizes& sizes, const HostBlocks<T>& a, const HostBlocks<T>& b) {
    ExactSum<T> diagonal;
    ExactSum<T> plain;
    ExactSum<T> crossed;
    long double squares = 0;
    double lower = HUGE_VAL;
    double upper = -HUGE_VAL;
    for (Index i = 0; i < sizes.total(); ++i) {
      diagonal.add(widen(element(a, i, i)));
      double radius = 0;
      for (Index j = 0; j < sizes.total(); ++j) {
        const Wide<T> value = widen(element(a, i, j));
        plain.add(value * widen(element(b, i, j)));
        crossed.add(conjugate_if(true, value) * widen(element(b, j, i)));
        squares += std::norm(value);
        radius += i == j ? 0 : static_cast<double>(std::abs(value));
      }
      lower = std::min(lower, std::real(element(a, i, i)) - radius);
      upper = std::max(upper, std::real(element(a, i, i)) + radius);
    }
    const auto x = a.on(q);
    const double limit = tolerance<T>(100);
    EXPECT_LE(diagonal.error_of(widen(trace(q, x))), limit);
    EXPECT_LE(plain.error_of(widen(dot(q, x, b.on(q)))), limit);
    EXPECT_LE(crossed.error_of(widen(dot(q, adjoint(x), b.on(q)))), limit);
    EXPECT_NEAR(norm(q, x), std::sqrt(squares), limit * std::sqrt(squares));
    EXPECT_NEAR(gershgorin_bounds(q, x).lower, lower, limit * (upper - lower));
    EXPECT_NEAR(gershgorin_bounds(q, x).upper, upper, limit * (upper - lower));
  });
}

TYPED_TEST(BlockSparseTyped, TakesBlocksAndEntriesInAnyOrderAndAddsDuplicates) {
  using T = TypeParam;
  const Queue q = make_queue();
  const BlockSizes sizes({1, 2});
  const BlockSparseMatrix<T> a(q, sizes, sizes, {{1, 0}, {0, 0}, {1, 0}}, std::vector<T>{1, 2, 5, 10, 20});
  EXPECT_EQ(a.to_csr(q).values, (std::vector<T>{5, 11, 22}));
  const DeviceCsr<T> csr(q, {3, 3, {0, 3, 3, 3}, {2, 0, 2}, {2, 1, 3}});
  EXPECT_EQ(BlockSparseMatrix<T>(q, sizes, sizes, csr.view()).to_csr(q).values, (std::vector<T>{1, 0, 5}));
}

TEST(BlockSparse, NanSurvivesTheFilterAndVoidsTheBounds) {
  const Queue q = make_queue();
  const BlockSizes sizes({1, 1});
  BlockSparseMatrix<double> a(q, sizes, sizes, {{0, 1}, {1, 1}}, std::vector{nan, 1e-200});
  filter(q, Filter{1e-201}, a);
  EXPECT_EQ(a.blocks().count(), 2);
  filter(q, Filter{1}, a);
  EXPECT_EQ(a.blocks().count(), 1);
  EXPECT_EQ(gershgorin_bounds(q, a).lower, -HUGE_VAL);
  EXPECT_EQ(gershgorin_bounds(q, a).upper, HUGE_VAL);
}

TEST(BlockSparse, OutlivesItsQueueAndServesAnother) {
  const BlockSizes sizes({2});
  BlockSparseMatrix<double> a(make_queue(), sizes, sizes, {{0, 0}}, std::vector<double>{1, 2, 3, 4});
  const Queue q = make_queue();
  a = multiply(q, a, a);
  EXPECT_EQ(trace(make_queue(), a), 29);
  const BlockSparseMatrix<double> taken = std::move(a);
  EXPECT_TRUE(
      throws<InvalidArgument>([&] { trace(q, a); }, {"moved from"}));  // NOLINT(*-use-after-move,*.Move)
}

TEST(BlockSparse, RefusesBadSizesAndSources) {
  const Queue q = make_queue();
  using Blocked = BlockSparseMatrix<double>;
  const BlockSizes sizes({1, 2});
  const std::vector<double> two{1, 2};
  EXPECT_TRUE(throws<InvalidArgument>([] { return BlockSizes({4, 0}); }, {"size 1 is 0"}));
  EXPECT_TRUE(throws<InvalidArgument>([] { BlockSizes::uniform(1 << 20, 1 << 20); }, {"2147483647"}));
  EXPECT_TRUE(
      throws<InvalidArgument>([&] { return Blocked(q, sizes, sizes, {{0, 2}}, two); }, {"(0, 2)", "2 x 2"}));
  EXPECT_TRUE(throws<InvalidArgument>([&] { return Blocked(q, sizes, sizes, {{1, 1}}, two); },
                                      {"has 2 elements", "needs 4"}));
  EXPECT_TRUE(throws<InvalidArgument>([&] { return Blocked(q, sizes, sizes, Matrix<double>(q, 3, 4)); },
                                      {"4 columns", "needs 3"}));
  Blocked vast(q, BlockSizes({BlockSizes::most_total}), BlockSizes({BlockSizes::most_total}));
  EXPECT_TRUE(throws<OutOfMemory>([&] { add_to_diagonal(q, 1, vast); }, {"needs", "bytes"}));
  const DeviceCsr<double> csr(q, {3, 3, {0, 1, 1, 1}, {3}, {1}});
  EXPECT_TRUE(
      throws<InvalidArgument>([&] { return Blocked(q, sizes, sizes, csr.view()); }, {"indices[0] is 3"}));
  EXPECT_TRUE(throws<InvalidArgument>([&] { trace(q, Blocked(q, sizes, BlockSizes({2, 1}))); },
                                      {"trace", "block 0"}));
}

}  // namespace
}  // namespace smalti::testing
