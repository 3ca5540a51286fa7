// Batched LU, solves and inverses, beside LAPACK.
#include "support/errors.hpp"
#include "support/lapack.hpp"
#include "support/placed.hpp"

namespace smalti::testing {
namespace {

enum class Kind { random, ill_conditioned, needs_pivoting };

/// Column-major.
template <class T>
std::vector<T> make_matrix(Random& random, Index n, Kind kind) {
  std::vector<T> a = random_values<T>(random, n * n);
  if (kind == Kind::needs_pivoting) {
    for (Index i = 0; i < n && n > 1; ++i) a[i * (n + 1)] = i % 2 == 0 ? T{} : make<T>(1e-20);
  }
  if (kind != Kind::ill_conditioned) return a;
  // Singular values that fall evenly in their logarithms, between reflections.
  std::ranges::fill(a, T{});
  for (Index i = 0; i < n; ++i)
    a[i * (n + 1)] = make<T>(std::pow(1e3 * epsilon<T>, static_cast<double>(i) / static_cast<double>(n)));
  for (Index turn = 0; turn < 2 * std::min<Index>(n, 12); ++turn) {
    const std::vector<T> v = random_values<T>(random, n);
    const T length = std::inner_product(v.begin(), v.end(), v.begin(), T{}, std::plus(),
                                        [](T x, T y) { return conjugate_if(true, x) * y; });
    for (Index line = 0; line < n; ++line) {
      const VectorView<T> x =
          turn % 2 == 0 ? col_major(a.data(), n, n).col(line) : col_major(a.data(), n, n).row(line);
      T product{};
      for (Index i = 0; i < n; ++i) product += conjugate_if(true, v[i]) * x[i];
      for (Index i = 0; i < n; ++i) x[i] -= T(2) * product / length * v[i];
    }
  }
  return a;
}

template <class T>
long double frobenius(MatrixView<const T> a) {
  long double sum = 0;
  for (Index j = 0; j < a.cols(); ++j) {
    for (Index i = 0; i < a.rows(); ++i) sum += std::norm(widen(a(i, j)));
  }
  return std::sqrt(sum);
}

/// |a x - b| / (|a| |x|), estimated from at most 8 columns. It is infinite for a NaN.
template <class T, class Expected>
double residual(MatrixView<const T> a, MatrixView<const T> x, const Expected& b) {
  const Index step = 1 + x.cols() / 8;
  long double sum = 0;
  for (Index j = 0; j < x.cols(); j += step) {
    for (Index i = 0; i < a.rows(); ++i) {
      Wide<T> value = -widen(T(b(i, j)));
      for (Index l = 0; l < a.cols(); ++l) value += widen(a(i, l)) * widen(x(l, j));
      sum += std::norm(value) * static_cast<long double>(step);
    }
  }
  const auto result = static_cast<double>(std::sqrt(sum) / (frobenius(a) * frobenius(x)));
  return std::isnan(result) ? HUGE_VAL : result;
}

/// The items of a batch as they are on the device, packed. Each gap must be as it was.
template <class T>
std::vector<T> fetch(const Queue& q, Placed<T>& placed) {
  const BatchView<T> view = placed.batch_view();
  const Index m = view.layout().rows();
  const Index n = view.layout().cols();
  Vector<T> packed(q, view.count() * m * n);
  copy_batched(q, view, packed_batch(packed.device().data(), view.count(), m, n));
  const std::vector<T> values = packed.to_vector(q);
  EXPECT_TRUE(placed.holds(
      [&](Index item, Index i, Index j) { return ExactSum<T>{widen(values[(item * n + j) * m + i]), 1}; },
      0));
  return values;
}

template <class T>
class LuTyped : public ::testing::Test {
 protected:
  /// Calls `check(q, a, matrices)` for sizes on either side of each kernel's. The items are of each kind in
  /// turn.
  template <class Check>
  void for_each_size(const Check& check) {
    const Queue q = make_queue_with_jit("off");
    for (const Index n : {1, 2, 4, 5, 8, 11, 16, 17, 24, 32, 33, 48, 49, 64, 65, 97, 150, 290}) {
      SCOPED_TRACE(n);
      const Index count = n <= 32 ? 39 : 3;
      Placed<T> a(q, random_layout(random, count, n, n), random);
      std::vector<std::vector<T>> matrices;
      for (Index item = 0; item < count; ++item) {
        matrices.push_back(make_matrix<T>(random, n, static_cast<Kind>(item % 3)));
        for (Index e = 0; e < n * n; ++e) a(item, e % n, e / n) = matrices.back()[e];
      }
      a.upload();
      check(q, a, matrices, n);
    }
  }
  /// A residual below a floor counts as that. Gauss and Jordan's method, which takes sides up to 64, stays
  /// near one rounding error where LAPACK's x a - 1 falls far below it.
  static double limit(double lapack, bool gauss_jordan = false) {
    return 10 * std::max(lapack, epsilon<T> / (gauss_jordan ? 2 : 16));
  }

