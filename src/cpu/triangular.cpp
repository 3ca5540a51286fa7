// The CPU's plan for a triangular solve. It stores the rows in the order of their schedule, so each thread
// streams its own.
#include <algorithm>

#include "backend/dispatch.hpp"
#include "cpu/operations.hpp"
#include "cpu/solve_schedule.hpp"
#include "cpu/substitute.hpp"

namespace smalti::detail::cpu {
namespace {

template <class T>
class Plan final : public TriangularPlan {
 public:
  Plan(ScalarType type, const LevelledTriangle& triangle, SolveSchedule schedule)
      : type_(type), triangle_(triangle), schedule_(std::move(schedule)), pivots_(triangle.pattern.rows) {
    const LowerPattern& p = triangle.pattern;
    columns_.reserve(p.entries);
    rows_.reserve(p.rows);
    offsets_.reserve(p.rows + 1);
    offsets_.push_back(0);
    for (const Index u : schedule_.order) {
      const Index end = p.left_end(u);
      for (Index e = p.offsets[u]; e < end; ++e)
        columns_.push_back(static_cast<unsigned>(triangle.row(p.columns[e])));
      rows_.push_back({static_cast<unsigned>(triangle.row(u)), static_cast<unsigned>(end - p.offsets[u])});
      offsets_.push_back(std::ssize(columns_));
    }
    values_.resize(columns_.size());
    schedule_.order = std::vector<Index>();
  }

  void set_values(const Queue& q, const Dense& values) override {
    Threads& threads = threads_of(*q.backend());
    threads.perform([=, this, &threads] { gather(threads, values); });
  }
  void solve(const Queue& q, const Dense& b, const Dense& x) const override {
    Threads& threads = threads_of(*q.backend());
    threads.perform([=, this, &threads] { substitute_all(threads, b, x); });
  }
  Index bytes() const override {
    const auto of = []<class U>(const std::vector<U>& array) {
      return static_cast<Index>(array.capacity() * sizeof(U));
    };
    return triangle_.pattern_bytes + of(schedule_.starts) + of(rows_) + of(offsets_) + of(columns_) +
           of(values_) + of(pivots_);
  }

 private:
  void gather(Threads& threads, const Dense& values) {
    const LowerPattern& p = triangle_.pattern;
    const int count = threads.worth(2.0 * static_cast<double>(p.entries + 4 * p.rows));
    Index singular_row = no_row;
    bool divides = false;
#pragma omp parallel for num_threads(count) reduction(min : singular_row) reduction(|| : divides)
    for (Index at = 0; at < p.rows; ++at) {
      const Index u = triangle_.row(rows_[at].row);
      for (Index e = 0; e < rows_[at].length; ++e)
        values_[offsets_[at] + e] = -p.value<T>(values, p.offsets[u] + e);
      const T stored = triangle_.needs_pivots ? p.stored_diagonal<T>(values, u) : number<T>(1);
      if (equals(stored, 0)) singular_row = std::min<Index>(singular_row, rows_[at].row);
      pivots_[at] = p.unit ? number<T>(1) : stored;
      divides = divides || !has_reciprocal(pivots_[at]);
    }
    if (!divides && !p.unit) {
#pragma omp parallel for num_threads(count)
      for (T& pivot : pivots_) pivot = number<T>(1) / pivot;
    }
    singular_row_ = singular_row;
    divides_ = divides;
    refuse_singular();
  }

  void substitute_all(Threads& threads, const Dense& b, const Dense& x) const {
    refuse_singular();
    const int parts = schedule_.parts;
    // A serial schedule leaves the threads free to take right-hand sides.
    constexpr Index group = 4;
    const Index groups = divide_up(x.cols, group);
    const auto by_columns =
        static_cast<int>(smaller<Index>(groups, threads.worth(static_cast<double>(values_.size() * x.cols))));
    const auto run = [&](const Dense& from, const Dense& to, Index first, Index last) {
      substitute({type_, rows_.data() + first, last - first, columns_.data() + offsets_[first],
                  values_.data() + offsets_[first], pivots_.data() + first, triangle_.pattern.unit, divides_},
                 from, to);
    };
    if (parts == 1) {
      return threads.run(by_columns, [&](Share share) {
        const Index first = share.begin(groups) * group;
        const Index count = share.end(groups) * group - first;
        if (count > 0)
          run(some_columns(b, type_, first, count), some_columns(x, type_, first, count), 0,
              std::ssize(rows_));
      });
    }
    const Threads all(std::min(parts, threads.count()));  // each must reach the barriers
    all.run(all.count(), [&](Share share) {
      const Index* starts = schedule_.starts.data();
      for (Index stage = 0; stage < schedule_.stages(); ++stage, starts += parts) {
        if (stage > 0 && share.size > 1) {
#pragma omp barrier
        }
        run(b, x, starts[share.begin(parts)], starts[share.end(parts)]);
      }
    });
  }

  void refuse_singular() const {
    if (singular_row_ != no_row) throw SingularMatrix(singular_row_);
  }

  ScalarType type_;
  LevelledTriangle triangle_;  // whose levels are gone
  SolveSchedule schedule_;
  std::vector<ScheduledRow> rows_;
  std::vector<Index> offsets_;
  std::vector<unsigned> columns_;
  std::vector<T> values_, pivots_;
  Index singular_row_ = no_row;
  bool divides_ = false;
};

}  // namespace

std::unique_ptr<TriangularPlan> plan_triangular(const Threads& threads, ScalarType type,
                                                const LevelledTriangle& triangle) {
  return with_blas_type(type, [&]<class T>(T) -> std::unique_ptr<TriangularPlan> {
    return std::make_unique<Plan<T>>(type, triangle, schedule_solve(triangle, threads.count()));
  });
}

}  // namespace smalti::detail::cpu
