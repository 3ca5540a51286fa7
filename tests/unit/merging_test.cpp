// Merged levels, with the span forced. The set-up is the same on every device, so it runs here without a GPU
// too.
#include "sparse/sliced_plan.hpp"
#include "sparse/span.hpp"
#include "support/csr_forms.hpp"

namespace smalti::detail::sparse {
namespace {

using namespace smalti::testing;

template <class T>
class ForcedPlan {
 public:
  explicit ForcedPlan(const HostCsr<T>& host) : a_(q_, host) {
    const Csr a = a_.view().descriptor();
    const OwnedPattern pattern = arrange(q_, a, {Selection::lower}, Lifetime::temporary);
    plan_.emplace(q_, scalar_type<T>(), a, TriangleSpec{false, false, true, 0},
                  find_levels(q_, pattern.view));
    last_readers_ = find_last_readers(q_, plan_->triangle());
  }

  Index levels() const { return plan_->triangle().levels; }
  SlicedShape shape() const { return plan_->problem({}, {}).merged.shape; }
  bool merge(Span span, Index most_bytes = Index{1} << 30) {
    return plan_->merge(q_, values_of(a_.view().descriptor()), span, last_readers_, most_bytes);
  }
  std::vector<Span> rank(const MergeBudget& budget) const {
    return rank_spans(q_, scalar_type<T>(), plan_->triangle(), last_readers_, budget);
  }
  /// Gives whether the values allow the merged system.
  bool set_values(const std::vector<T>& values) {
    plan_->set_values(q_, input<1>(Vector<T>(q_, values)));
    return plan_->merged_levels(q_) > 1;
  }
  std::vector<T> solve(const std::vector<T>& b) const {
    const Vector<T> x(q_, b);
    plan_->solve(q_, input<1>(x), input<1>(x));
    return x.to_vector(q_);
  }

 private:
  Queue q_ = make_queue();
  DeviceCsr<T> a_;
  std::optional<SlicedPlan> plan_;
  Array<unsigned> last_readers_;
};

template <class T>
class MergedSolve : public ::testing::Test {};
TYPED_TEST_SUITE(MergedSolve, BlasTypes);

TYPED_TEST(MergedSolve, GivesTheSameSolutionInFewerLevels) {
  using T = TypeParam;
  Random random(1);
  for (const HostCsr<T>& pattern :
       {stencil_matrix<T>({40, 30, 1, false, 1}, random), stencil_matrix<T>({7, 6, 5, true, 3}, random),
        random_csr<T>(random, 900, 900, 60), chain<T>(500, 1)}) {
    const HostCsr<T> a = made_solvable(pattern, random);
    for (const Span span : {Span{2, true}, {3, false}, {7, true}, {16, false}, {30, true}}) {
      SCOPED_TRACE(::testing::Message()
                   << a.rows << " rows, span " << span.levels << " " << span.condenses_all);
      ForcedPlan<T> plan(a);
      ASSERT_TRUE(plan.merge(span));
      EXPECT_LE(plan.shape().levels,
                plan.levels() / span.levels + (span.condenses_all ? 1 : 2) * span.levels + 1);
      ASSERT_TRUE(plan.set_values(a.values));
      const std::vector<T> b = random_values<T>(random, a.rows);
      EXPECT_LE(backward_error(a, Triangle::lower, Diagonal::stored, b.data(), plan.solve(b).data()),
                tolerance<T>(30));
    }
  }
}

// The right-hand sides that harm a merged solve are those of a modest x, for which y and R x cancel.
TYPED_TEST(MergedSolve, KeepsItsBoundOrStepsAsideAsTheValuesGrow) {
  using T = TypeParam;
  Random random(2);
  int merged = 0;
  int refused = 0;
  for (const Span span : {Span{4, true}, {12, true}, {12, false}}) {
    HostCsr<T> a = dominant_lower(stencil_matrix<T>({30, 4, 1, true, 1}, random), random);
    ForcedPlan<T> plan(a);
    ASSERT_TRUE(plan.merge(span));
    for (double diagonal = 4; diagonal > 0.3; diagonal *= 0.93) {
      const std::vector<T> x = random_values<T>(random, a.rows);
      std::vector<T> b(a.rows);
      for (Index i = 0; i < a.rows; ++i) {
        a.values[a.offsets[i + 1] - 1] = make<T>(diagonal);
        for (Index p = a.offsets[i]; p < a.offsets[i + 1]; ++p) b[i] += a.values[p] * x[a.columns[p]];
      }
      ++(plan.set_values(a.values) ? merged : refused);
      EXPECT_LE(backward_error(a, Triangle::lower, Diagonal::stored, b.data(), plan.solve(b).data(), true),
                1e-13 * epsilon<T> / epsilon<double>)
          << diagonal;
    }
  }
  EXPECT_GT(merged, 30);
  EXPECT_GT(refused, 10);
}

TEST(MergedLevels, AreRefusedForGrowthNanAndLackOfRoom) {
  EXPECT_FALSE(ForcedPlan(chain(200, -7.3)).merge({4, true}));
  EXPECT_FALSE(ForcedPlan(chain(200, testing::nan)).merge({4, true}));
  EXPECT_FALSE(ForcedPlan(laplacian<double>({40, 40, 1, false, 1})).merge({16, true}, 300'000));
}

TEST(MergedLevels, NanReachesOnlyWhatDependsOnIt) {
  for (const bool condenses_all : {false, true}) {
    const HostCsr<double> a = laplacian<double>({20, 20, 1, false, 1});
    ForcedPlan plan(a);
    ASSERT_TRUE(plan.merge({5, condenses_all}) && plan.set_values(a.values));
    std::vector<double> b(a.rows, 1);
    b[7 * 20 + 9] = testing::nan;
    const std::vector<double> x = plan.solve(b);
    for (int i = 0; i < a.rows; ++i) ASSERT_EQ(std::isnan(x[i]), i / 20 >= 7 && i % 20 >= 9) << i;
  }
}

TEST(MergedLevels, TheSampleForeseesTheSize) {
  ForcedPlan plan(laplacian<double>({30, 30, 30, false, 1}));
  SlicedShape fewest{.levels = plan.levels()};
  const auto by_levels = [&](const SlicedShape& shape) {
    if (shape.levels < fewest.levels) fewest = shape;
    return static_cast<double>(shape.levels);
  };
  const std::vector<Span> spans = plan.rank({Index{1} << 40, Index{1} << 30, 88, by_levels});
  ASSERT_TRUE(plan.merge(spans.at(0)));
  EXPECT_EQ(plan.shape().levels, fewest.levels);
  EXPECT_NEAR(static_cast<double>(plan.shape().entries) / static_cast<double>(fewest.entries), 1, 0.25);
  EXPECT_TRUE(plan.rank({1, Index{1} << 30, 88, by_levels}).empty());
  EXPECT_TRUE(plan.rank({Index{1} << 40, 1000, 88, by_levels}).empty());
}

}  // namespace
}  // namespace smalti::detail::sparse
