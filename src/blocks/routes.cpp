#include "blocks/routes.hpp"

#include <smalti/parallel.hpp>

#include "portable/operations.hpp"

namespace smalti::detail::blocks {
namespace {

struct CountPairs {
  Blocks a, b, c;
  SMALTI_FUNCTION void operator()(Index p, Tally& tally) const {
    const Index row = a.rows[p];
    const Index inner = a.columns[p];
    const Index targets = c.end(row) - c.begin(row);
    tally += Tally::of(smaller(targets, b.end(inner) - b.begin(inner)), a.height(row), a.width(inner));
    tally.lookups += static_cast<double>(targets);
  }
};

/// The strips that the rows of c touch, if each strip had so many block columns.
struct CountStrips {
  Blocks c;
  unsigned columns;
  SMALTI_FUNCTION void operator()(Index p, Index& count) const {
    count +=
        p == 0 || c.rows[p] != c.rows[p - 1] || c.columns[p] / columns != c.columns[p - 1] / columns ? 1 : 0;
  }
};

/// In cycles of one core or multiprocessor, for doubles. The constants come from an EPYC and an H100.
class Costs {
 public:
  Costs(const Job& job, const Tally& tally) : job_(job), t_(tally), c_(job.product.c) {}

  double width() const { return per_column(job_.frame.cols->sizes.total()); }
  double terms() const { return t_.areas * width(); }

  double rows_on_cpu() const {
    return smaller(8 * t_.products + terms() / 1.5, 40 * t_.products + terms() / 10);
  }
  double dense_on_cpu() const { return dense_terms() / 14 + 2 * dense_elements(); }
  double rows_on_gpu(int multiprocessors) const {
    const double idle = larger(1.0, 16.0 * multiprocessors / static_cast<double>(c_.count));
    return idle * (50 * t_.products + terms() / 3);
  }
  double dense_on_gpu() const { return 1.2e7 + dense_terms() / 112 + 1.5 * dense_elements(); }

  /// Each entry has a task for every tile of the largest block.
  double stacks() const {
    const auto tiles = static_cast<double>(divide_up(job_.frame.rows->largest, 32) *
                                           divide_up(job_.frame.cols->largest, 32));
    return 6e7 + (400 + 10 * tiles) * t_.products + terms() / 10 + 2.2 * static_cast<double>(c_.elements);
  }

  /// It counts the tasks only if it may beat `rival`.
  double strips(const Queue& q, double rival) const {
    const double groups = per_column(job_.frame.cols->padded(cell_side)) / cell_side;
    const double arithmetic = 9e7 + 12 * t_.products + 14 * t_.cells * groups;
    if (arithmetic > rival) return arithmetic;
    const StripShape shape = strip_shape_for(job_);
    const double block_rows =
        shape.strip_groups(true) * cell_side / larger<double>(m() / rows(), shape.row_groups * cell_side);
    const double block_cols = shape.strip_groups(false) / groups;
    Index touched = 0;
    parallel_reduce(q, "smalti::count_strips", c_.count,
                    CountStrips{c_, static_cast<unsigned>(larger(1.0, block_cols))}, touched);
    const double tiles = rows() / block_rows / per_column(1) / block_cols;
    const double tasks = smaller(tiles, static_cast<double>(touched) / 2);
    const double lengths = t_.lookups / static_cast<double>(c_.count) * block_rows +
                           per_column(job_.product.b.count) * block_cols;
    return arithmetic +
           tasks * (2000 + 25 * smaller(lengths, 2 * static_cast<double>(job_.inner.sizes.count())));
  }

 private:
  double per_column(Index total) const {
    return static_cast<double>(total) / static_cast<double>(job_.frame.cols->sizes.count());
  }
  double rows() const { return static_cast<double>(c_.last_row - c_.first_row); }
  double m() const {
    return static_cast<double>(job_.frame.rows->sizes.start(c_.last_row) -
                               job_.frame.rows->sizes.start(c_.first_row));
  }
  double n() const { return static_cast<double>(job_.frame.cols->sizes.total()); }
  double k() const { return static_cast<double>(job_.inner.sizes.total()); }
  double dense_terms() const { return m() * n() * k(); }
  double dense_elements() const { return m() * k() + k() * n() + m() * n(); }

  const Job& job_;
  Tally t_;
  const Blocks& c_;
};

}  // namespace

Tally tally_of(const Queue& q, const Blocks& a, const Blocks& b, const Blocks& c) {
  const Span span = blocks_in(q, a, c.first_row, c.last_row);
  Tally tally{};
  parallel_reduce(q, "smalti::count_products", RangePolicy(span.first, span.last), CountPairs{a, b, c},
                  tally);
  return tally;
}

Estimate estimate_routes(const Queue& q, const Job& job, const Tally& tally) {
  const BlockProduct& p = job.product;
  const Span span = blocks_in(q, p.a, p.c.first_row, p.c.last_row);
  const Costs costs(job, tally);
  const bool cpu = q.device().kind == DeviceKind::cpu;
  std::pair sparse(cpu ? costs.rows_on_cpu() : costs.rows_on_gpu(q.device().units), Route::rows);
  if (!q.backend()->portable_only() && q.backend()->strip_kernel() != nullptr) {
    if (!p.a.row_major) sparse = std::min(sparse, {costs.stacks(), Route::stacks});
    sparse = std::min(sparse, {costs.strips(q, sparse.first), Route::strips});
  }
  const bool dense = (cpu ? costs.dense_on_cpu() : costs.dense_on_gpu()) < sparse.first;
  return {{span.first, span.last, job.frame.cols->sizes.count(), tally.products, costs.terms()},
          dense ? Route::dense : sparse.second,
          sparse.second};
}

void follow(const Queue& q, Route route, const Job& job, const BlockWork& work) {
  Backend& backend = *q.backend();
  if (route == Route::dense) return multiply_densely(q, job);
  if (route == Route::stacks) return multiply_by_stacks(q, job, work);
  if (route == Route::strips) return multiply_by_strips(q, *backend.strip_kernel(), job, work);
  if (backend.portable_only() || !backend.multiply_blocks(job.product, work))
    portable::multiply_blocks(q, job.product);
}

}  // namespace smalti::detail::blocks
