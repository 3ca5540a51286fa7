// Copies, axpy, scale, dot and norm over random layouts, and at the edges of the number types.
#include "support/errors.hpp"
#include "support/placed.hpp"

namespace smalti::testing {
namespace {

template <class T>
class Elementwise : public ::testing::Test {
 protected:
  /// Two layouts of one random shape.
  std::array<Layout, 2> layouts(int turn, bool batched) {
    const Index count = batched ? pick(random, 0, 6) : 1;
    const Index rows = pick(random, turn % 7 == 0 ? 0 : 1, turn % 4 == 0 ? 3000 : 80);
    const Index cols = turn % 4 == 0 ? pick(random, 1, 2) : pick(random, 1, 80);
    return {random_layout(random, count, rows, cols, batched),
            random_layout(random, count, rows, cols, batched)};
  }

  template <class To>
  void check_copies() {
    for (int turn = 0; turn < 25; ++turn) {
      const auto [from_layout, to_layout] =
          turn < 24 ? layouts(turn, true)
                    : std::array{packed_layout(2, 40, 35, true), packed_layout(2, 40, 35)};
      SCOPED_TRACE(::testing::Message() << from_layout << " to " << to_layout);
      const Placed<T> from(q, from_layout, random);
      Placed<To> to(q, to_layout, random);
      std::vector<Index> flags(to_layout.count, 1);
      if (turn % 3 == 0) std::ranges::generate(flags, [&] { return pick(random, 0, 1) << 40; });
      const Vector<Index> mask(q, flags);
      with_conjugation(turn % 5 == 0, from.batch_view(), [&](const auto& source) {
        copy_batched(q, source, to.batch_view(), turn % 3 == 0 ? only_where(mask) : Options());
      });
      const auto expected = [&](Index item, Index i, Index j) {
        ExactSum<To> sum;
        sum.add(flags[item] == 0 ? to.wide(item, i, j)
                                 : Wide<To>(conjugate_if(turn % 5 == 0, from.wide(item, i, j))));
        return sum;
      };
      ASSERT_TRUE(to.holds(expected, epsilon<To> <= epsilon<T> ? 0 : epsilon<To> / 2));
    }
  }

