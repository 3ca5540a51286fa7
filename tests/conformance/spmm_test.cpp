// Sparse products against plain loops in extended precision, and on cases with known results.
#include "support/csr_forms.hpp"
#include "support/errors.hpp"
#include "support/placed.hpp"

namespace smalti::testing {
namespace {

template <class T>
class SpmmRandom : public ::testing::Test {
 protected:
  void check(const HostCsr<T>& stored, Index cols, int form, bool row_major = true) {
    const bool transpose = pick(random, 0, 2) == 0;
    const bool conjugate_a = pick(random, 0, 2) == 0;
    const bool planned = pick(random, 0, 2) == 0;
    const HostCsr<T> a =
        transpose ? transpose_of(stored, conjugate_a) : transpose_of(transpose_of(stored, conjugate_a));
    SCOPED_TRACE(::testing::Message()
                 << "transposed " << transpose << ", conjugated " << conjugate_a << ", planned " << planned);
    const bool packed = form % 3 == 0;
    const auto layout = [&](Index rows) {
      return packed ? packed_layout(1, rows, cols, row_major) : random_layout(random, 1, rows, cols, false);
    };
    const Layout x_layout = layout(a.cols);
    const Layout y_layout = layout(a.rows);
    SCOPED_TRACE(::testing::Message() << "x " << x_layout << "; y " << y_layout << "; form " << form);
    Placed<T> x(queues[0], x_layout, random);
    Placed<T> y(queues[0], y_layout, random);
    const T alpha = random_factor<T>(random, static_cast<int>(pick(random, 0, 1)));
    const T beta = random_factor<T>(random, 3);
    const bool conjugate = pick(random, 0, 2) == 0;
    if (alpha == T{}) x.poison();
    if (beta == T{}) y.poison();
    const Vector<T> factors(queues[0], {alpha, beta});
    const auto factor = [&](int i, T value) {
      return form % 5 == 0 ? Coefficient<T>(on_device(factors.const_device().data() + i)) : value;
    };

    Index longest = 0;
    for (Index i = 0; i < a.rows; ++i) longest = std::max(longest, a.offsets[i + 1] - a.offsets[i]);
    const auto expected = [&](Index /*item*/, Index i, Index j) {
      ExactSum<T> sum;
      if (beta != T{}) sum.add(widen(beta) * y.wide(0, i, j));
      for (Index p = a.offsets[i]; p < a.offsets[i + 1] && alpha != T{}; ++p) {
        sum.add(widen(alpha) * widen(a.values[p]) * conjugate_if(conjugate, x.wide(0, a.columns[p], j)));
      }
      return sum;
    };
    const auto multiply = [&](const auto& matrix) {
      for (const Queue& q : queues) {
        y.upload();
        with_conjugation(conjugate, x.matrix(), [&](const auto& right) {
          spmm(q, factor(0, alpha), matrix, right, factor(1, beta), y.matrix());
        });
        q.wait();
        ASSERT_TRUE(y.holds(expected, tolerance<T>(std::min<Index>(longest, 200))));
      }
    };
    with_index_form(queues[0], stored, form, [&](CsrView<T> matrix) {
      if (transpose) matrix = transposed(matrix);
      if (conjugate_a) matrix = conjugated(matrix);
      planned ? multiply(SpmmPlan<T>(queues[0], matrix)) : multiply(matrix);
    });
  }

