// Substitution on the CPU. The plan stores the rows in the order of their schedule, so each thread streams
// its own. A row's entries go from its oldest unknown to its newest, which leaves a single multiply-add
// between one unknown and the next. That latency bounds short rows, and memory bandwidth long ones.
#include <algorithm>
#include <limits>
#include <numeric>

#include "backend/dispatch.hpp"
#include "backend/pivot.hpp"
#include "cpu/operations.hpp"
#include "cpu/solve_schedule.hpp"
#include "cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/triangular.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#ifndef SMALTI_CPU_TRIANGULAR_ROWS
#define SMALTI_CPU_TRIANGULAR_ROWS
namespace smalti::detail::cpu {

/// A plan's arrays by position in the schedule. The integers all have one width.
struct ScheduledRows {
  ScalarType type;
  Integers unknowns, offsets, columns;
  const void* values;
  const void* reciprocals;
  const void* diagonal;
};

}  // namespace smalti::detail::cpu
#endif

HWY_BEFORE_NAMESPACE();
namespace smalti::detail::cpu::HWY_NAMESPACE {

template <class T, class Integer>
HWY_NOINLINE void substitute_as(const ScheduledRows& rows, const Dense b, const Dense x, Index first,
                                Index last) {
  const auto* unknowns = static_cast<const Integer*>(rows.unknowns.data);
  const auto* offsets = static_cast<const Integer*>(rows.offsets.data);
  const auto* columns = static_cast<const Integer*>(rows.columns.data);
  const auto* values = static_cast<const T*>(rows.values);
  const auto* reciprocals = static_cast<const T*>(rows.reciprocals);
  const auto* diagonal = static_cast<const T*>(rows.diagonal);
  T* solution = item_data<T>(x, 0);
  const auto add = [&](Index p, T sum) {
    return multiply_add(values[p], solution[columns[p] * x.row_stride], sum);
  };

  Index p = offsets[first];
  for (Index at = first; at < last; ++at) {
    const Index end = offsets[at + 1];
    const Index u = unknowns[at];
    T sum = value_at<T>(b, u);
    if (end - p >= 8) {
      T others[3] = {};
      for (; p + 4 < end; p += 4) {
        sum = add(p, sum);
        SMALTI_UNROLL for (int i = 0; i < 3; ++i) others[i] = add(p + 1 + i, others[i]);
      }
      sum = (sum + others[0]) + (others[1] + others[2]);
    }
    for (; p < end; ++p) sum = add(p, sum);
    solution[u * x.row_stride] = divide(sum, reciprocals[at], diagonal + at);
  }
}

void substitute(const ScheduledRows& rows, const Dense& b, const Dense& x, Index first, Index last) {
  with_blas_type(rows.type, [&]<class T>(T) {
    (rows.columns.wide ? substitute_as<T, Index> : substitute_as<T, unsigned>)(rows, b, x, first, last);
  });
}

}  // namespace smalti::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace smalti::detail::cpu {

HWY_EXPORT(substitute);

namespace {

template <class T, class Integer>
class Plan final : public TriangularPlan {
 public:
  Plan(ScalarType type, const TrianglePattern& p, SolveSchedule schedule)
      : type_(type), upper_(p.upper), values_(p.columns.size()), reciprocals_(p.size), diagonal_(p.size) {
    std::vector<Index> entries;
    columns_.reserve(p.columns.size());
    sources_.reserve(p.columns.size());
    for (const Index u : schedule.order) {
      entries.resize(p.length(u));
      std::iota(entries.begin(), entries.end(), p.offsets[u]);
      std::ranges::sort(entries, {}, [&](Index e) { return std::pair(p.columns[e], e); });
      for (const Index e : entries) {
        columns_.push_back(static_cast<Integer>(p.columns[e]));
        sources_.push_back(p.sources[e]);
      }
      diagonal_sources_.insert(diagonal_sources_.end(), p.diagonal_sources.begin() + p.diagonal_offsets[u],
                               p.diagonal_sources.begin() + p.diagonal_offsets[u + 1]);
      unknowns_.push_back(static_cast<Integer>(u));
      offsets_.push_back(static_cast<Integer>(columns_.size()));
      diagonal_offsets_.push_back(std::ssize(diagonal_sources_));
    }
    schedule.order = {};
    schedule_ = std::move(schedule);
  }

