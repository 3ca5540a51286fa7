// Each kind of reducer, several at once, results on the device, and the same bits every run.
#include "support/device.hpp"

namespace smalti::testing::reducer_test {

constexpr Index count = 20'011;

SMALTI_FUNCTION int value_at(Index i) { return static_cast<int>((i + 5) * 37 % 101) - 50; }

void check_arithmetic_and_logic(const Queue& q) {
  double product = 0;
  float low = 0;
  short high = 0;
  bool all = false;
  bool any = false;
  unsigned common = 0;
  Index seen = 0;
  unsigned char parity = 0;
  parallel_reduce(
      q, count,
      SMALTI_LAMBDA(Index i, double& p, float& l, short& h, bool& a, bool& o, unsigned& c, Index& s,
                    unsigned char& x) {
        p *= i % 1000 == 0 ? 2 : 1;
        Min<float>::join(l, static_cast<float>(value_at(i)));
        Max<short>::join(h, static_cast<short>(value_at(i) - 100));
        a = a && i != 17'000;
        o = o || i == 17'000;
        c &= static_cast<unsigned>(i) | 0x30;
        s |= Index{1} << i % 40;
        x ^= i == 3 || i == 15'000 || i == 20'000 ? 5 : 0;
      },
      Prod(product), Min(low), Max(high), LAnd(all), LOr(any), BAnd(common), BOr(seen), BXor(parity));
  EXPECT_EQ(std::tuple(product, low, high, all, any), std::tuple(0x1p21, -50.0F, short{-50}, false, true));
  EXPECT_EQ(std::tuple(common, seen, int{parity}), std::tuple(0x30U, (Index{1} << 40) - 1, 5));
}

TEST(Reducers, ArithmeticAndLogicAtOnce) { check_arithmetic_and_logic(make_queue()); }

void check_locations(const Queue& q) {
  ValueLoc<int> low{};
  ValueLoc<double, int> high{};
  MinMaxLocValue<int> both{};
  parallel_reduce(
      q, count,
      SMALTI_LAMBDA(Index i, ValueLoc<int> & l, ValueLoc<double, int> & h, MinMaxLocValue<int> & b) {
        const int v = value_at(i);
        if (v < l.val) l = {v, i};
        if (v > h.val) h = {static_cast<double>(v), static_cast<int>(i)};
        if (v < b.min_val) b.min_val = v, b.min_loc = i;
        if (v > b.max_val) b.max_val = v, b.max_loc = i;
      },
      MinLoc(low), MaxLoc(high), MinMaxLoc(both));
  EXPECT_EQ(std::tuple(low.val, low.loc, high.val, high.loc), std::tuple(-50, Index{96}, 50.0, 25));
  EXPECT_EQ(std::tuple(both.min_val, both.min_loc, both.max_val, both.max_loc),
            std::tuple(-50, Index{96}, 50, Index{25}));
}

TEST(Reducers, LocationsTakeTheFirstOfEqualValues) {
  check_locations(on_cpu() ? Queue::cpu(3) : make_queue());
}

struct Moments {
  Index count = 0;
  double sum = 0;
  SMALTI_FUNCTION Moments& operator+=(const Moments& other) {
    count += other.count;
    sum += other.sum;
    return *this;
  }
};

/// Has no operators.
struct Span {
  Index first, last;
};
struct Cover : Reducer<Span> {
  using Reducer::Reducer;
  SMALTI_FUNCTION static void init(Span& span) { span = {1000, -1000}; }
  SMALTI_FUNCTION static void join(Span& span, const Span& other) {
    Min<Index>::join(span.first, other.first);
    Max<Index>::join(span.last, other.last);
  }
};

void check_own_types(const Queue& q) {
  Moments moments{7, 7};
  int histogram[300] = {};  // more than passes through a GPU's exchange buffer at once
  float peaks[2][3] = {};
  Vector<Index> stays(q, 1);
  parallel_reduce(
      q, count,
      SMALTI_LAMBDA(Index i, Moments & m, int* bins, float (&p)[2][3], Index& s) {
        m += {1, 0.5};
        bins[i % 300] += 1;
        Max<float>::join(p[i % 2][i % 3], static_cast<float>(i));
        s += 2;
      },
      moments, histogram, Max(peaks), on_device(stays.device().data()));
  EXPECT_EQ(std::pair(moments.count, moments.sum), std::pair(count, 0.5 * count));
  EXPECT_EQ(std::tuple(histogram[0], histogram[210], histogram[211], histogram[299]),
            std::tuple(67, 67, 66, 66));
  EXPECT_EQ(std::pair(peaks[0][0], peaks[1][2]), std::pair(20'010.0F, 20'009.0F));
  EXPECT_EQ(stays.to_vector(q)[0], 2 * count);
}

TEST(Reducers, StructsArraysAndResultsOnTheDevice) { check_own_types(make_queue()); }

void check_extremes_of_the_league(const Queue& q, Index league, Span expected) {
  const auto policy = TeamPolicy(league, auto_size).schedule(Schedule::dynamic);
  const auto add_rank = SMALTI_LAMBDA(const Team& team, Span& span) {
    Cover::join(span, {team.league_rank(), team.league_rank()});
  };
  Span span{};
  parallel_reduce(q, policy, add_rank, Cover(span));
  EXPECT_EQ(std::pair(span.first, span.last), std::pair(expected.first, expected.last));
  Vector<Span> stays(q, 1);
  parallel_reduce(q, policy, add_rank, Cover(on_device(stays.device().data())));
  EXPECT_EQ(stays.to_vector(q)[0].last, expected.last);

  MinMaxValue<double> range{};
  parallel_reduce(
      q, policy,
      SMALTI_LAMBDA(const Team& team, MinMaxValue<double>& r) {
        const auto rank = static_cast<double>(team.league_rank());
        MinMax<MinMaxValue<double>>::join(r, {rank, rank});
      },
      MinMax(range));
  EXPECT_EQ(range.min_val, league > 0 ? 0 : HUGE_VAL);
  EXPECT_EQ(range.max_val, league > 0 ? 16 : -HUGE_VAL);
}

TEST(Reducers, AValueWithNoPlusEqualsOverADynamicLeague) {
  check_extremes_of_the_league(make_queue(), 17, {0, 16});
}
TEST(Reducers, AnEmptyLeagueGivesTheIdentity) {
  check_extremes_of_the_league(make_queue(), 0, {1000, -1000});
}

/// Terms of many sizes, so that any change of order changes the bits.
float uneven_sum(const Queue& q, const TeamPolicy<>& policy) {
  float sum = 0;
  parallel_reduce(
      q, policy,
      SMALTI_LAMBDA(const Team& team, float& part) {
        const Index rank = team.league_rank();
        for (Index i = 0; i <= rank % 7; ++i) part += static_cast<float>(value_at(rank + i) << rank % 16) / 3;
      },
      sum);
  return sum;
}

TEST(Reducers, SameBitsEveryRunUnderEitherSchedule) {
  const Queue q = on_cpu() ? Queue::cpu(3) : make_queue();
  for (const Schedule schedule : {Schedule::fixed, Schedule::dynamic}) {
    for (const Index league : {40, on_cpu() || on_gpu() ? 30'001 : 5'001}) {
      const auto policy = TeamPolicy(league, 3, 2).schedule(schedule).chunk_size(league % 4);
      const float first = uneven_sum(q, policy);
      for (int run = 0; run < 20; ++run) ASSERT_EQ(uneven_sum(q, policy), first);
    }
  }
}

}  // namespace smalti::testing::reducer_test

namespace {

struct Namesake {  // of one in range_test.cpp
  SMALTI_FUNCTION void operator()(smalti::Index /*i*/, int& sum) const { sum += 2; }
};

TEST(RangeOfNamesakes, RunsTheSecondFilesOwn) {
  int sum = 0;
  parallel_reduce(smalti::testing::make_queue(), 1, Namesake{}, sum);
  EXPECT_EQ(sum, 2);
}

}  // namespace