  std::vector<Queue> queues = on_cpu() ? queue_variants() : std::vector{make_queue(), make_queue()};
  Random random{sizeof(T) + is_complex<T>};
};
TYPED_TEST_SUITE(SpmmRandom, AllTypes);

TYPED_TEST(SpmmRandom, EveryWidthAndIndexForm) {
  for (int turn = 0; turn < (on_cpu() ? 280 : 70); ++turn) {
    const std::array sizes{pick(this->random, 0, 150), pick(this->random, 0, 150), pick(this->random, 0, 40)};
    const auto a = random_csr<TypeParam>(this->random, sizes[0], sizes[1], sizes[2]);
    ASSERT_NO_FATAL_FAILURE(this->check(a, turn % 70, turn));
  }
}

TYPED_TEST(SpmmRandom, SkewedRows) {
  using T = TypeParam;
  HostCsr<T> a = random_csr<T>(this->random, 3000, 2000, 5);
  for (const auto& [row, length] : {std::pair<Index, Index>(0, 20'000),
                                    {1, 300},
                                    {2, 70},
                                    {3, 129},
                                    {900, 30},
                                    {901, 257},
                                    {2999, 1500}}) {
    std::vector<std::int32_t> columns(length);
    for (std::int32_t& column : columns)
      column = static_cast<std::int32_t>(pick(this->random, 0, a.cols - 1));
    append_to_row(a, row, columns, random_values<T>(this->random, length));
  }
  int form = 0;
  for (const Index cols : {1, 1, 1, 4, 3, 5, 16, 16, 33, 132}) {
    ASSERT_NO_FATAL_FAILURE(this->check(a, cols, form));
    ASSERT_NO_FATAL_FAILURE(this->check(transpose_of(a), cols, form++));
  }
}

TYPED_TEST(SpmmRandom, OneColumnAndRowsOfAPowerLaw) {
  for (int form = 0;
       const auto& [rows, mean] : {std::pair<Index, double>(40'000, 3), {30'000, 12}, {6000, 60}}) {
    HostCsr<TypeParam> a{rows, 900, {0}, {}, {}};
    for (Index i = 0; i < rows; ++i) {
      const double tail = std::pow(static_cast<double>(pick(this->random, 1, 10'000)) / 1e4, -2.0 / 3);
      for (auto left = static_cast<Index>(tail * mean / 3) - 1; left > 0; --left)
        append(a, pick(this->random, 0, a.cols - 1), random_value<TypeParam>(this->random));
      a.offsets.push_back(a.entries());
    }
    for (int turn = 0; turn < 3; ++turn) ASSERT_NO_FATAL_FAILURE(this->check(a, 1, form++));
  }
}

TYPED_TEST(SpmmRandom, EnoughRowsForWarpsToTakeTurns) {
  int form = 0;
  for (const auto& [longest, cols] : {std::pair<Index, Index>(9, 1), {50, 1}, {9, 8}, {3, 24}})
    ASSERT_NO_FATAL_FAILURE(this->check(
        random_csr<TypeParam>(this->random, on_gpu() ? 150'000 : 20'000, 3000, longest), cols, 3 * form++));
}

TYPED_TEST(SpmmRandom, EnoughWorkForThreadsToTakeMoreColumns) {
  const Index rows = on_gpu() ? 18'000 : 1000;
  for (int turn = 0; turn < 2; ++turn) {
    const auto a = random_csr<TypeParam>(this->random, rows, rows, turn == 0 ? 3 : 10);
    ASSERT_NO_FATAL_FAILURE(this->check(a, turn == 0 ? 288 / sizeof(TypeParam) : 11, 3, turn == 0));
  }
}

TYPED_TEST(SpmmRandom, FewRowsThatAreAllLong) {
  const auto a = random_csr<TypeParam>(this->random, 300, 300, 500);
  for (int form = 0; const Index cols : {1, 2, 8, 57})
    ASSERT_NO_FATAL_FAILURE(this->check(a, cols, 3 * form++));
}

TYPED_TEST(SpmmRandom, ManyColumnMajorColumns) {
  const auto a = random_csr<TypeParam>(this->random, 2000, 1500, 50);
  for (const int form : {0, 3, 15}) {
    for (const Index cols : {5 + form, 61 + form % 4})
      ASSERT_NO_FATAL_FAILURE(this->check(a, cols, form, false));
  }
}

using Values = std::vector<double>;

class Spmm : public ::testing::Test {
 protected:
  DeviceCsr<double> diagonal(const Values& values) {
    HostCsr<double> a{std::ssize(values), std::ssize(values), {0}, {}, values};
    for (int i = 0; i < a.rows; ++i) {
      a.columns.push_back(i);
      a.offsets.push_back(i + 1);
    }
    return {q, a};
  }
  Queue q = make_queue();
};

TEST_F(Spmm, MoreColumnsThanAGridIsHigh) {
  constexpr Index cols = 65536 * 4 + 3;
  Matrix<double> x(q, 2, cols);
  Matrix<double> y(q, 2, cols);
  std::iota(x.host().data(), x.host().data() + x.size(), 0);
  x.to_device(q);
  spmm(q, 1, diagonal({2, 2}).view(), x, 0, y);
  Values expected = x.to_vector(q);
  for (double& value : expected) value *= 2;
  EXPECT_TRUE(y.to_vector(q) == expected);
}

TEST_F(Spmm, BetaZeroDoesNotReadTheOutput) {
  const DeviceCsr<double> a(q, {3, 3, {0, 3, 6, 9}, {0, 1, 2, 0, 1, 2, 0, 1, 2}, Values(9, 1)});
  const Vector<double> x(q, Values(9, 1));
  Vector<double> y(q, Values(9, nan));
  spmm(q, 1, a.view(), row_major(x.const_device().data(), 3, 3), 0, row_major(y.device().data(), 3, 3));
  EXPECT_EQ(y.to_vector(q), Values(9, 3));
}

TEST_F(Spmm, StridedVectors) {
  const Vector<double> x(q, {1, 9, 1});
  Vector<double> y(q, {0, -1, 0});
  spmv(q, 1, diagonal({2, 3}).view(), VectorView(x.const_device().data(), 2, 2), 0,
       VectorView(y.device().data(), 2, 2));
  EXPECT_EQ(y.to_vector(q), (Values{2, -1, 3}));
}

TEST_F(Spmm, NegativeStride) {
  const DeviceCsr<double> a(q, {2, 2, {0, 2, 4}, {0, 1, 0, 1}, {1, 2, 3, 4}});
  const Vector<double> x(q, {1, 10});
  Vector<double> y(q, 2);
  spmv(q, 1, a.view(), reversed(x.const_device()), 0, y);
  EXPECT_EQ(y.to_vector(q), (Values{12, 34}));
}

TEST_F(Spmm, OneColumnOfAnArrayIntoTheOther) {
  Vector<double> array(q, {1, 0, 2, 0, 3, 0});
  const auto both = row_major(array.device().data(), 3, 2);
  spmv(q, 1, diagonal({2, 2, 2}).view(), both.col(0), 0, both.col(1));
  EXPECT_EQ(array.to_vector(q), (Values{1, 2, 2, 4, 3, 6}));
}

TEST_F(Spmm, DuplicatesAdd) {
  const DeviceCsr<double> a(q, {1, 2, {0, 3}, {1, 0, 1}, {2, 1, 3}});
  Vector<double> y(q, 1);
  spmv(q, 1, a.view(), Vector<double>(q, {1, 10}), 0, y);
  EXPECT_EQ(y.to_vector(q), Values{51});
}

TEST_F(Spmm, APlanOwnsItsValuesAndTakesNewOnes) {
  DeviceCsr<double> a(q, {1, 2, {0, 3}, {1, 0, 1}, {2, 1, 3}});
  SpmmPlan<double> plan(q, transposed(a.view()));
  scale(q, 10, a.values());
  const Vector<double> x(q, Values{2});
  Vector<double> y(q, 2);
  spmv(q, 1, plan, x, 0, y);
  EXPECT_EQ(y.to_vector(q), (Values{2, 10}));
  plan.set_values(q, a.values());
  spmv(q, 1, plan, x, 0, y);
  EXPECT_EQ(y.to_vector(q), (Values{20, 100}));

  EXPECT_TRUE(throws<InvalidArgument>([&] { plan.set_values(q, y); }, {"values has 2 elements", "needs 3"}));
  EXPECT_TRUE(
      throws<InvalidArgument>([&] { spmv(q, 1, plan, y, 0, a.values()); }, {"x has 2 rows", "needs 1"}));
  const DeviceCsr<double> bad(q, {1, 2, {0, 1}, {2}, {1}});
  EXPECT_TRUE(
      throws<InvalidArgument>([&] { SpmmPlan<double>(q, bad.view()); }, {"SpmmPlan", "indices[0] is 2"}));
  const SpmmPlan<double> heir = std::move(plan);
  // NOLINTNEXTLINE(bugprone-use-after-move)
  EXPECT_TRUE(throws<InvalidArgument>([&] { spmv(q, 1, plan, x, 0, y); }, {"moved from"}));
}

TEST_F(Spmm, ARecordedTransposeReadsTheArraysAfresh) {
  DeviceCsr<double> a(q, {2, 2, {0, 2, 3}, {0, 1, 0}, {1, 2, 3}});
  const Vector<double> x(q, {1, 10});
  Vector<double> y(q, 2);
  const Recording product = record(q, [&] { spmv(q, 1, transposed(a.view()), x, 0, y); });
  const DeviceCsr<double> larger = diagonal(Values(50'000, 1));
  Vector<double> z(q, 50'000);
  spmv(q, 1, transposed(larger.view()), larger.values(), 0, z);
  scale(q, 2, a.values());
  product.replay();
  EXPECT_EQ(y.to_vector(q), (Values{62, 4}));
}

TEST_F(Spmm, RowsOfXFurtherApartThanTwoToThe31Bytes) {
  constexpr Index stride = (Index{1} << 28) + 1;
  const detail::Memory memory = q.backend()->allocate((stride + 1) * sizeof(double));
  const VectorView x(static_cast<double*>(memory.get()), 2, stride);
  copy(q, Vector<double>(q, {5, 7}), x);
  Vector<double> y(q, 2);
  spmv(q, 1, diagonal({2, 3}).view(), x, 0, y);
  EXPECT_EQ(y.to_vector(q), (Values{10, 21}));
}

TEST_F(Spmm, NanReachesOnlyTheRowsThatReadIt) {
  Vector<double> y(q, 3);
  spmv(q, 1, diagonal({0, 2, 2}).view(), Vector<double>(q, {nan, 1, 2}), 0, y);
  const Values found = y.to_vector(q);
  EXPECT_TRUE(std::isnan(found[0]));
  EXPECT_EQ(Values(found.begin() + 1, found.end()), (Values{2, 4}));
}

TEST_F(Spmm, RefusesBadArgumentsAndLeavesTheOutput) {
  DeviceCsr<double> a = diagonal({2, 3});
  Vector<double> y(q, {7, 7});
  EXPECT_TRUE(throws<InvalidArgument>([&] { spmv(q, 1, a.view(), Vector<double>(q, 3), 0, y); },
                                      {"spmv", "x has 3 rows", "needs 2"}));
  EXPECT_TRUE(throws<InvalidArgument>([&] { spmv(q, 1, a.view(), y, 0, y); }, {"y shares memory with x"}));
  EXPECT_TRUE(throws<InvalidArgument>([&] { spmv(q, 1, a.view(), y, 0, a.values()); },
                                      {"y shares memory with a's values"}));
  const auto no_arrays = csr<double, int, int>(2, 2, 1, nullptr, nullptr, nullptr);
  EXPECT_TRUE(throws<InvalidArgument>([&] { spmv(q, 1, no_arrays, a.values(), 0, y); },
                                      {"a's offsets is a null pointer"}));
  EXPECT_EQ(y.const_host()[0], 7) << "a refused call must not make the host side stale";
  EXPECT_EQ(y.to_vector(q), (Values{7, 7}));
}

}  // namespace
}  // namespace smalti::testing
