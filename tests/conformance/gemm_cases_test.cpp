// Batched GEMM on cases with known results, and its refusals.
#include "support/errors.hpp"
#include "support/placed.hpp"

namespace smalti::testing {
namespace {

using Values = std::vector<double>;

template <class T>
BatchView<T> one(MatrixView<T> a) {
  return batch(a, 1, 0);
}

class Gemm : public ::testing::Test {
 protected:
  Queue q = make_queue();
};

TEST_F(Gemm, MonteCarloShapesWithOutputsOutOfOrder) {
  Random random(1);
  for (const auto& [m, n] : {std::pair<Index, Index>(29, 31), {31, 29}}) {
    for (int form = 0; form < 4; ++form) {
      constexpr Index k = 23;
      Placed<double> a(q, packed_layout(2, m, k, form % 2 == 1), random);
      Placed<double> b(q, packed_layout(2, k, n, form / 2 == 1), random);
      Placed<double> c(q, packed_layout(2, m, n), random);
      const Vector<double*> outputs(q, {c.batch_view()[1].data(), c.batch_view()[0].data()});
      gemm_batched(q, 1, a.batch_view(), b.batch_view(), 0, batch(outputs.const_device().data(), 2, m, n, m));
      const auto expected = [&](Index item, Index i, Index j) {
        ExactSum<double> sum;
        for (Index l = 0; l < k; ++l) sum.add(a.wide(1 - item, i, l) * b.wide(1 - item, l, j));
        return sum;
      };
      EXPECT_TRUE(c.holds(expected, tolerance<double>(k)));
    }
  }
}

TEST_F(Gemm, OffsetsPassTwoToThe31) {
  constexpr Index stride = Index{1} << 30;
  if (q.device().memory < (std::size_t{10} << 30U)) GTEST_SKIP() << "it needs 8 GiB";
  Vector<float> pool(q, 2 * stride + 2);
  float* c = pool.device().data();
  const Vector<float> factors(q, {2, 3});
  const float* f = factors.const_device().data();
  for (const Queue& variant : queue_variants()) {
    const std::array<float, 2> before{-1, -1};
    for (Index i = 0; i < 3; ++i) variant.copy(before.data(), 2, c + i * stride);
    gemm_batched(variant, 1, batch(col_major(f, 1, 1), 3, 0), batch(col_major(f + 1, 1, 1), 3, 0), 0,
                 batch(col_major(c, 1, 1), 3, stride));
    for (Index i = 0; i < 3; ++i) {
      std::array<float, 2> after{};
      variant.copy(c + i * stride, 2, after.data());
      variant.wait();
      EXPECT_EQ(after, (std::array<float, 2>{6, -1}));
    }
  }
}

TEST_F(Gemm, MoreItemsThanAGridIsHigh) {
  constexpr Index count = 300'001;
  Values values(count);
  std::iota(values.begin(), values.end(), 0);
  const Vector<double> a(q, values);
  Vector<double> c(q, count);
  const auto items = packed_batch(a.const_device().data(), count, 1, 1);
  gemm_batched(q, 1, items, items, 0, packed_batch(c.device().data(), count, 1, 1));
  for (double& value : values) value *= value;
  EXPECT_EQ(c.to_vector(q), values);
}

TEST_F(Gemm, BetaZeroDoesNotReadTheOutput) {
  const Vector<double> ones(q, Values(9, 1));
  Vector<double> c(q, Values(9, nan));
  EXPECT_NE(c.to_vector(q), Values(9, 3));
  EXPECT_GT(ExactSum<double>({3, 3}).error_of(nan), 1) << "the comparison must itself fail on NaN";
  const auto a = packed_batch(ones.const_device().data(), 1, 3, 3);
  gemm_batched(q, 1, a, a, 0, packed_batch(c.device().data(), 1, 3, 3));
  EXPECT_EQ(c.to_vector(q), Values(9, 3));
}

TEST_F(Gemm, NothingToAddScalesTheOutputAndTakesNullPointers) {
  const auto null = [](Index rows, Index cols) { return packed_batch<const double>(nullptr, 1, rows, cols); };
  for (const auto& [alpha, k] : {std::pair<double, Index>(1, 0), {nan, 0}, {0, 5}}) {
    for (const auto& [before, beta, after] : {std::array<double, 3>{5, 2, 10}, {nan, 0, 0}}) {
      Vector<double> c(q, Values(4, before));
      gemm_batched(q, alpha, null(2, k), null(k, 2), beta, packed_batch(c.device().data(), 1, 2, 2));
      EXPECT_EQ(c.to_vector(q), Values(4, after));
    }
  }
  const auto none = packed_batch<double>(nullptr, 0, 3, 3);
  EXPECT_NO_THROW(gemm_batched(q, 1, none, none, 0, none));
  EXPECT_NO_THROW(gemm_batched(q, 1, null(0, 3), null(3, 3), 0, packed_batch<double>(nullptr, 1, 0, 3)));
}

TEST_F(Gemm, PaddingNeitherLeaksNorIsWritten) {
  const auto padded = [](Index rows, Index cols, Index ld, double inside, double outside) {
    Values values(rows * ld, outside);
    for (Index i = 0; i < rows; ++i) std::fill_n(values.begin() + i * ld, cols, inside);
    return values;
  };
  const Vector<double> a(q, padded(3, 2, 4, 1, nan));
  const Vector<double> b(q, padded(2, 5, 6, 1, nan));
  Vector<double> c(q, Values(21, -1));
  gemm_batched(q, 1, one(row_major(a.const_device().data(), 3, 2, 4)),
               one(row_major(b.const_device().data(), 2, 5, 6)), 0,
               one(row_major(c.device().data(), 3, 5, 7)));
  EXPECT_EQ(c.to_vector(q), padded(3, 5, 7, 2, -1));
}

TEST_F(Gemm, NanAndInfinityReachOnlyWhatDependsOnThem) {
  constexpr Index n = 13;
  constexpr Index count = 600;
  const double infinity = std::numeric_limits<double>::infinity();
  Values a_values(count * n * n, 1);
  Values b_values(count * n * n, 1);
  a_values[n * n + 2] = nan;           // item 1, row 2: just past the end of item 0
  b_values[3 * n * n - 1] = infinity;  // item 2, last column
  const Vector<double> a(q, a_values);
  const Vector<double> b(q, b_values);
  for (const Queue& variant : queue_variants()) {
    Vector<double> c(q, count * n * n);
    gemm_batched(variant, 1, packed_batch(a.const_device().data(), count, n, n),
                 packed_batch(b.const_device().data(), count, n, n), 0,
                 packed_batch(c.device().data(), count, n, n));
    const Values found = c.to_vector(variant);
    for (Index e = 0; e < count * n * n; ++e) {
      const Index item = e / (n * n);
      if (item == 1 && e % n == 2) {
        ASSERT_TRUE(std::isnan(found[e])) << e;
      } else {
        ASSERT_EQ(found[e], item == 2 && e / n % n == n - 1 ? infinity : n) << e;
      }
    }
  }
}

TEST_F(Gemm, DisjointPartsOfOneArrayAreAccepted) {
  const Vector<double> twice(q, {2, 0, 0, 0, 2, 0, 0, 0, 2});
  Vector<double> array(q, {1, 0, 2, 0, 3, 0});
  const auto both = row_major(array.device().data(), 3, 2);
  gemm_batched(q, 1, one(col_major(twice.const_device().data(), 3, 3)), one(both.block(0, 0, 3, 1)), 0,
               one(both.block(0, 1, 3, 1)));
  EXPECT_EQ(array.to_vector(q), (Values{1, 2, 2, 4, 3, 6}));
}

TEST_F(Gemm, ComplexNumbersNeedOnlyTheAlignmentOfTheirParts) {
  using Z = std::complex<double>;
  constexpr Index n = 20;
  constexpr Index count = 600;
  constexpr Index size = count * n * n;
  for (const Queue& variant : queue_variants()) {
    Vector<double> pool(q, Values(4 * size + 1, 1));
    Z* z = reinterpret_cast<Z*>(pool.device().data() + 1);
    const auto a = packed_batch(z, count, n, n);
    gemm_batched(variant, 1, a, adjoint(a), 0, packed_batch(z + size, count, n, n));
    Values expected(4 * size + 1, 1);
    for (Index e = 0; e < 2 * size; ++e) expected[1 + 2 * size + e] = e % 2 == 0 ? 2 * n : 0;
    EXPECT_TRUE(pool.to_vector(variant) == expected);
  }
}

TEST_F(Gemm, RefusesBadArgumentsAndLeavesTheOutput) {
  Vector<double> pool(q, Values(100, 7));
  double* p = pool.device().data();
  const auto a = packed_batch(p, 2, 3, 2);
  const auto b = packed_batch(p + 20, 2, 2, 4);
  const auto c = packed_batch(p + 50, 2, 3, 4);
  const auto refuses = [&](BatchView<double> x, BatchView<double> y, BatchView<double> z,
                           std::initializer_list<std::string> parts) {
    return throws<InvalidArgument>([&] { gemm_batched(q, 1, x, y, 0, z); }, parts);
  };
  EXPECT_TRUE(refuses(a, transposed(b), c, {"gemm_batched", "b has 4 rows", "needs 2"}));
  EXPECT_TRUE(refuses(a, b, transposed(c), {"c has 4 rows", "needs 3"}));
  EXPECT_TRUE(refuses(a, b, packed_batch(p + 50, 3, 3, 4), {"c has 3 items", "needs 2"}));
  EXPECT_TRUE(refuses(packed_batch(p, 2, -3, 2), b, c, {"a is -3 x 2", "0 or more"}));
  EXPECT_TRUE(refuses(packed_batch<double>(nullptr, 2, 3, 2), b, c, {"a is a null pointer"}));
  EXPECT_TRUE(refuses(a, b, packed_batch(p + 35, 2, 3, 4), {"c shares memory with b"}));
  EXPECT_TRUE(refuses(a, b, batch(c.layout(), 2, 0), {"c overlaps itself"}));
  EXPECT_TRUE(refuses(a, b, batch(col_major(p + 50, 3, 4, 2), 2, 20), {"c overlaps itself"}));
  EXPECT_TRUE(refuses(batch(a.layout(), 2, Index{1} << 62), b, c, {"a spans"}));
  EXPECT_TRUE(refuses(packed_batch(reinterpret_cast<double*>(reinterpret_cast<char*>(p) + 4), 2, 3, 2), b, c,
                      {"multiple of 8"}));
  EXPECT_TRUE(throws<InvalidArgument>([&] { gemm_batched(q, per_item(VectorView(p, 3)), a, b, 0, c); },
                                      {"alpha has 3 values"}));
  EXPECT_EQ(pool.to_vector(q), Values(100, 7));
  gemm_batched(q, 1, a, b, 0, c);
  EXPECT_EQ(pool.to_vector(q)[50], 98);
}

}  // namespace
}  // namespace smalti::testing