  void set_values(Backend& queue, const Dense& values) override {
    threads_of(queue).perform([=, this, &queue] { gather(queue, values); });
  }
  void solve(Backend& queue, const Dense& b, const Dense& x) const override {
    threads_of(queue).perform([=, this, &queue] { substitute_all(queue, b, x); });
  }

 private:
  void gather(Backend& queue, const Dense& values) {
    const Index size = std::ssize(unknowns_);
    Threads::run(threads_of(queue).worth(2.0 * static_cast<double>(values.rows)), [&](Share share) {
      const Index entries = std::ssize(values_);
      for (Index e = share.begin(entries), end = share.end(entries); e < end; ++e) {
        values_[e] = T{} - value_at<T>(values, sources_[e]);
      }
      for (Index at = share.begin(size), end = share.end(size); at < end; ++at) {
        diagonal_[at] = gather_diagonal<T>(values, diagonal_sources_.data(), diagonal_offsets_[at],
                                           diagonal_offsets_[at + 1]);
        reciprocals_[at] = safe_reciprocal(diagonal_[at]);
      }
    });
    singular_row_ = no_row;
    for (Index at = 0; at < size; ++at) {
      const auto u = static_cast<Index>(unknowns_[at]);
      if (equals(diagonal_[at], 0)) singular_row_ = std::min(singular_row_, upper_ ? size - 1 - u : u);
    }
    refuse_singular();
  }

  void substitute_all(Backend& queue, const Dense& b, const Dense& x) const {
    refuse_singular();
    constexpr bool wide = sizeof(Integer) == 8;
    const ScheduledRows rows{
        type_,          {unknowns_.data(), wide}, {offsets_.data(), wide}, {columns_.data(), wide},
        values_.data(), reciprocals_.data(),      diagonal_.data()};
    const int parts = schedule_.parts;
    Threads::run(std::min(parts, threads_of(queue).count()), [&](Share share) {
      const Index* starts = schedule_.starts.data();
      for (Index stage = 0; stage < schedule_.stages(); ++stage, starts += parts) {
        if (stage > 0 && share.size > 1) {
#pragma omp barrier
        }
        HWY_DYNAMIC_DISPATCH(substitute)(rows, b, x, starts[share.begin(parts)], starts[share.end(parts)]);
      }
    });
  }

  static constexpr Index no_row = std::numeric_limits<Index>::max();
  void refuse_singular() const {
    if (singular_row_ != no_row) throw SingularMatrix(singular_row_);
  }

  ScalarType type_;
  bool upper_;
  SolveSchedule schedule_;
  std::vector<Integer> unknowns_, offsets_{0}, columns_;
  std::vector<Index> sources_, diagonal_offsets_{0}, diagonal_sources_;
  std::vector<T> values_;  // negated, so that a row is a chain of multiply-adds
  std::vector<T> reciprocals_, diagonal_;
  Index singular_row_ = no_row;
};

}  // namespace

std::unique_ptr<TriangularPlan> plan_triangular(const Threads& threads, ScalarType type,
                                                const TrianglePattern& pattern) {
  SolveSchedule schedule = schedule_solve(pattern, threads.count());
  return with_blas_type(type, [&]<class T>(T) -> std::unique_ptr<TriangularPlan> {
    if (std::max(pattern.size, pattern.offsets.back()) <= std::numeric_limits<unsigned>::max()) {
      return std::make_unique<Plan<T, unsigned>>(type, pattern, std::move(schedule));
    }
    return std::make_unique<Plan<T, Index>>(type, pattern, std::move(schedule));
  });
}

}  // namespace smalti::detail::cpu
#endif
