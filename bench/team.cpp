// What launching and reducing cost, by the host's clock. Team cases have a league of 10,000, the automatic
// team size and a vector length of 4.
#include "data.hpp"
#include "peers/peers.hpp"

namespace smalti::bench {
namespace {

using Kind = TeamJob::Kind;

template <int Doubles>
struct Idle {
  double ballast[Doubles];
  SMALTI_FUNCTION void operator()(const Team& /*team*/) const {}
};

/// An empty loop has no result to check, so the same launch is checked with a body that counts the teams.
template <int Doubles>
struct CountTeams {
  double* counter;
  Idle<Doubles> ballast;
  SMALTI_FUNCTION void operator()(const Team& team) const {
    single(PerTeam(team), [&] { atomic_add(counter, 1); });
  }
};

struct AddOne {
  SMALTI_FUNCTION void operator()(const Team& /*team*/, double& sum) const { sum += 1; }
  SMALTI_FUNCTION void operator()(const Team& /*team*/, double (&sums)[16]) const {
    for (double& sum : sums) sum += 1;
  }
};

struct Extremes {
  SMALTI_FUNCTION void operator()(const Team& team, MinMaxValue<double>& range) const {
    const auto rank = static_cast<double>(team.league_rank());
    MinMax<MinMaxValue<double>>::join(range, {rank, rank});
  }
};

struct Dot {
  const double* x;
  const double* y;
  SMALTI_FUNCTION void operator()(Index i, double& sum) const { sum += x[i] * y[i]; }
};

struct Bilinear {
  const double* x;
  const double* y;
  const double* a;
  SMALTI_FUNCTION void operator()(const Team& team, double& sum) const {
    const Index n = team.league_size();
    const Index i = team.league_rank();
    double row = 0;
    parallel_reduce(
        TeamThreadRange(team, n), [&](Index j, double& part) { part += a[i * n + j] * x[j]; }, row);
    single(PerTeam(team), [&] { sum += y[i] * row; });
  }
};

class Cases {
 public:
  explicit Cases(Bench& bench) : bench_(bench), q_(bench.queue()), random_(bench.settings().seed) {}

  template <int Doubles>
  void launches(const char* name, int count) {
    Vector<double> teams(q_, 1);
    parallel_for(q_, policy_, CountTeams<Doubles>{teams.device().data(), {}});
    const double error = teams.to_vector(q_)[0] == league ? 0 : 1;
    const auto then_wait = [this, count](const auto& launch) {
      return [this, count, launch] {
        for (int i = 0; i < count; ++i) launch();
        q_.wait();
      };
    };
    Contenders peers = team_peers(q_, {Doubles > 1 ? Kind::large_functor : Kind::empty, league, 0});
    for (Contender& peer : peers) peer.run = then_wait(peer.run);
    const Idle<Doubles> idle{};
    bench_.measure({"team",
                    "launch",
                    name,
                    0,
                    0,
                    {"smalti", then_wait([&] { parallel_for(q_, policy_, idle); })},
                    peers,
                    [] {},
                    [&] { return error; },
                    0,
                    count});
  }

  void sums() {
    const int size = team_size_recommended(q_, policy_, AddOne{}, out_[0]);
    reduction(
        "sum of a double", {Kind::sum, league, size},
        [&] { parallel_reduce(q_, policy_, AddOne{}, out_[0]); },
        [&] { return out_[0] == league * size ? 0.0 : 1.0; });
    const int size16 = team_size_recommended(q_, policy_, AddOne{}, out_);
    reduction(
        "sum of 16 doubles", {Kind::sum_of_16, league, size16},
        [&] { parallel_reduce(q_, policy_, AddOne{}, out_); },
        [&] { return std::count(out_, out_ + 16, league * size16) == 16 ? 0.0 : 1.0; });
    const auto extremes = [&] {
      MinMaxValue<double> range{};
      parallel_reduce(q_, TeamPolicy(17, auto_size, 4), Extremes{}, MinMax(range));
      out_[0] = range.min_val;
      out_[1] = range.max_val;
    };
    reduction("min and max over 17 teams", {Kind::min_max, 17, 1}, extremes,
              [&] { return out_[0] == 0 && out_[1] == 16 ? 0.0 : 1.0; });
  }

  void dot(Index n) {
    const RandomArray<double> x(q_, n, random_);
    const RandomArray<double> y(q_, n, random_);
    ExactSum<double> expected;
    for (Index i = 0; i < n; ++i) expected.add(widen(x[i]) * widen(y[i]));
    reduction(
        message("dot product of ", n), {Kind::dot, n, 0, x.data(), y.data()},
        [&] { parallel_reduce(q_, n, Dot{x.data(), y.data()}, out_[0]); },
        [&] { return expected.error_of(out_[0]); }, 2 * n);
  }

  void bilinear(Index n) {
    const RandomArray<double> x(q_, n, random_);
    const RandomArray<double> y(q_, n, random_);
    const RandomArray<double> a(q_, n * n, random_);
    ExactSum<double> expected;
    for (Index e = 0; e < n * n; ++e) expected.add(widen(y[e / n]) * widen(a[e]) * widen(x[e % n]));
    reduction(
        message("y' A x of ", n, " x ", n), {Kind::bilinear, n, 0, x.data(), y.data(), a.data()},
        [&] {
          parallel_reduce(q_, TeamPolicy(n, auto_size), Bilinear{x.data(), y.data(), a.data()}, out_[0]);
        },
        [&] { return expected.error_of(out_[0]); }, n * n + 2 * n);
  }

 private:
  void reduction(const std::string& name, TeamJob job, const std::function<void()>& ours,
                 const std::function<double()>& error, Index doubles_read = 0) {
    job.out = out_;
    const auto size = static_cast<double>(doubles_read);
    bench_.measure({"team",
                    "launch",
                    name,
                    job.kind == Kind::dot ? size : 2 * size,
                    8 * size,
                    {"smalti", ours},
                    team_peers(q_, job),
                    [&] { std::fill_n(out_, 16, std::nan("")); },
                    error,
                    1e-14});
  }

  static constexpr Index league = 10'000;
  Bench& bench_;
  Queue q_;
  Random random_;
  TeamPolicy<> policy_{league, auto_size, 4};
  double out_[16] = {};
};

}  // namespace

void team_suite(Bench& bench) {
  const bool quick = bench.settings().quick;
  Cases cases(bench);
  cases.launches<1>("empty loop and wait", 1);
  cases.launches<1>("empty loop, 1000 queued", 1000);
  cases.launches<1000>("8000-byte functor, 1000 queued", 1000);
  cases.sums();
  for (const Index n : {10'000, 1'000'000, quick ? 10'000'000 : 100'000'000}) cases.dot(n);
  cases.bilinear(quick ? 2048 : 8192);
}

}  // namespace smalti::bench
