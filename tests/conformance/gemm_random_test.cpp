// Batched GEMM against plain loops in extended precision, over random shapes, layouts and factors.
#include "support/placed.hpp"

namespace smalti::testing {
namespace {

template <class T>
class GemmRandom : public ::testing::Test {
 protected:
  struct Choices {
    bool conjugate_a = false;
    bool conjugate_b = false;
    bool per_item = false;
    bool masked = false;
  };

  void check(const Layout& a_layout, const Layout& b_layout, const Layout& c_layout, Choices choices, T alpha,
             T beta) {
    SCOPED_TRACE(::testing::Message() << "a " << a_layout << "; b " << b_layout << "; c " << c_layout);
    Placed<T> a(queues[0], a_layout, random);
    Placed<T> b(queues[0], b_layout, random);
    Placed<T> c(queues[0], c_layout, random);
    std::vector<T> alphas(c_layout.count, alpha);
    std::vector<T> betas(c_layout.count, beta);
    if (choices.per_item) {
      for (T& value : alphas) value = random_factor<T>(random, 1);
      for (T& value : betas) value = random_factor<T>(random, 3);
    } else {
      if (widen(alpha) == 0.0L) a.poison();
      if (widen(beta) == 0.0L && !choices.masked) c.poison();
    }
    const Vector<T> device_alphas(queues[0], choices.per_item ? alphas : std::vector<T>());
    const Vector<T> device_betas(queues[0], choices.per_item ? betas : std::vector<T>());

    std::vector<int> flags(c_layout.count, 1);
    if (choices.masked) std::ranges::generate(flags, [&] { return static_cast<int>(pick(random, -1, 1)); });
    const Vector<int> mask(queues[0], choices.masked ? flags : std::vector<int>());

    const auto expected = [&](Index item, Index i, Index j) {
      if (flags[item] == 0) return ExactSum<T>{c.wide(item, i, j), 0};
      ExactSum<T> sum;
      if (widen(betas[item]) != 0.0L) sum.add(widen(betas[item]) * c.wide(item, i, j));
      for (Index l = 0; l < a_layout.cols && widen(alphas[item]) != 0.0L; ++l) {
        sum.add(widen(alphas[item]) * conjugate_if(choices.conjugate_a, a.wide(item, i, l)) *
                conjugate_if(choices.conjugate_b, b.wide(item, l, j)));
      }
      return sum;
    };
    for (const Queue& q : queues) {
      c.upload();
      with_conjugation(choices.conjugate_a, a.batch_view(), [&](const auto& left) {
        with_conjugation(choices.conjugate_b, b.batch_view(), [&](const auto& right) {
          gemm_batched(q, choices.per_item ? Coefficient<T>(per_item(device_alphas)) : alpha, left, right,
                       choices.per_item ? Coefficient<T>(per_item(device_betas)) : beta, c.batch_view(),
                       choices.masked ? only_where(mask) : Options());
        });
      });
      q.wait();
      ASSERT_TRUE(c.holds(expected, tolerance<T>(a_layout.cols)));
    }
  }

  void check_random_layouts(Index count, Index m, Index n, Index k) {
    const auto input = [&](Index rows, Index cols) {
      Layout layout = random_layout(random, count, rows, cols);
      if (pick(random, 0, 7) == 0) layout.item_stride = 0;
      return layout;
    };
    const Layout a = input(m, k);
    const Layout b = input(k, n);
    const Layout c = random_layout(random, count, m, n);
    const Choices choices{pick(random, 0, 2) == 0, pick(random, 0, 2) == 0, pick(random, 0, 3) == 0,
                          pick(random, 0, 3) == 0};
    const T alpha = random_factor<T>(random, static_cast<int>(pick(random, 0, 1)));
    check(a, b, c, choices, alpha, random_factor<T>(random, 3));
  }

  /// Each case costs a GPU a compilation.
  static int cases(int on_gpu) { return on_cpu() ? 20 * on_gpu : on_gpu; }

