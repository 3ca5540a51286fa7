// The search for a shape's launch parameters. Each candidate runs two stacks like a host code's, with runs of
// 30 entries: one over many operands, and one over few enough to stay in cache. The operands are small whole
// numbers, so a right result is exact in any order.
#include <chrono>
#include <future>
#include <random>
#include <thread>

#include <smalti/tuning.hpp>

#include "backend/dispatch.hpp"
#include "ops/checks.hpp"
#include "ops/tuning_table.hpp"
#include "sparse/array.hpp"

namespace smalti {
namespace detail {
namespace {

using Clock = std::chrono::steady_clock;
double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

template <class T>
class Workload {
 public:
  Workload(const Queue& q, ScalarType type, const BlockShape& s, bool transpose_b) : q_(q) {
    const double flops = (is_complex<T> ? 8.0 : 2.0) * static_cast<double>(s.m * s.n * s.k);
    const double budget = q.device().kind == DeviceKind::cpu ? 2e8 : 4e10;  // a few milliseconds
    const Index most_elements = (Index{256} << 20) / Index{sizeof(T)};
    const Index runs = std::clamp<Index>(static_cast<Index>(budget / flops) / run, 1,
                                         std::min<Index>(1000, most_elements / (s.m * s.n)));
    const Index operands = std::min(runs * run / 3, most_elements / (std::max(s.m, s.n) * s.k));
    flops_ = 2 * flops * static_cast<double>(runs * run);
    std::mt19937 random(1);
    period_.resize(8191);
    for (T& value : period_)
      value = number<T>(static_cast<double>(random() % 5) - 2, static_cast<double>(random() % 5) - 2);
    for (const Index choice : {operands, divide_up(operands, 10)}) {
      const auto any = [&] { return static_cast<Index>(random()) % choice; };
      for (Index i = 0; i < runs * run; ++i)
        entries_.insert(entries_.end(), {any() * s.m * s.k, any() * s.k * s.n, i / run * s.m * s.n});
    }
    stack_ = {q, std::ssize(entries_), sparse::Lifetime::lasting};
    q.copy(entries_.data(), std::ssize(entries_), stack_.data());
    a_ = filled(operands * s.m * s.k);
    b_ = filled(operands * s.k * s.n);
    c_ = filled(runs * s.m * s.n);
    const auto whole = [](const sparse::Array<T>& pool) { return contiguous(pool.data(), pool.size()); };
    problem_ = {type,
                {1},
                {s, {stack_.data(), true}, runs * run, 3, 0, false, false, transpose_b, StackOrder::free},
                whole(a_),
                whole(b_),
                whole(c_),
                q.backend()->faults().stray_block()};
    for (int i = 0; i < 300; ++i)
      add_probe(i == 0 ? c_.size() - 1 : static_cast<Index>(random()) % (s.m * s.n));
  }

  StackProblem with(const Tuned& tuned) const {
    StackProblem p = problem_;
    p.tuned = tuned;
    return p;
  }

  /// Throws DeviceError for a wrong result.
  double gflops(const StackTuning::Trial& trial, const Tuned& tuned, double least_seconds) const {
    StackProblem p = with(tuned);
    StackProblem cached = p;
    cached.stack.entries.data = stack_.data() + 3 * p.stack.count;
    fill(c_);
    const auto time = [&](Index calls) {
      const Clock::time_point start = Clock::now();
      for (const StackProblem* stack : {&p, &cached}) {
        for (Index i = 0; i < calls; ++i) trial(*stack);
      }
      q_.wait();
      return seconds_since(start) / static_cast<double>(calls);
    };
    time(1);
    const Index block = p.stack.shape.m * p.stack.shape.n;
    const std::vector<T> first = sparse::fetch(q_, c_.data(), block);
    const T last = sparse::fetch(q_, c_.data() + c_.size() - 1);
    for (const auto& [at, value] : probes_) {
      if (!equals((at < block ? first[at] : last) - value, 0))
        throw DeviceError("tuning: a candidate gave a wrong result");
    }
    const auto calls = static_cast<Index>(least_seconds / time(1)) + 1;
    return flops_ / std::min(time(calls), time(calls)) * 1e-9;
  }

 private:
  static constexpr Index run = 30;

  T value(Index at) const { return period_[at % period_.size()]; }

  void fill(const sparse::Array<T>& pool) const {
    q_.copy(period_.data(), std::min(pool.size(), std::ssize(period_)), pool.data());
    for (Index done = std::ssize(period_); done < pool.size(); done *= 2)
      q_.copy(pool.data(), std::min(done, pool.size() - done), pool.data() + done);
    q_.wait();
  }
  sparse::Array<T> filled(Index size) const {
    sparse::Array<T> pool(q_, size, sparse::Lifetime::lasting);
    fill(pool);
    return pool;
  }

