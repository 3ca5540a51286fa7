// Stacks with random operands and runs of 30 entries. "Cold" has 30,000 entries over 10,000 blocks of a and
// of b; "cached" has 480,000 over 1,000. Both add unordered, as DBCSR does. The CPU takes fewer entries of
// large blocks.
#include <span>

#include "data.hpp"
#include "peers/peers.hpp"
#include "shapes.hpp"

namespace smalti::bench {
namespace {

constexpr Index run_length = 30;

enum class Order { free, grouped, shuffled };

struct SetUp {
  std::string op;
  Index entries, operands;
  Order order = Order::free;
};

/// Each side is drawn from one list, and operands have room for the largest.
struct Sides {
  std::string name;
  std::vector<Index> m, n, k;
};

template <class T>
void measure_as(Bench& bench, const char* suite, const SetUp& set_up, const Sides& sides, Random& random) {
  const Queue& q = bench.queue();
  const BlockShape most{sides.m.back(), sides.n.back(), sides.k.back()};
  const bool mixed = sides.m.size() > 1;
  const double budget = (bench.on_cpu() ? 1e9 : 1e12) / (bench.settings().quick ? 8 : 1);
  const auto product =
      static_cast<double>(most.m) * static_cast<double>(most.n) * static_cast<double>(most.k);
  const Index room = (Index{1} << 28) / std::max({most.m * most.k, most.k * most.n, most.m * most.n});
  if (room == 0) throw InvalidArgument("the stack suite takes blocks of up to 2^28 elements");
  const Index runs = std::clamp<Index>(static_cast<Index>(budget / product) / run_length, 1,
                                       std::min(room, set_up.entries / run_length));
  const Index operands = std::min(room, set_up.operands);

  std::vector<MixedStackEntry<int>> entries;
  double flops = 0;
  const auto any = [&](const std::vector<Index>& list) {
    return static_cast<int>(list[pick(random, 0, std::ssize(list) - 1)]);
  };
  for (Index run = 0; run < runs; ++run) {
    const int m = any(sides.m);
    const int n = any(sides.n);
    for (Index i = 0; i < run_length; ++i) {
      const auto block = [&](Index size) { return static_cast<int>(pick(random, 0, operands - 1) * size); };
      entries.push_back({m, n, any(sides.k), block(most.m * most.k), block(most.k * most.n),
                         static_cast<int>(run * most.m * most.n)});
      flops += flops_per_term<T> * m * n * entries.back().k;
    }
  }
  const RandomArray<T> a(q, operands * most.m * most.k, random);
  const RandomArray<T> b(q, operands * most.k * most.n, random);
  const RandomArray<T> c(q, runs * most.m * most.n, random);

  std::vector<MixedStackEntry<int>> given = entries;
  if (set_up.order == Order::shuffled) std::ranges::shuffle(given, random);
  std::vector<StackEntry<int>> offsets;
  for (const auto& e : given) offsets.push_back({e.a, e.b, e.c});
  const Vector<MixedStackEntry<int>> shaped(q, given);
  const Vector<StackEntry<int>> plain(q, offsets);
  StackView stack = mixed ? device_stack(most, shaped.const_device().data(), std::ssize(given))
                          : device_stack(most, plain.const_device().data(), std::ssize(given));
  if (set_up.order != Order::shuffled)
    stack = set_up.order == Order::free ? stack.unordered() : stack.grouped();

  const auto error = [&, checked = sample_of(runs, 6, random)] {
    double worst = 0;
    for (const Index run : checked) {
      const auto& head = entries[run * run_length];
      const std::vector<T> found = c.fetch(head.c, Index{head.m} * head.n);
      for (const Index at : sample_of(std::ssize(found), 40, random)) {
        ExactSum<T> sum;
        sum.add(widen(c[head.c + at]));
        for (const auto& e : std::span(&head, run_length)) {
          for (Index l = 0; l < e.k; ++l)
            sum.add(widen(a[e.a + at % e.m + l * e.m]) * widen(b[e.b + l + at / e.m * e.k]));
        }
        worst = std::max(worst, sum.error_of(widen(found[at])));
      }
    }
    return worst;
  };
  const auto pool = [](const RandomArray<T>& array) { return VectorView(array.data(), array.size()); };
  const double share = flops / flops_per_term<T> / product / static_cast<double>(entries.size());
  const double touched = 1 - std::exp(-static_cast<double>(entries.size()) / static_cast<double>(operands));
  const double elements =
      touched * static_cast<double>(a.size() + b.size()) + 2 * static_cast<double>(c.size());
  bench.measure({suite,
                 set_up.op,
                 sides.name,
                 flops,
                 share * elements * sizeof(T),
                 {"smalti", [&] { multiply_stack(q, stack, pool(a), pool(b), pool(c)); }},
                 stack_peers(q, {bench.settings().type, entries, a.data(), b.data(), c.data()}),
                 [&] { c.restore(); },
                 error,
                 tolerance<T>(run_length * most.k)});
}

}  // namespace

void measure_stack(Bench& bench, const char* suite, const Shape& s, Index entries, Random& random) {
  const SetUp set_up{"stack", entries, entries / 3 + 1, Order::grouped};
  const Sides sides{message(cli::name_of(s), " x", entries), {s.m}, {s.n}, {s.k}};
  with_type<false>(bench, [&]<class T>(T) { measure_as<T>(bench, suite, set_up, sides, random); });
}

void stack_suite(Bench& bench) {
  const Settings& settings = bench.settings();
  Random random(settings.seed);
  const auto measure = [&](const SetUp& set_up, const Sides& sides) {
    if (!bench.wants(set_up.op)) return;
    with_type<false>(bench, [&]<class T>(T) { measure_as<T>(bench, "stack", set_up, sides, random); });
  };
  const auto measure_all = [&](const std::vector<SetUp>& set_ups, const std::vector<Shape>& shapes) {
    for (const SetUp& set_up : set_ups) {
      for (const Shape& s : shapes) measure(set_up, {cli::name_of(s), {s.m}, {s.n}, {s.k}});
    }
  };
  std::vector<Shape> cubes;
  for (const Index side : {4, 5, 8, 13, 16, 23, 32, 45, 64}) cubes.push_back({side, side, side});
  const std::vector<Shape>& shapes = settings.shapes.empty() ? cubes : settings.shapes;
  measure_all({{"cold", 30'000, 10'000}, {"cached", 480'000, 1000}}, shapes);
  if (settings.quick) return;
  measure_all({{"cold_ordered", 30'000, 10'000, Order::grouped},
               {"cached_ordered", 480'000, 1000, Order::grouped},
               {"cold_unsorted", 30'000, 10'000, Order::shuffled}},
              shapes);
  if (!settings.shapes.empty()) return;
  measure_all({{"cold_other", 30'000, 10'000}, {"cached_other", 480'000, 1000}},
              {{29, 31, 23}, {96, 96, 96}, {81, 9, 9}, {256, 16, 16}});
  for (const auto& [name, sides] : {std::pair<std::string, std::vector<Index>>{"5 and 13", {5, 13}},
                                    {"4, 9, 22 and 32", {4, 9, 22, 32}},
                                    {"13, 45 and 80", {13, 45, 80}}}) {
    measure({"mixed", 30'000, 10'000}, {name, sides, sides, sides});
  }
}

}  // namespace smalti::bench