  std::vector<Queue> queues = queue_variants();
  Random random{sizeof(T) + is_complex<T>};
};
TYPED_TEST_SUITE(GemmRandom, AllTypes);

TYPED_TEST(GemmRandom, FewItems) {
  for (int i = 0; i < this->cases(16); ++i) {
    const auto side = [&] { return pick(this->random, i % 8 == 0 ? 0 : 1, i % 2 == 0 ? 9 : 45); };
    const std::array sides{side(), side(), side()};
    ASSERT_NO_FATAL_FAILURE(
        this->check_random_layouts(pick(this->random, 1, 5), sides[0], sides[1], sides[2]));
  }
}

TYPED_TEST(GemmRandom, ManyItems) {
  for (int i = 0; i < (on_cpu() ? 9 : 18); ++i) {
    const auto side = [&] { return pick(this->random, 1, std::array{6, 16, 30}.at(i % 3)); };
    const std::array sides{side(), side(), side()};
    ASSERT_NO_FATAL_FAILURE(
        this->check_random_layouts(pick(this->random, 530, 700), sides[0], sides[1], sides[2]));
  }
}

TYPED_TEST(GemmRandom, LargeItems) {
  for (const auto& [count, m, n, k] : {std::array<Index, 4>{1, 150, 270, 19},
                                       {2, 37, 21, 600},
                                       {70, 67, 66, 41},
                                       {3, 1, 300, 70},
                                       {180, 81, 9, 9},
                                       {140, 33, 35, 130},
                                       {820, 9, 7, 530}}) {
    ASSERT_NO_FATAL_FAILURE(this->check_random_layouts(count, m, n, k));
  }
}

TYPED_TEST(GemmRandom, FewResultsOfLongSums) {
  for (const auto& [count, m, n, k] : {std::array<Index, 4>{1, 1, 1, 40'001},
                                       {3, 19, 1, 4100},
                                       {5, 3, 1, 4200},
                                       {2, 4, 1, 13'001},
                                       {9, 20, 3, 41},
                                       {2, 3, 9, 1568},
                                       {5, 17, 33, 513},
                                       {1, 58, 2, 275},
                                       {7, 2, 70, 129},
                                       {201, 18, 3, 600},
                                       {3, 3, 4, 63},
                                       {150, 20, 9, 200}}) {
    for (int turn = 0; turn < 3; ++turn) ASSERT_NO_FATAL_FAILURE(this->check_random_layouts(count, m, n, k));
  }
}

TYPED_TEST(GemmRandom, OneSideOfAFewElements) {
  for (int i = 0; i < (on_cpu() ? 120 : 4); ++i) {
    const Index few = 1 + i % 4;
    const Index many = pick(this->random, 1, i % 5 == 0 ? 400 : 40);
    const Index k = pick(this->random, 1, i % 7 < 2 ? 9 : 600);
    ASSERT_NO_FATAL_FAILURE(this->check_random_layouts(pick(this->random, 1, 4), i % 3 == 0 ? many : few,
                                                       i % 3 == 0 ? few : many, k));
  }
}

TYPED_TEST(GemmRandom, OneColumn) {
  for (int i = 0; i < (on_cpu() ? 100 : 30); ++i) {
    const std::array sizes{pick(this->random, 1, i % 3 == 0 ? 300 : 3),
                           pick(this->random, 1, i % 3 == 1 ? 1500 : 70),
                           pick(this->random, 16, i % 3 == 2 ? 3000 : 140)};
    ASSERT_NO_FATAL_FAILURE(this->check_random_layouts(sizes[0], sizes[1], 1, sizes[2]));
  }
}

TYPED_TEST(GemmRandom, OneColumnOfFewTerms) {
  for (int i = 0; i < (on_cpu() ? 120 : 6); ++i)
    ASSERT_NO_FATAL_FAILURE(this->check_random_layouts(2, pick(this->random, 60, 1200), 1, 1 + i % 6));
}

TYPED_TEST(GemmRandom, OuterProducts) {
  for (int i = 0; i < this->cases(3); ++i) {
    const std::array sizes{pick(this->random, 1, 140), pick(this->random, 1, 80)};
    ASSERT_NO_FATAL_FAILURE(this->check_random_layouts(on_cpu() ? 3 : 400'000 / (sizes[0] * sizes[1] + 400),
                                                       sizes[0], sizes[1], 1));
  }
}

TYPED_TEST(GemmRandom, PackedItemsInEveryTransposition) {
  using T = TypeParam;
  int turn = 0;
  for (const auto& [m, n, k] : {std::array<Index, 3>{4, 4, 4},
                                {5, 5, 5},
                                {8, 8, 8},
                                {13, 13, 13},
                                {16, 16, 16},
                                {29, 31, 23},
                                {32, 32, 32},
                                {45, 45, 45}}) {
    const Index count = on_cpu() ? 50 : 541;
    ASSERT_NO_FATAL_FAILURE(this->check(packed_layout(count, m, k, turn % 2 == 1),
                                        packed_layout(count, k, n, turn % 4 >= 2), packed_layout(count, m, n),
                                        {}, make<T>(1), make<T>(turn % 3)));
    ++turn;
  }
}

}  // namespace
}  // namespace smalti::testing
