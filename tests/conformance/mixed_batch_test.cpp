// Batches whose items each have their own shape and layout.
#include "support/errors.hpp"
#include "support/placed.hpp"

namespace smalti::testing {
namespace {

template <class T>
struct Items {
  std::vector<Placed<T>> placed;

  void add(const Queue& q, Random& random, Index rows, Index cols) {
    placed.emplace_back(q, random_layout(random, 1, rows, cols, false), random);
  }
  /// With `turned`, the batch is made of the transposes and then transposed back.
  MixedBatch<T> batch(const Queue& q, bool turned = false) const {
    std::vector<MatrixView<T>> views;
    for (const Placed<T>& item : placed) views.push_back(turned ? transposed(item.matrix()) : item.matrix());
    return turned ? transposed(MixedBatch(q, views)) : MixedBatch(q, views);
  }
};

template <class T>
class Mixed : public ::testing::Test {
 protected:
  static constexpr Index count = 14;
  Queue q = on_cpu() ? Queue::cpu(3) : make_queue();
  Random random{sizeof(T) + is_complex<T>};
};
TYPED_TEST_SUITE(Mixed, AllTypes);

TYPED_TEST(Mixed, Products) {
  using T = TypeParam;
  const Queue& queue = this->q;
  for (int form = 0; form < 4; ++form) {  // small, large, GEMV and GER
    Items<T> a;
    Items<T> b;
    Items<T> c;
    std::vector<T> alphas;
    std::vector<T> betas;
    std::vector<char> flags;
    for (Index i = 0; i < this->count; ++i) {
      const auto side = [&] { return pick(this->random, 0, form == 0 ? 34 : 140); };
      const std::array sides{side(), form == 2 ? 1 : side(), form == 3 ? 1 : side()};
      a.add(queue, this->random, sides[0], sides[2]);
      b.add(queue, this->random, sides[2], sides[1]);
      c.add(queue, this->random, sides[0], sides[1]);
      alphas.push_back(random_factor<T>(this->random, 1));
      betas.push_back(form == 3 ? make<T>(1) : random_factor<T>(this->random, 3));
      flags.push_back(i % 5 == 4 ? 0 : 1);
    }
    const Vector<T> alpha(queue, alphas);
    const Vector<T> beta(queue, betas);
    const Vector<char> mask(queue, flags);
    const auto left = conjugated(a.batch(queue, form == 1));
    const MixedBatch<T> right = b.batch(queue);
    const MixedBatch<T> out = c.batch(queue, form == 1);
    if (form < 2) gemm_batched(queue, per_item(alpha), left, right, per_item(beta), out, only_where(mask));
    if (form == 2) gemv_batched(queue, per_item(alpha), left, right, per_item(beta), out, only_where(mask));
    if (form == 3) ger_batched(queue, per_item(alpha), left, transposed(right), out, only_where(mask));
    for (Index item = 0; item < this->count; ++item) {
      const auto expected = [&](Index, Index i, Index j) {
        ExactSum<T> sum;
        sum.add((flags[item] != 0 ? widen(betas[item]) : 1) * c.placed[item].wide(0, i, j));
        for (Index l = 0; l < a.placed[item].matrix().cols() && flags[item] != 0; ++l) {
          sum.add(widen(alphas[item]) * conjugate_if(true, a.placed[item].wide(0, i, l)) *
                  b.placed[item].wide(0, l, j));
        }
        return sum;
      };
      ASSERT_TRUE(c.placed[item].holds(expected, tolerance<T>(140))) << "form " << form << ", item " << item;
    }
  }
}

TYPED_TEST(Mixed, CopiesAndScales) {
  using T = TypeParam;
  Items<T> from;
  Items<T> to;
  for (Index i = 0; i < this->count; ++i) {
    const std::array sides{pick(this->random, 0, 150), pick(this->random, 0, 150)};
    from.add(this->q, this->random, sides[0], sides[1]);
    to.add(this->q, this->random, sides[1], sides[0]);
  }
  copy_batched(this->q, transposed(from.batch(this->q)), to.batch(this->q));
  scale(this->q, 2, to.batch(this->q, true));
  for (Index item = 0; item < this->count; ++item) {
    ASSERT_TRUE(to.placed[item].holds(
        [&](Index, Index i, Index j) { return ExactSum<T>{2.0L * from.placed[item].wide(0, j, i), 1}; }, 0));
  }
}

TEST(MixedCases, InnerSizesMayDifferUnderAnOrdinaryOutput) {
  const Queue q = make_queue();
  const Vector<double> ones(q, std::vector<double>(100, 1));
  const double* p = ones.const_device().data();
  const MixedBatch vectors(q, std::vector{VectorView(p, 7), VectorView(p, 0), VectorView(p, 50, 2)});
  Vector<double> y(q, 3);
  gemv_batched(q, 1, transposed(vectors), vectors, 0, batch(y.device().part(0, 1), 3, 1));
  EXPECT_EQ(y.to_vector(q), (std::vector<double>{7, 0, 50}));
}

TEST(MixedCases, ErrorsNameTheItem) {
  const Queue q = make_queue();
  Vector<double> pool(q, 100);
  double* p = pool.device().data();
  const MixedBatch a(q, std::vector{col_major(p, 2, 2), col_major(p, 3, 3)});
  const MixedBatch c(q, std::vector{col_major(p + 20, 2, 2), col_major(p + 30, 3, 2)});
  const MixedBatch folded(q, std::vector{col_major(p + 20, 2, 2), col_major(p + 30, 3, 3, 1)});
  EXPECT_TRUE(throws<InvalidArgument>([&] { gemm_batched(q, 1, a, a, 0, c); },
                                      {"item 1 of c has 2 columns", "needs 3"}));
  EXPECT_TRUE(
      throws<InvalidArgument>([&] { gemm_batched(q, 1, a, a, 0, folded); }, {"item 1 of c overlaps itself"}));
  EXPECT_TRUE(throws<InvalidArgument>([&] { gemm_batched(q, 1, a, a, 0, a); }, {"c shares memory with a"}));
  EXPECT_TRUE(throws<InvalidArgument>(
      [&] { MixedBatch(q, std::vector{col_major(p, 1, 1), col_major<double>(nullptr, 1, 1)}); },
      {"null", "item 1"}));
  const MixedBatch none(q, std::vector<MatrixView<double>>());
  EXPECT_NO_THROW(gemm_batched(q, 1, none, none, 0, none));
}

}  // namespace
}  // namespace smalti::testing
