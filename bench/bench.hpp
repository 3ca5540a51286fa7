// One run of the benchmarks: its settings, and how a case is checked, timed and reported.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <smalti/smalti.hpp>

#include "support/message.hpp"
#include "support/numbers.hpp"

namespace smalti::bench {

using detail::message;
using namespace testing;

using Shape = BlockShape;

struct Settings {
  bool quick = false;
  bool json = false;
  std::vector<Shape> shapes;
  std::vector<std::string> files;
  std::vector<std::string> ops;  ///< Empty for all.
  ScalarType type = ScalarType::f64;
  std::uint64_t seed = 1;
};

/// One way to compute a case. `run` queues the work on the benchmark's queue.
struct Contender {
  std::string name;
  std::function<void()> run;
  double setup_seconds = 0;
};

struct Case {
  std::string suite, op, name;
  double flops;
  double bytes;  ///< The least that must move: each input read once, and each output written once.
  Contender ours;
  std::vector<Contender> peers;
  std::function<void()> reset;  ///< Gives the outputs their first values, or poison where they are not read.
  std::function<double()> error;  ///< Of the outputs after one run, against an independent reference.
  double tolerance;
  int calls = 1;  ///< That one run stands for; times are reported for each.
};

struct Row {
  std::string suite, op, name, peer;  ///< Without a peer, that is "none" and its times are NaN.
  double seconds, setup_seconds, peer_seconds, peer_setup_seconds, flops, floor_seconds, error;
  bool right;
};

class Bench {
 public:
  Bench(const Queue& q, Settings settings) : q_(q), settings_(std::move(settings)) {}

  const Queue& queue() const { return q_; }
  const Settings& settings() const { return settings_; }
  /// SYCL and OpenMP devices on the host's processor count too.
  bool on_cpu() const { return !q_.device().gpu; }

  /// Whether cases of that name are to run. Suites ask before a costly set-up.
  bool wants(const std::string& op) const {
    return settings_.ops.empty() || std::ranges::count(settings_.ops, op) > 0;
  }
  /// Checks and times every contender, and reports ours beside the fastest peer that was right.
  void measure(const Case& c);
  /// Prints the table, unless the output is JSON. Gives whether all of our results were right.
  bool finish() const;

 private:
  double floor_seconds(const Case& c);

  Queue q_;
  Settings settings_;
  std::vector<Row> rows_;
  std::optional<double> peak_flops_;
  std::optional<double> bandwidth_;
};

/// Calls `body(T{})` with the run's scalar type.
template <bool WithHalf, class Body>
void with_type(const Bench& bench, const Body& body) {
  switch (bench.settings().type) {
    case ScalarType::f32: return body(float{});
    case ScalarType::f64: return body(double{});
    case ScalarType::c32: return body(std::complex<float>{});
    case ScalarType::c64: return body(std::complex<double>{});
    case ScalarType::f16:
      if constexpr (WithHalf) return body(half{});
  }
  throw InvalidArgument("this suite has no f16 cases");
}

/// The real operations in one multiply-add.
template <class T>
constexpr double flops_per_term = is_complex<T> ? 8 : 2;

/// On `side` x `side` elements, in float and double alone.
void measure_vectors(Bench& bench, const char* suite, Index side, Random& random);
void measure_inverse(Bench& bench, const char* suite, Index n, Index count, Random& random);
/// In a fixed order, with 30 entries or more.
void measure_stack(Bench& bench, const char* suite, const Shape& shape, Index entries, Random& random);

void batched_suite(Bench& bench);
void dense_suite(Bench& bench);
void inverse_suite(Bench& bench);
void stack_suite(Bench& bench);
void block_sparse_suite(Bench& bench);
void spmm_suite(Bench& bench);
void triangular_suite(Bench& bench);
void team_suite(Bench& bench);
void untuned_suite(Bench& bench);

}  // namespace smalti::bench
