// The Krylov methods, judged by a residual that is computed here.
#include "support/csr_forms.hpp"
#include "support/errors.hpp"

namespace smalti::testing {
namespace {

constexpr int methods = 3;

template <class... Arguments>
KrylovResult run_method(int method, Arguments&&... arguments) {
  if (method == 0) return cg(arguments...);
  return method == 1 ? bicgstab(arguments...) : gmres(arguments...);
}

template <class T>
class KrylovTypes : public ::testing::Test {};
TYPED_TEST_SUITE(KrylovTypes, BlasTypes);

TYPED_TEST(KrylovTypes, ReachTheResidualThatTheyReportAndGainFromIlu) {
  using T = TypeParam;
  const Queue q = make_queue();
  Random random(1);
  for (int method = 0; method < methods; ++method) {
    HostCsr<T> host = laplacian<T>({30, 25, 1, false, 1});
    for (Index i = 0; i < host.rows; ++i) {  // Hermitian for CG, and with a drift for the others
      for (Index p = host.offsets[i]; p < host.offsets[i + 1]; ++p) {
        const double side = host.columns[p] < i ? -0.1 : 0.1;
        host.values[p] += host.columns[p] == i ? make<T>(0.05) : make<T>(method == 0 ? 0 : side, side);
      }
    }
    const DeviceCsr<T> a(q, host);
    const std::vector<T> b = random_values<T>(random, host.rows);
    const KrylovOptions options{.tolerance = 1000 * epsilon<T>, .restart = 20};
    const auto iterations = [&](const auto& matrix, const auto& m) {
      Vector<T> x(q, host.rows);
      const KrylovResult result = run_method(method, q, matrix, m, Vector<T>(q, b), x, options);
      EXPECT_TRUE(result.converged) << method;
      EXPECT_LE(result.residual, options.tolerance);
      EXPECT_NEAR(relative_residual(host, b, x.to_vector(q)), result.residual, options.tolerance / 10);
      return result.iterations;
    };
    EXPECT_LT(2 * iterations(a.view(), Ilu0<T>(q, a.view(), {.hermitian = method == 0})),
              iterations(SpmmPlan<T>(q, a.view()), NoPreconditioner()));
  }
}

using Values = std::vector<double>;

class Krylov : public ::testing::TestWithParam<int> {
 protected:
  KrylovResult solve(const HostCsr<double>& a, const Values& b, const KrylovOptions& options = {}) {
    return run_method(GetParam(), q, DeviceCsr<double>(q, a).view(), NoPreconditioner(), Vector<double>(q, b),
                      x, options);
  }
  Queue q = make_queue();
  HostCsr<double> three{3, 3, {0, 1, 2, 3}, {0, 1, 2}, {1, 2, 4}};
  Vector<double> x{q, 3};
};
INSTANTIATE_TEST_SUITE_P(Each, Krylov, ::testing::Range(0, methods));

TEST_P(Krylov, TakesOneIterationForEachEigenvalueWhateverTheScale) {
  for (const double size : {1.0, 1e-250, 1e250}) {
    scale(q, 0, x);
    EXPECT_EQ(solve(three, {size, 2 * size, 4 * size}).iterations, 3);
    for (const double value : x.to_vector(q)) EXPECT_NEAR(value / size, 1, 1e-12);
  }
}

TEST_P(Krylov, StartsFromTheGuessAndSettlesTrivialCases) {
  copy(q, Vector<double>(q, {1, 1, 1}), x);
  EXPECT_EQ(solve(three, {1, 2, 4}).iterations, 0);
  EXPECT_TRUE(solve(three, {0, 0, 0}).converged);
  EXPECT_EQ(x.to_vector(q), Values(3, 0));
  x = Vector<double>(q, 0);
  EXPECT_TRUE(solve({}, {}).converged);
}

TEST_P(Krylov, NeverClaimsWhatItDidNotReach) {
  Index reports = 0;
  const KrylovResult early =
      solve(three, {1, 1, 1}, {.max_iterations = 1, .progress = [&](Index, double) { ++reports; }});
  EXPECT_FALSE(early.converged);
  EXPECT_EQ(early.iterations, 1);
  EXPECT_EQ(reports, 1);
  EXPECT_NEAR(early.residual, relative_residual(three, Values(3, 1), x.to_vector(q)), 1e-14);

  three.values[2] = 0;
  const KrylovResult singular = solve(three, {1, 1, 1});
  EXPECT_FALSE(singular.converged);
  EXPECT_NEAR(singular.residual, relative_residual(three, Values(3, 1), x.to_vector(q)), 1e-12);

  const Values before = x.to_vector(q);
  EXPECT_FALSE(solve(three, {1, nan, 1}).converged);
  EXPECT_EQ(x.to_vector(q), before);
}

TEST_P(Krylov, RefusesBadArguments) {
  EXPECT_TRUE(
      throws<InvalidArgument>([&] { std::ignore = solve(three, {1, 1}); }, {"x has 3 rows", "needs 2"}));
  EXPECT_TRUE(
      throws<InvalidArgument>([&] { std::ignore = solve(small_lower(), {1, 1, 1}); }, {"3 rows", "needs 2"}));
  EXPECT_TRUE(throws<InvalidArgument>([&] { std::ignore = solve(three, {1, 1, 1}, {.tolerance = -1}); },
                                      {"tolerance is -1"}));
  EXPECT_EQ(x.to_vector(q), Values(3, 0));
}

}  // namespace
}  // namespace smalti::testing