  Random random{81};
};
TYPED_TEST_SUITE(LuTyped, BlasTypes);

TYPED_TEST(LuTyped, InversesHaveTheResidualsOfLapack) {
  using T = TypeParam;
  this->for_each_size(
      [&](const Queue& q, Placed<T>& a, const std::vector<std::vector<T>>& matrices, Index n) {
        const Index count = std::ssize(matrices);
        Placed<T> x(q, random_layout(this->random, count, n, n), this->random);
        Vector<int> status(q, std::vector(count, 7));
        inverse_batched(q, a.batch_view(), x.batch_view(), status);
        const std::vector<T> found = fetch(q, x);
        ASSERT_EQ(status.to_vector(q), std::vector(count, 0));
        for (Index item = 0; item < count; ++item) {
          std::vector<T> theirs = matrices[item];
          Lapack<T> lapack(n);
          lapack.factor(theirs.data());
          lapack.invert(theirs.data());
          const auto identity = [](Index i, Index j) { return i == j ? 1.0F : 0.0F; };
          const auto given = col_major(matrices[item].data(), n, n);
          const auto left = [&](const T* y) { return residual<T>(col_major(y, n, n), given, identity); };
          const auto right = [&](const T* y) { return residual<T>(given, col_major(y, n, n), identity); };
          EXPECT_LE(left(&found[item * n * n]), this->limit(left(theirs.data()), n <= 64)) << "item " << item;
          EXPECT_LE(right(&found[item * n * n]), this->limit(right(theirs.data()))) << "item " << item;
        }
        inverse_batched(q, a.batch_view(), transposed(a.batch_view()), status);
        const std::vector<T> turned = fetch(q, a);
        for (Index e = 0; e < count * n * n; ++e)
          ASSERT_EQ(turned[e], found[e / (n * n) * n * n + e % n * n + e / n % n]);
      });
}

TYPED_TEST(LuTyped, FactorsSolveAsWellAsLapacksAndGiveItsDeterminants) {
  using T = TypeParam;
  this->for_each_size(
      [&](const Queue& q, Placed<T>& a, const std::vector<std::vector<T>>& matrices, Index n) {
        const Index count = std::ssize(matrices);
        Vector<int> pivots(q, count * n);
        Vector<int> status(q, std::vector(count, 7));
        Vector<double> logs(q, count);
        Vector<T> signs(q, count);
        lu_batched(q, a.batch_view(), pivots, status, LuOptions().log_determinants(logs, signs));
        fetch(q, a);
        ASSERT_EQ(status.to_vector(q), std::vector(count, 0));
        const Index width = pick(this->random, 1, 9);
        for (const char* operation : {"N", "C"}) {
          Placed<T> b(q, random_layout(this->random, count, n, width), this->random);
          *operation == 'N' ? solve_batched(q, a.batch_view(), pivots, b.batch_view())
                            : solve_transposed_batched(q, conjugated(a.batch_view()), pivots, b.batch_view());
          const std::vector<T> found = fetch(q, b);
          for (Index item = 0; item < count; ++item) {
            std::vector<T> lu = matrices[item];
            std::vector<T> theirs(n * width);
            for (Index e = 0; e < n * width; ++e) theirs[e] = b(item, e % n, e / n);
            Lapack<T> lapack(n);
            lapack.factor(lu.data());
            lapack.solve(operation, lu.data(), theirs.data(), static_cast<int>(width));
            std::vector<T> read = matrices[item];
            for (Index e = 0; e < n * n && *operation == 'C'; ++e)
              read[e] = conjugate_if(true, matrices[item][e % n * n + e / n]);
            const auto of = [&](const T* x) {
              return residual<T>(col_major(read.data(), n, n), col_major(x, n, width),
                                 [&](Index i, Index j) { return b(item, i, j); });
            };
            EXPECT_LE(of(&found[item * n * width]), this->limit(of(theirs.data())))
                << operation << ", item " << item;
            if (item != 0) continue;

            double log = 0;
            T sign(1);
            const std::vector<int> swaps = pivots.to_vector(q);
            for (Index k = 0; k < n; ++k) {
              log += std::log(std::abs(lu[k * (n + 1)]));
              sign *= lu[k * (n + 1)] / std::abs(lu[k * (n + 1)]) * T(lapack.pivots()[k] == k + 1 ? 1 : -1);
              ASSERT_TRUE(epsilon<T> > 1e-10 || swaps[k] + 1 == lapack.pivots()[k]);
            }
            EXPECT_NEAR(logs.to_vector(q)[0], log, 100 * tolerance<T>(n));
            EXPECT_LE(std::abs(signs.to_vector(q)[0] - sign), 100 * tolerance<T>(n));
          }
        }
      });
}

TEST(Lu, ABadItemMarksItselfAndHarmsNoOther) {
  const Queue q = make_queue_with_jit("off");
  for (const Index n : {3, 20, 40, 130, on_gpu() ? 1600 : 70}) {
    const Index count = n > 1000 ? 3 : 5;  // so few take another path
    Random random(82);
    std::vector<double> a;
    const std::vector<double> good = make_matrix<double>(random, n, Kind::random);
    for (Index item = 0; item < count; ++item) a.insert(a.end(), good.begin(), good.end());
    std::fill_n(a.begin() + n, n, 0.0);
    for (Index item = 1; item < count - 1; item += 2) a[(item * n + n - 1) * n] = item == 1 ? nan : HUGE_VAL;
    std::vector expected{2, not_finite, 0, not_finite, 0};
    expected.resize(count);
    for (const bool inverts : {false, true}) {
      const auto run = [&](const std::vector<double>& values, Vector<int>& status, const LuOptions& options) {
        Vector<double> x(q, values);
        Vector<int> pivots(q, status.size() * n);
        const auto items = packed_batch(x.device().data(), status.size(), n, n);
        inverts ? inverse_batched(q, items, items, status, options)
                : lu_batched(q, items, pivots, status, options);
        return x.to_vector(q);
      };
      Vector<double> logs(q, count);
      Vector<float> signs(q, count);
      Vector<int> status(q, count);
      const std::vector<double> found = run(a, status, LuOptions().log_determinants(logs, signs));
      EXPECT_EQ(status.to_vector(q), expected) << n;
      EXPECT_EQ(logs.to_vector(q)[0], -HUGE_VAL);
      EXPECT_EQ(signs.to_vector(q)[0], 0);
      EXPECT_TRUE(std::isnan(logs.to_vector(q)[1]));
      EXPECT_TRUE(!inverts || std::all_of(found.begin(), found.begin() + 2 * n * n,
                                          [](double e) { return std::isnan(e); }));
      std::vector<double> clean;
      for (Index item = 0; item < count; ++item) clean.insert(clean.end(), good.begin(), good.end());
      clean = run(clean, status, {});
      EXPECT_TRUE(std::equal(found.end() - n * n, found.end(), clean.end() - n * n));
    }
  }
}

TEST(Lu, FloatsMayBeWorkedOnInDouble) {
  const Queue q = make_queue_with_jit("off");
  Random random(83);
  for (const Index n : {7, 70}) {
    const std::vector<float> given = make_matrix<float>(random, n, Kind::ill_conditioned);
    Vector<float> a(q, given);
    Vector<double> wide(q, std::vector<double>(given.begin(), given.end()));
    Vector<double> mixed(q, n * n);
    Vector<int> status(q, 1);
    const auto item = [&](auto& x) { return packed_batch(x.device().data(), 1, n, n); };
    inverse_batched(q, item(wide), item(wide), status);
    inverse_batched(q, item(a), item(mixed), status);
    inverse_batched(q, item(a), item(a), status, LuOptions().in_double());
    const std::vector<double> expected = wide.to_vector(q);
    EXPECT_EQ(mixed.to_vector(q), expected);
    EXPECT_EQ(a.to_vector(q), std::vector<float>(expected.begin(), expected.end()));
  }
}

// A GPU has narrower panels for taller matrices, and factors a lone large one whole.
TYPED_TEST(LuTyped, TallPanelsAndALoneLargeMatrix) {
  using T = TypeParam;
  if (!on_gpu()) GTEST_SKIP() << "for GPUs";
  const Queue q = make_queue_with_jit("off");
  for (const auto& [n, count] : {std::pair<Index, Index>{770, 1}, {1540, 4}, {1540, 1}}) {
    const std::vector<T> one = random_values<T>(this->random, n * n);
    const Vector<T> a(q, one);
    Vector<T> x(q, count * n * n);
    Vector<int> status(q, std::vector(count, 7));
    inverse_batched(q, batch(col_major(a.const_device().data(), n, n), count, 0),
                    packed_batch(x.device().data(), count, n, n), status);
    const std::vector<T> found = x.to_vector(q);
    EXPECT_EQ(status.to_vector(q), std::vector(count, 0));
    EXPECT_LE(residual<T>(col_major(&found[(count - 1) * n * n], n, n), col_major(one.data(), n, n),
                          [](Index i, Index j) { return i == j ? 1.0F : 0.0F; }),
              20 * epsilon<T>)
        << n;
  }
}

TEST(Lu, LargeMatricesAndManyItems) {
  const Queue q = make_queue_with_jit("off");
  const bool slow = !on_gpu();
  for (const auto& [n, count] : {std::pair<Index, Index>{700, slow ? 3 : 110},
                                 {1100, 1},
                                 {slow ? 1 : 2100, 2},
                                 {slow ? 1 : 1600, 4},
                                 {slow ? 1 : 4100, 4},
                                 {2, 70'000}}) {
    Random random(84);
    std::vector<double> one = random_values<double>(random, n * n);
    const Vector<double> a(q, one);
    Vector<double> x(q, count * n * n);
    Vector<int> status(q, count);
    Vector<double> logs(q, count);
    Vector<double> signs(q, count);
    const auto shared = batch(col_major(a.const_device().data(), n, n), count, 0);
    const auto items = packed_batch(x.device().data(), count, n, n);
    record(q, [&] {
      inverse_batched(q, shared, items, status, LuOptions().log_determinants(logs, signs));
    }).replay();
    const std::vector<double> found = x.to_vector(q);
    EXPECT_LE(residual<double>(col_major(&found[(count - 1) * n * n], n, n), col_major(one.data(), n, n),
                               [](Index i, Index j) { return i == j; }),
              4e-15)
        << n;
    const double log = logs.to_vector(q).back();
    copy_batched(q, shared, items);
    Vector<int> pivots(q, count * n);
    lu_batched(q, items, pivots, status, LuOptions().log_determinants(logs, signs));
    EXPECT_NEAR(logs.to_vector(q).back(), log, 1e-8) << n;
    const std::vector<int> swaps = pivots.to_vector(q);
    EXPECT_TRUE(std::equal(swaps.begin(), swaps.begin() + n, swaps.end() - n));
  }
}

TEST(Lu, EmptyMatricesHaveADeterminantOfOne) {
  const Queue q = make_queue();
  Vector<int> status(q, std::vector{7, 7});
  Vector<double> logs(q, std::vector{7.0, 7.0});
  Vector<double> signs(q, 2);
  const auto none = packed_batch<double>(nullptr, 2, 0, 0);
  inverse_batched(q, none, none, status, LuOptions().log_determinants(logs, signs));
  EXPECT_EQ(status.to_vector(q), (std::vector{0, 0}));
  EXPECT_EQ(logs.to_vector(q), (std::vector{0.0, 0.0}));
  EXPECT_EQ(signs.to_vector(q), (std::vector{1.0, 1.0}));
}

TEST(Lu, RefusesWhatDoesNotMatch) {
  const Queue q = make_queue();
  Vector<double> memory(q, 64);
  Vector<int> two(q, 2);
  Vector<int> five(q, 5);
  double* data = memory.device().data();
  const auto a = packed_batch(data, 2, 3, 3);
  EXPECT_TRUE(throws<InvalidArgument>([&] { lu_batched(q, packed_batch(data, 2, 3, 2), five, two); },
                                      {"2 columns", "needs 3"}));
  EXPECT_TRUE(
      throws<InvalidArgument>([&] { lu_batched(q, a, five, two); }, {"pivots has 5", "3 for each of 2"}));
  EXPECT_TRUE(throws<InvalidArgument>([&] { inverse_batched(q, a, a, five); }, {"status has 5", "needs 2"}));
  EXPECT_TRUE(throws<InvalidArgument>([&] { inverse_batched(q, a, packed_batch(data + 1, 2, 3, 3), two); },
                                      {"inverse shares memory with a"}));
  Vector<std::complex<double>> complex(q, 18);
  EXPECT_TRUE(throws<InvalidArgument>(
      [&] { inverse_batched(q, a, packed_batch(complex.device().data(), 2, 3, 3), two); }, {"f64", "c64"}));
}

}  // namespace
}  // namespace smalti::testing