  /// Works out what an element of c must become.
  void add_probe(Index at) {
    const auto [m, n, k] = problem_.stack.shape;
    const Piece<T> b = b_block<T>(nullptr, n, k, problem_.stack.transpose_b);
    T sum = value(at);
    for (Index i = 0; i < 2 * run; ++i) {
      const Index e = i / run * problem_.stack.count + at / (m * n) * run + i % run;
      for (Index l = 0; l < k; ++l) {
        sum += value(entries_[3 * e] + at % m + l * m) *
               value(entries_[3 * e + 1] + l * b.row_stride + at / m % n * b.col_stride);
      }
    }
    probes_.emplace_back(at, sum);
  }

  const Queue& q_;
  double flops_;
  std::vector<T> period_;  // that each pool repeats
  std::vector<Index> entries_;
  std::vector<std::pair<Index, T>> probes_;
  sparse::Array<Index> stack_;
  sparse::Array<T> a_, b_, c_;
  StackProblem problem_;
};

struct Attempt {
  StackTuning::Trial trial;
  Tuned tuned;
  double gflops = 0;
};

/// Kernels are made side by side on all cores, and then timed one after another.
template <class T>
Tuned search(StackTuning& tuning, const Workload<T>& work, Clock::time_point start, double seconds,
             TuningResult& result, const std::function<void(const TuningResult&)>& progress) {
  const std::vector<StackTuning::Candidate> candidates = tuning.candidates(work.with({}));
  const std::size_t cores = std::clamp(std::thread::hardware_concurrency(), 1U, 16U);
  const auto suits_both_layouts = [&](const Tuned& tuned) {
    StackProblem other = work.with(tuned);
    other.stack.transpose_b = !other.stack.transpose_b;
    return tuning.objection(other).empty();
  };
  Attempt usual;
  Attempt best;
  double slowest_wait = 0;
  const auto has_time = [&](double needed) {
    return !usual.trial || seconds_since(start) + needed < 0.9 * seconds;
  };
  for (std::size_t first = 0; first < candidates.size() && has_time(1.5 * slowest_wait); first += cores) {
    const Clock::time_point begun = Clock::now();
    std::vector<std::future<StackTuning::Trial>> trials;
    for (std::size_t i = first; i < std::min(first + cores, candidates.size()); ++i)
      trials.push_back(
          std::async(std::launch::async, [&, i] { return tuning.prepare(work.with(candidates[i][0])); }));
    for (const auto& trial : trials) trial.wait();
    slowest_wait = std::max(slowest_wait, seconds_since(begun));
    for (std::size_t i = 0; i < trials.size(); ++i) {
      const StackTuning::Trial trial = trials[i].get();
      for (const Tuned& tuned : candidates[first + i]) {
        if (!has_time(0)) break;
        const Attempt attempt{trial, tuned, work.gflops(trial, tuned, 1e-3)};
        if (!usual.trial) usual = attempt;
        if (attempt.gflops > best.gflops && suits_both_layouts(tuned)) best = attempt;
        result = {result.candidates + 1, usual.gflops, best.gflops};
        if (progress) progress(result);
      }
    }
  }
  // The best of many is partly luck, so it must beat the built-in choice once more.
  for (Attempt* attempt : {&usual, &best})
    attempt->gflops = work.gflops(attempt->trial, attempt->tuned, 5e-3);
  if (usual.gflops >= best.gflops && suits_both_layouts(usual.tuned)) best = usual;
  result = {result.candidates, usual.gflops, best.gflops};
  return best.tuned;
}

}  // namespace
}  // namespace detail

Tuner::Tuner(const Queue& q, const std::string& path)
    : q_(q), path_(path), table_(std::make_shared<detail::TuningTable>(*q.backend(), path)) {}

Index Tuner::entries() const { return table_->size(); }

bool Tuner::has(ScalarType type, const BlockShape& shape) const {
  return table_->find(type, shape).given != 0;
}

TuningResult Tuner::tune(ScalarType type, const BlockShape& shape, bool transpose_b, double seconds,
                         const std::function<void(const TuningResult&)>& progress) {
  using namespace detail;
  const Clock::time_point start = Clock::now();
  Backend& backend = *q_.backend();
  const Checks check(backend, "tune", type);
  if (backend.stack_tuning() == nullptr) check.fail("this device's stacks have no parameters");
  if (path_.empty()) check.fail("the table has no path");
  for (const Index side : {shape.m, shape.n, shape.k}) {
    if (side < 1 || side > Tuner::longest_side)
      check.fail("a side is ", side, "; it must be from 1 to ", Tuner::longest_side);
  }
  TuningResult result{};
  const Tuned best = with_blas_type(type, [&]<class T>(T) {
    return search(*backend.stack_tuning(), Workload<T>(q_, type, shape, transpose_b), start, seconds, result,
                  progress);
  });
  *table_ = TuningTable(backend, path_);  // another process may have added to it meanwhile
  table_->set(type, shape, best);
  table_->save(backend, path_);
  backend.tuning_table = nullptr;
  return result;
}

}  // namespace smalti
