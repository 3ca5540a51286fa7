// Stacks of small products.
#include "support/errors.hpp"
#include "support/stacks.hpp"

namespace smalti::testing {
namespace {

template <class T>
class StackTyped : public ::testing::Test {};
TYPED_TEST_SUITE(StackTyped, BlasTypes);

TYPED_TEST(StackTyped, OneShapeInEveryFormOfStack) {
  using T = TypeParam;
  Random random(1);
  for (int trial = 0; trial < 8; ++trial) {
    const auto side = [&] { return static_cast<int>(pick(random, 1, trial < 4 ? 17 : 70)); };
    StackCase<T> s(random, {side()}, {side()}, {side()}, 9, 50);
    const bool transposed = trial % 2 == 1;
    const T alpha = make<T>(-2, 1);
    const std::vector<T> expected = s.expected(alpha, transposed, trial % 3 == 0, false);
    for (const Queue& q : queue_variants()) {
      SCOPED_TRACE(::testing::Message()
                   << s.largest.m << "x" << s.largest.n << "x" << s.largest.k << " trial " << trial);
      const auto right = [&](const auto& stack) {
        return same_values(s.after(q,
                                   [&](const auto& a, const auto& b, auto& c) {
                                     trial % 3 == 0 ? multiply_stack(q, alpha, stack, conjugated(a), b, c)
                                                    : multiply_stack(q, alpha, stack, a, b, c);
                                   }),
                           expected);
      };
      const auto laid = [&](const StackView& stack) { return transposed ? stack.transposing_b() : stack; };
      std::ranges::sort(s.entries, {}, &Entry::c);
      EXPECT_TRUE(right(laid(host_stack(s.largest, s.offsets()))));
      const Vector<Entry> records(q, s.entries);
      const auto* within = reinterpret_cast<const StackEntry<int>*>(&records.const_device().data()->a);
      EXPECT_TRUE(right(laid(device_stack(s.largest, within, records.size()).strided(6).grouped())));
      std::ranges::shuffle(s.entries, random);
      const auto wide = s.template offsets<std::uint64_t>(1);
      const StackView shuffled = laid(host_stack(s.largest, wide).counted_from(IndexBase::one));
      EXPECT_TRUE(right(shuffled));
      EXPECT_TRUE(right(shuffled.unordered()));
      EXPECT_TRUE(right(StackPlan(q, shuffled)));
    }
  }
}

TYPED_TEST(StackTyped, MixedShapesWithEmptyOnes) {
  using T = TypeParam;
  Random random(2);
  const Queue q = make_queue();
  for (const std::vector<int>& sides : {std::vector{5, 13}, {0, 1, 4, 9, 17, 25, 32}, {3, 33, 81}}) {
    StackCase<T> s(random, sides, sides, sides, 60, 12);
    EXPECT_TRUE(same_values(s.product(q, host_stack(s.entries).transposing_b()), s.expected(1, true)));
    std::ranges::shuffle(s.entries, random);
    const Vector<Entry> records(q, s.entries);
    const StackView stack = device_stack(s.largest, records.const_device().data(), records.size());
    const std::vector<T> expected = s.expected();
    EXPECT_TRUE(same_values(s.product(q, stack), expected));
    EXPECT_TRUE(same_values(s.product(q, stack.unordered()), expected));
    EXPECT_TRUE(same_values(s.product(q, StackPlan(q, stack)), expected));
    EXPECT_TRUE(same_values(s.after(q, [&](const auto& a, const auto& b,
                                           auto& c) { multiply_stack(q, stack, a, conjugated(b), c); }),
                            s.expected(1, false, false, true)));
  }
}

TYPED_TEST(StackTyped, GivesTheSameBitsEveryRun) {
  using T = TypeParam;
  Random random(3);
  for (const int side : {5, 37}) {
    StackCase<T> s(random, {side}, {side}, {side}, 12, 400);
    s.a = random_values<T>(random, std::ssize(s.a));
    std::ranges::shuffle(s.entries, random);
    const auto offsets = s.offsets();
    const std::vector<Queue> queues = queue_variants();
    const std::vector<T> first = s.product(queues[0], host_stack(s.largest, offsets));
    EXPECT_NE(first, s.c);
    const std::vector<T> second = s.product(queues[1], host_stack(s.largest, offsets));
    EXPECT_TRUE(on_cpu() || first == second);
    for (int run = 0; run < 4; ++run)
      EXPECT_TRUE(same_values(s.product(queues[1], host_stack(s.largest, offsets)), second));
  }
}

TEST(Stack, ShapesThatDbcsrHasNoKernelFor) {
  Random random(4);
  const Queue q = make_queue_with_jit("always");
  for (const auto& [m, n] : {std::pair(81, 9),
                             {96, 96},
                             {100, 10},
                             {121, 11},
                             {144, 12},
                             {169, 13},
                             {196, 14},
                             {225, 15},
                             {256, 16},
                             {300, 70}}) {
    const StackCase<double> s(random, {m}, {n}, {n}, 5, 9);
    EXPECT_TRUE(same_values(s.product(q, host_stack(s.largest, s.offsets())), s.expected())) << m;
  }
}

TEST(Stack, LongStacksOfShortAndOfLongRuns) {
  Random random(5);
  const Queue q = make_queue();
  for (const auto& [runs, longest] : {std::pair(60'000, 3), {2, 30'000}}) {
    StackCase<double> s(random, {3}, {2}, {2}, runs, longest);
    std::ranges::shuffle(s.entries, random);
    EXPECT_TRUE(same_values(s.product(q, host_stack(s.largest, s.offsets())), s.expected()));
  }
}

TEST(Stack, NanReachesOnlyItsOwnResultsAndSubnormalsSurvive) {
  for (const Queue& q : queue_variants()) {
    const auto poison = static_cast<float>(nan);
    const Vector<float> a(q, {poison, 0x1p-70F, 0x1p-70F, poison});
    Vector<float> c(q, {0, 0});
    const std::vector<StackEntry<int>> entries{{1, 2, 0}, {0, 1, 1}};
    multiply_stack(q, host_stack({1, 1, 1}, entries), a, a, c);
    EXPECT_EQ(c.to_vector(q)[0], 0x1p-140F);
    EXPECT_TRUE(std::isnan(c.to_vector(q)[1]));

    const Vector<float> zero(q, 1);
    c = Vector<float>(q, {1, 2});
    multiply_stack(q, on_device(zero.const_device().data()), host_stack({1, 1, 1}, entries), a, a, c);
    multiply_stack(q, 0, host_stack({1, 1, 1}, entries), a, a, c);
    EXPECT_EQ(c.to_vector(q), (std::vector<float>{1, 2}));
  }
}

TEST(Stack, TakesBarePointersAndIsRecorded) {
  Random random(6);
  const Queue q = make_queue();
  StackCase<double> s(random, {6}, {7}, {5}, 20, 40);
  std::ranges::shuffle(s.entries, random);
  const auto offsets = s.offsets();
  const Vector<StackEntry<int>> unsorted(q, offsets);
  const auto found = s.after(q, [&](const auto& a, const auto& b, auto& c) {
    const Recording twice = [&] {
      const StackPlan plan(q, host_stack(s.largest, offsets));
      return record(q, [&] {
        multiply_stack(q, plan, a.const_device().data(), b.const_device().data(), c.device().data());
        multiply_stack(q, device_stack(s.largest, unsorted.const_device().data(), unsorted.size()), a, b, c);
      });
    }();
    twice.replay();
    twice.replay();
    q.wait();
    EXPECT_TRUE(throws<InvalidArgument>(
        [&] {
          static_cast<void>(record(q, [&] { multiply_stack(q, host_stack(s.largest, offsets), a, b, c); }));
        },
        {"cannot be recorded"}));
  });
  EXPECT_TRUE(same_values(found, s.expected(4)));
}

TEST(Stack, RefusesWhatIsNotWithinThePools) {
  const Queue q = make_queue();
  const Vector<double> a(q, std::vector(8, 1.0));
  Vector<double> c(q, 8);
  const auto refused = [&](const auto& stack, std::initializer_list<std::string> parts) {
    return throws<InvalidArgument>(
        [&] {
          multiply_stack(q, stack, a, a, c);
          q.wait();
        },
        parts);
  };
  using Entries = std::vector<StackEntry<int>>;
  const Entries stray{{0, 0, 0}, {0, 5, 4}};
  EXPECT_TRUE(refused(host_stack({2, 2, 2}, stray), {"entry 1", "0, 5 and 4", "8 elements"}));
  EXPECT_TRUE(refused(host_stack({2, 2, 2}, Entries{{0, 0, -1}}), {"entry 0"}));
  EXPECT_TRUE(refused(host_stack({2, 2, 2}, stray).counted_from(IndexBase::one), {"entry 0"}));
  EXPECT_TRUE(refused(host_stack(std::vector<Entry>{{-1, 2, 2, 0, 0, 0}}), {"entry 0"}));
  EXPECT_TRUE(refused(host_stack({2, -2, 2}, stray), {"side of -2"}));
  EXPECT_TRUE(refused(host_stack({2, 2, 2}, stray).strided(2), {"stride is 2"}));
  EXPECT_TRUE(refused(StackPlan(q, host_stack({2, 2, 2}, stray)), {"b has 8 elements", "needs 9"}));
  EXPECT_TRUE(throws<InvalidArgument>([&] { multiply_stack(q, host_stack({1, 1, 1}, stray), a, c, c); },
                                      {"c shares memory"}));
  multiply_stack(q, host_stack({2, 2, 2}, Entries{}), a, a, c);
  EXPECT_EQ(c.to_vector(q), std::vector(8, 0.0));

  Entries many(200, {0, 0, 0});
  many[100].a = 1 << 30;
  const Vector<StackEntry<int>> on_gpu(q, many);
  EXPECT_TRUE(refused(device_stack({2, 2, 2}, on_gpu.const_device().data(), 200), {"not within its pool"}));
  c = Vector<double>(q, 8);
  multiply_stack(q, device_stack({2, 2, 2}, on_gpu.const_device().data(), 100), a, a, c);
  EXPECT_EQ(c.to_vector(q)[0], 200);
}

}  // namespace
}  // namespace smalti::testing
