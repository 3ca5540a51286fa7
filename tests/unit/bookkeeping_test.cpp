// The overlap and routine tests, the range set and the CPU's solve schedule, each against brute force.
#include <gtest/gtest.h>

#include <set>
#include <utility>

#include "cpu/solve_schedule.hpp"
#include "ops/checks.hpp"
#include "ops/overlap.hpp"
#include "ops/range_set.hpp"
#include "ops/routine.hpp"
#include "sparse/arrange.hpp"
#include "sparse/levels.hpp"
#include "support/sparse.hpp"

namespace smalti::detail {
namespace {

using testing::pick;
using testing::Random;

std::multiset<const char*> bytes_of(const Dense& a, Index size) {
  std::multiset<const char*> bytes;
  for (Index e = 0; e < a.count * a.rows * a.cols; ++e) {
    const Index offset =
        e % a.rows * a.row_stride + e / a.rows % a.cols * a.col_stride + e / a.rows / a.cols * a.item_stride;
    for (Index b = 0; b < size; ++b) bytes.insert(static_cast<const char*>(a.data) + offset * size + b);
  }
  return bytes;
}

TEST(Overlap, AgreesWithEnumeration) {
  Random random(1);
  const std::vector<char> pool(8000);
  const auto array = [&] {
    return Dense{pool.data() + 4000 + 4 * pick(random, -20, 20),
                 pick(random, 1, 3),
                 pick(random, 1, 4),
                 pick(random, 1, 4),
                 pick(random, -40, 40),
                 pick(random, -6, 6),
                 pick(random, -14, 14)};
  };
  for (int i = 0; i < 5000; ++i) {
    const Dense a = array();
    const Dense b = array();
    const auto in_a = bytes_of(a, 8);
    const bool shared =
        std::ranges::any_of(bytes_of(b, 4), [&](const char* byte) { return in_a.contains(byte); });
    ASSERT_EQ(overlap(a, 8, b, 4), shared) << i;
    ASSERT_EQ(overlaps_itself(a), std::ranges::adjacent_find(in_a) != in_a.end()) << i;
  }
}

TEST(RoutineTest, PassesOnlyWhatTheFullChecksPass) {
  const Queue q = Queue::cpu(1);
  const RoutineTest test(*q.backend(), ScalarType::f64);
  const Checks check(*q.backend(), "test", ScalarType::f64);
  Random random(2);
  const std::vector<double> pool(300);
  const auto number = [&](Index least, Index most) {
    constexpr std::array<Index, 7> odd{0, -1, INT64_MIN, INT64_MAX, 1 << 24, (1 << 28) - 1, Index{1} << 40};
    return pick(random, 0, 19) == 0 ? odd.at(pick(random, 0, 6)) : pick(random, least, most);
  };
  const auto array = [&] {
    const char* data = reinterpret_cast<const char*>(&pool[pick(random, 0, 99)]);
    const Index fault = pick(random, 0, 29);
    return Dense{fault == 0 ? nullptr : data + (fault == 1 ? 4 : 0),
                 number(1, 2),
                 number(1, 3),
                 number(1, 3),
                 number(0, 30),
                 number(0, 3),
                 number(0, 9)};
  };
  int passed = 0;
  for (int i = 0; i < 50'000; ++i) {
    const Argument output{"output", array()};
    const Argument input{"input", array()};
    if (!test.accessible(output.array, input.array)) continue;
    ++passed;
    ASSERT_FALSE(is_empty(output.array) || is_empty(input.array)) << i;
    ASSERT_NO_THROW(check.shapes({output, input})) << i;
    ASSERT_NO_THROW(check.access(output, {input})) << i;
  }
  EXPECT_GT(passed, 5000);
}

TEST(RangeSet, AgreesWithFlags) {
  Random random(1);
  RangeSet set;
  std::array<bool, 20> flags{};
  for (int i = 0; i < 5000; ++i) {
    const Index begin = pick(random, 0, 19);
    const Index end = pick(random, begin + 1, std::min<Index>(20, begin + 6));
    const Index first = std::find(flags.begin() + begin, flags.begin() + end, true) - flags.begin();
    ASSERT_EQ(set.first_in(begin, end).value_or(end), first);
    const bool member = pick(random, 0, 1) == 1;
    member ? set.insert(begin, end) : set.erase(begin, end);
    std::fill(flags.begin() + begin, flags.begin() + end, member);
  }
}

TEST(SolveSchedule, KeepsEveryDependencyAndUsesThreadsOnAMesh) {
  Random random(1);
  const auto a = testing::stencil_matrix<double>({40, 40, 40, true, 1}, random);
  const Queue q = Queue::cpu();
  const auto owned =
      sparse::arrange(q, a.view().descriptor(), {sparse::Selection::upper}, sparse::Lifetime::temporary);
  const sparse::Levels levels = sparse::find_levels(q, owned.view);
  const LowerPattern p{owned.view};
  const cpu::SolveSchedule schedule =
      cpu::schedule_solve({p, true, true, levels.of_row.data(), levels.count, nullptr, 0}, 4);
  ASSERT_GT(schedule.parts, 1);
  ASSERT_EQ(std::ssize(schedule.order), p.rows);
  std::vector<Index> part_of(p.rows, -1);
  for (Index part = 0; part + 1 < std::ssize(schedule.starts); ++part) {
    for (Index at = schedule.starts[part]; at < schedule.starts[part + 1]; ++at) {
      const Index u = schedule.order[at];
      for (Index e = p.offsets[u]; e < p.left_end(u); ++e) {
        const Index other = part_of[p.columns[e]];
        ASSERT_TRUE(other == part || (other >= 0 && other / schedule.parts < part / schedule.parts));
      }
      ASSERT_EQ(std::exchange(part_of[u], part), -1);
    }
  }
}

}  // namespace
}  // namespace smalti::detail