  Queue q = on_cpu() ? Queue::cpu(3) : make_queue();
  Random random{sizeof(T) + is_complex<T>};
};
TYPED_TEST_SUITE(Elementwise, AllTypes);

TYPED_TEST(Elementwise, CopiesToEveryPrecision) {
  if constexpr (!is_complex<TypeParam>) {
    this->template check_copies<half>();
    this->template check_copies<float>();
    this->template check_copies<double>();
  }
  this->template check_copies<std::complex<float>>();
  this->template check_copies<std::complex<double>>();
}

TYPED_TEST(Elementwise, TransposesPackedItems) {
  using T = TypeParam;
  for (const auto& [count, rows, cols] : {std::array<Index, 3>{1, 16, 16}, {3, 33, 95}, {2, 130, 64}}) {
    const Placed<T> from(this->q, packed_layout(count, rows, cols, true), this->random);
    Placed<T> to(this->q, packed_layout(count, rows, cols), this->random);
    const bool conjugate = count == 3;
    with_conjugation(conjugate, from.batch_view(),
                     [&](const auto& source) { copy_batched(this->q, source, to.batch_view()); });
    const auto expected = [&](Index item, Index i, Index j) {
      return ExactSum<T>{conjugate_if(conjugate, from.wide(item, i, j)), 0};
    };
    ASSERT_TRUE(to.holds(expected, 0));
  }
}

TYPED_TEST(Elementwise, AxpyAndScale) {
  using T = TypeParam;
  for (int turn = 0; turn < 40; ++turn) {
    const auto [x_layout, y_layout] = this->layouts(turn, true);
    SCOPED_TRACE(::testing::Message() << x_layout << " and " << y_layout);
    Placed<T> x(this->q, x_layout, this->random);
    Placed<T> y(this->q, y_layout, this->random);
    std::vector<T> alphas(y_layout.count + 1, random_factor<T>(this->random, 1));
    if (turn % 2 == 0) std::ranges::generate(alphas, [&] { return random_factor<T>(this->random, 2); });
    const Vector<T> in_memory(this->q, alphas);
    const auto alpha =
        turn % 2 == 0 ? Coefficient<T>(per_item(in_memory.const_device(0, y_layout.count))) : alphas[0];

    axpy(this->q, alpha, x.batch_view(), y.batch_view());
    scale(this->q, alpha, x.batch_view());
    const auto scaled = [&](Index item, Index i, Index j) {
      ExactSum<T> sum;
      sum.add(widen(alphas[item]) * x.wide(item, i, j));
      return sum;
    };
    ASSERT_TRUE(x.holds(scaled, tolerance<T>(1)));
    ASSERT_TRUE(y.holds(
        [&](Index item, Index i, Index j) {
          ExactSum<T> sum = scaled(item, i, j);
          sum.add(y.wide(item, i, j));
          return sum;
        },
        tolerance<T>(1)));
  }
}

TYPED_TEST(Elementwise, AxpyOnContiguousElements) {
  using T = TypeParam;
  const Vector<T> factors(this->q, {T{}, make<T>(2, 1)});
  for (const Index count : {1, 255, 1024, 1025, 5000}) {
    Placed<T> x(this->q, packed_layout(1, count, 2), this->random);
    Placed<T> y(this->q, packed_layout(1, count, 2), this->random);
    const bool conjugate = count % 2 == 1;
    const auto add = [&](int factor) {
      with_conjugation(conjugate, x.matrix().col(0), [&](const auto& xs) {
        axpy(this->q, on_device(factors.const_device().data() + factor), xs, y.matrix().col(0));
      });
    };
    const auto expected = [&](Index /*item*/, Index i, Index j) {
      ExactSum<T> sum;
      sum.add(y.wide(0, i, j));
      if (j == 0) sum.add(widen(make<T>(2, 1)) * conjugate_if(conjugate, x.wide(0, i, j)));
      return sum;
    };
    add(1);
    add(0);
    ASSERT_TRUE(y.holds(expected, tolerance<T>(2))) << count;
  }
}

TYPED_TEST(Elementwise, DotAndNormOnTheHostAndOnTheDevice) {
  using T = TypeParam;
  using Real = RealFor<VectorView<T>>;
  for (int turn = 0; turn < 30; ++turn) {
    const auto [x_layout, y_layout] =
        turn == 1 ? std::array{packed_layout(1, 50'001, 1), packed_layout(1, 50'001, 1)}
                  : this->layouts(turn, false);
    const Placed<T> x(this->q, x_layout, this->random);
    const Placed<T> y(this->q, y_layout, this->random);
    ExactSum<T> product;
    long double squares = 0;
    for (Index e = 0; e < x_layout.rows * x_layout.cols; ++e) {
      const Wide<T> left = x.wide(0, e % x_layout.rows, e / x_layout.rows);
      product.add(conjugate_if(true, left) * y.wide(0, e % x_layout.rows, e / x_layout.rows));
      squares += std::norm(left);
    }
    const T found = dot(this->q, conjugated(x.matrix()), y.matrix());
    const Real length = norm(this->q, x.matrix());
    EXPECT_LE(product.error_of(widen(found)), tolerance<T>(20)) << x_layout;
    EXPECT_LE(std::abs(widen(length) - std::sqrt(squares)), tolerance<T>(20) * std::sqrt(squares))
        << x_layout;

    Vector<T> stays(this->q, 1);
    Vector<Real> length_stays(this->q, 1);
    dot(this->q, conjugated(x.matrix()), y.matrix(), on_device(stays.device().data()));
    norm(this->q, x.matrix(), on_device(length_stays.device().data()));
    EXPECT_EQ(widen(stays.to_vector(this->q)[0]), widen(found));
    EXPECT_EQ(widen(length_stays.to_vector(this->q)[0]), widen(length));
  }
}

TYPED_TEST(Elementwise, LongPaddedColumnsInEveryConjugation) {
  using T = TypeParam;
  constexpr Index rows = 9001;
  const Layout whole = packed_layout(1, rows + 2, 5);
  const auto part = [](auto matrix) { return matrix.block(1, 0, rows, 5); };
  for (int turn = 0; turn < 4; ++turn) {
    const Placed<T> x(this->q, whole, this->random);
    Placed<T> y(this->q, whole, this->random);
    const auto left = [&](Index i, Index j) { return conjugate_if(turn % 2 == 1, x.wide(0, i, j)); };
    ExactSum<T> product;
    for (Index e = 0; e < rows * 5; ++e)
      product.add(left(1 + e % rows, e / rows) * conjugate_if(turn >= 2, y.wide(0, 1 + e % rows, e / rows)));
    with_conjugation(turn % 2 == 1, part(x.matrix()), [&](const auto& xs) {
      with_conjugation(turn >= 2, part(y.matrix()), [&](const auto& ys) {
        EXPECT_LE(product.error_of(widen(dot(this->q, xs, ys))), tolerance<T>(20)) << turn;
      });
      axpy(this->q, make<T>(2, 1), xs, part(y.matrix()));
    });
    scale(this->q, make<T>(0.5), part(y.matrix()));
    const auto expected = [&](Index /*item*/, Index i, Index j) {
      const bool inside = i >= 1 && i <= rows;
      ExactSum<T> sum;
      sum.add(y.wide(0, i, j) / (inside ? 2.0L : 1.0L));
      if (inside) sum.add(widen(make<T>(1, 0.5)) * left(i, j));
      return sum;
    };
    ASSERT_TRUE(y.holds(expected, 2 * tolerance<T>(2))) << turn;
  }
}

using Values = std::vector<double>;

TEST(ElementwiseCases, NormsNeitherOverflowNorVanish) {
  const Queue q = make_queue();
  for (const double unit : {0x1p1000, 0x1p479, 0x1p-502, 0x1p-1070})
    EXPECT_EQ(norm(q, Vector<double>(q, {3 * unit, 0, -4 * unit})), 5 * unit);
  EXPECT_EQ(norm(q, Vector<float>(q, {0x3p120F, 0x4p120F})), 0x5p120F);
  EXPECT_EQ(norm(q, Vector<double>(q, {HUGE_VAL, 1})), HUGE_VAL);
  for (const double other : {0x1p1000, 1.0, 0x1p-1000})
    EXPECT_TRUE(std::isnan(norm(q, Vector<double>(q, {other, nan}))));
  EXPECT_EQ(norm(q, VectorView<double>()), 0);
  for (const float unit : {0x1p-145F, 0x1p-70F, 0x1p-42F, 0x1p38F})
    EXPECT_EQ(norm(q, Vector<float>(q, {3 * unit, 4 * unit})), 5 * unit);
  for (const double unit : {0x1p448, 0x1p-452, 0x1p-1000, 0x1p1000}) {  // in parts that are scaled apart
    Values far_apart(30'000);
    far_apart.front() = 3 * unit;
    far_apart.back() = 4 * unit;
    EXPECT_DOUBLE_EQ(norm(q, Vector<double>(q, far_apart)), 5 * unit);
  }
}

TEST(ElementwiseCases, DoubleRoundsToHalfOnce) {
  const Queue q = make_queue();
  Vector<half> to(q, 4);
  copy(q, Vector<double>(q, {1 + 0x1p-11 + 0x1p-40, 1 + 0x3p-11 - 0x1p-40, 1e300, -1e-300}), to);
  const std::vector<half> found = to.to_vector(q);
  EXPECT_EQ((std::vector<unsigned>{found[0].bits(), found[1].bits(), found[2].bits(), found[3].bits()}),
            (std::vector<unsigned>{0x3c01, 0x3c01, 0x7c00, 0x8000}));
}

TEST(ElementwiseCases, AResultOnTheDeviceIsTheNextFactor) {
  const Queue q = make_queue();
  const Vector<double> x(q, {1, 2});
  Vector<double> y(q, {3, 4});
  Vector<double> alpha(q, 1);
  dot(q, x, y, on_device(alpha.device().data()));
  axpy(q, on_device(alpha.const_device().data()), x, y);
  EXPECT_EQ(y.to_vector(q), (Values{14, 26}));
  Vector<double> poisoned(q, {nan, nan});
  axpy(q, 0, poisoned, y);
  scale(q, 0, poisoned);
  EXPECT_EQ(y.to_vector(q), (Values{14, 26}));
  EXPECT_EQ(poisoned.to_vector(q), (Values{0, 0}));
}

TEST(ElementwiseCases, RefuseBadArguments) {
  const Queue q = make_queue();
  Matrix<double> a(q, 2, 2);
  Vector<double> x(q, 3);
  EXPECT_TRUE(
      throws<InvalidArgument>([&] { copy(q, transposed(a), a); }, {"copy: to shares memory with from"}));
  EXPECT_TRUE(
      throws<InvalidArgument>([&] { copy(q, Vector<std::complex<double>>(q, 3), x); }, {"from is complex"}));
  EXPECT_TRUE(throws<InvalidArgument>([&] { axpy(q, 1, Vector<double>(q, 2), x); },
                                      {"axpy: y has 3 rows", "needs 2"}));
  EXPECT_TRUE(throws<InvalidArgument>([&] { dot(q, x, Vector<double>(q, 2)); }, {"dot: y has 2 rows"}));
  EXPECT_TRUE(throws<InvalidArgument>([&] { norm(q, x, on_device(x.device().data() + 1)); },
                                      {"the result shares memory with x"}));
}

}  // namespace
}  // namespace smalti::testing
