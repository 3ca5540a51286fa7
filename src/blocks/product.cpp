#include "blocks/product.hpp"

#include "blocks/launches.hpp"
#include "blocks/small_pattern.hpp"
#include "support/message.hpp"

namespace smalti::detail::blocks {
namespace {

struct Extremes {
  const double* norms;
  SMALTI_FUNCTION void operator()(Index p, double& least, Index& not_finite) const {
    least = smaller(least, norms[p]);
    not_finite += norms[p] < highest<double> ? 0 : 1;
  }
};

struct WeighNorms {
  Blocks a;
  double alpha;
  double* norms;
  SMALTI_FUNCTION void operator()(Index p) const {
    norms[p] *= alpha * static_cast<double>(a.end(a.rows[p]) - a.begin(a.rows[p]));
  }
};

/// Counts them in two arrays of real numbers.
template <class Real>
struct CountNotFinite {
  const Real* a;
  const Real* b;
  Index in_a;
  SMALTI_FUNCTION void operator()(Index i, Index& count) const {
    count += magnitude(i < in_a ? a[i] : b[i - in_a]) < highest<Real> ? 0 : 1;
  }
};

bool all_finite(const Queue& q, const Product& p) {
  const Index parts = is_complex_type(p.type) ? 2 : 1;
  const Index in_a = parts * p.a.view.elements;
  const Index in_b = p.b.view.values == p.a.view.values ? 0 : parts * p.b.view.elements;
  Index found = 0;
  const auto count = [&]<class Real>(Real) {
    const CountNotFinite<Real> body{static_cast<Real*>(p.a.view.values), static_cast<Real*>(p.b.view.values),
                                    in_a};
    parallel_reduce(q, "smalti::count_not_finite", in_a + in_b, body, found);
  };
  is_single_type(p.type) ? count(float{}) : count(double{});
  return found == 0;
}

/// What the operands' norms say. They are taken only for a filter.
class Norms {
 public:
  Norms(const Queue& q, const Product& p) : q_(q), p_(p) {}

  /// It is not active unless it may skip something.
  ProductFilter filter() {
    if (p_.threshold == 0) return {};
    take();
    const ProductFilter filter{p_.threshold, a_.data(), b_.data()};
    return filter.passes(least_a_, least_b_) && finite_ ? ProductFilter{} : filter;
  }
  /// Whether every element is finite. Norms that were taken for the filter may deny it by their overflow.
  bool finite() const { return a_.size() > 0 ? finite_ : all_finite(q_, p_); }

 private:
  void take() {
    if (a_.size() > 0) return;
    const Blocks& a = p_.a.view;
    a_ = norms_of(q_, p_.type, a);
    const bool square = p_.a.pattern == p_.b.pattern && a.values == p_.b.view.values;
    b_ = square ? a_.resized(q_, a.count, a.count, sparse::Lifetime::temporary)
                : norms_of(q_, p_.type, p_.b.view);
    parallel_for(q_, "smalti::weigh_norms", a.count,
                 WeighNorms{a, std::hypot(p_.alpha.real, p_.alpha.imag), a_.data()});
    Index not_finite[2] = {};
    parallel_reduce(q_, "smalti::survey_norms", a_.size(), Extremes{a_.data()}, Min(least_a_), not_finite[0]);
    parallel_reduce(q_, "smalti::survey_norms", b_.size(), Extremes{b_.data()}, Min(least_b_), not_finite[1]);
    finite_ = not_finite[0] + not_finite[1] == 0;
  }

  const Queue& q_;
  const Product& p_;
  Array<double> a_, b_;
  double least_a_ = 0, least_b_ = 0;
  bool finite_ = false;
};

bool adds(const Product& p) { return !is_known(p.alpha, 0) && p.a.view.count > 0 && p.b.view.count > 0; }

[[noreturn]] void refuse(const Product& p, const char* how_exactly, double blocks, double bytes) {
  const auto whole = [](double number) { return static_cast<Key>(smaller(number, 0x1p63)); };
  throw OutOfMemory(message("multiply: the result has ", how_exactly, whole(blocks), " blocks and needs ",
                            how_exactly, whole(bytes), " bytes, but there is room for ",
                            whole(larger(0.0, p.room))));
}

Matrix allocate(const Queue& q, const Product& p, const SharedPattern& pattern) {
  const auto blocks = static_cast<double>(pattern->view.count);
  const double bytes = bytes_for(p.type, blocks, static_cast<double>(pattern->view.elements));
  if (bytes > p.room) refuse(p, p.threshold > 0 ? "at least " : "", blocks, bytes);
  try {
    return {q, p.type, pattern};
  } catch (const OutOfMemory&) {
    throw OutOfMemory(
        message("multiply: the result needs ", static_cast<Index>(bytes), " bytes, which are not free"));
  }
}

/// `spare_bytes` may be used beyond the limits.
void compute(const Queue& q, const Product& p, Norms& norms, const Matrix& c, double spare_bytes,
             const Tally* known = nullptr) {
  const bool fresh = p.old.blocks.count == 0 && adds(p);
  if (!fresh) assign(q, c, p.old);
  if (!adds(p) || c.view().count == 0) return;
  const Job job{{p.type, p.alpha, p.a.view, p.b.view, c.view(), norms.filter(), fresh},
                p.frame(),
                *p.a.frame().cols,
                p.limits.copy_bytes + static_cast<Index>(spare_bytes)};
  const Estimate estimate =
      estimate_routes(q, job, known != nullptr ? *known : tally_of(q, p.a.view, p.b.view, c.view()));
  Route route = p.limits.route.value_or(estimate.best);
  // Zeros in place of missing blocks would spread a NaN, and GEMM skips nothing.
  if (route == Route::dense && (job.product.filter.active() || !norms.finite())) route = estimate.best_sparse;
  follow(q, route, job, estimate.work);
}

Matrix join(const Queue& q, const Product& p, const std::vector<Matrix>& parts) {
  Index count = 0;
  for (const Matrix& part : parts) count += part.view().count;
  const Positions positions(q, count);
  const auto append = [&](const auto& from, auto*& to) {
    if (from.size() > 0) q.backend()->copy(from.data(), from.bytes(), to);
    to += from.size();
  };
  unsigned* rows = positions.rows.data();
  unsigned* columns = positions.columns.data();
  for (const Matrix& part : parts) {
    append(part.pattern->positions.rows, rows);
    append(part.pattern->positions.columns, columns);
  }
  const SharedPattern pattern = make_pattern(q, p.frame(), positions);
  Matrix result = parts.size() == 1 ? parts.front() : allocate(q, p, pattern);
  result.pattern = pattern;
  if (char* values = result.values.data(); parts.size() > 1) {
    for (const Matrix& part : parts) append(part.values, values);
  }
  return result;
}

/// What survives may be far less than the whole, so the product is taken and filtered part by part.
Matrix multiply_and_drop(const Queue& q, const Product& p) {
  Norms norms(q, p);
  std::vector<Matrix> parts;
  double blocks = 0;
  double bytes = 0;
  const auto take = [&](const SharedPattern& pattern) {
    const Matrix whole = allocate(q, p, pattern);
    compute(q, p, norms, whole, bytes / 2);
    parts.push_back(without_small_blocks(q, whole, p.threshold));
    blocks += static_cast<double>(parts.back().view().count);
    bytes += parts.back().bytes();
    if (2 * bytes > p.room) refuse(p, "at least ", blocks, 2 * bytes);
  };
  find_footprints(q, {p.frame(), p.a.view, p.b.view, norms.filter(), p.old.blocks}, p.limits.pairs,
                  [&](const Footprint& footprint, Index, Index) {
                    const auto most_bytes = [&] {
                      return p.limits.part_bytes + static_cast<Index>(bytes / 2);
                    };
                    for_each_part(q, p.frame(), footprint, p.type, most_bytes, take);
                  });
  return join(q, p, parts);
}

}  // namespace

std::vector<Footprint> find_pattern(const Queue& q, const Product& p) {
  constexpr Index quick_pairs = 64 << 20;  // with more to go, a refusal gives an estimate
  std::vector<Footprint> all;
  double blocks = 0;
  double bytes = 0;
  find_footprints(q, {p.frame(), p.a.view, p.b.view, {}, p.old.blocks}, p.limits.pairs,
                  [&](const Footprint& footprint, Index left, Index pairs) {
                    blocks += static_cast<double>(footprint.blocks);
                    bytes += bytes_for(p.type, static_cast<double>(footprint.blocks),
                                       static_cast<double>(footprint.elements));
                    if (bytes <= p.room) {
                      all.push_back(footprint);
                    } else if (left > quick_pairs) {
                      const double growth = static_cast<double>(pairs) / static_cast<double>(pairs - left);
                      refuse(p, "about ", blocks * growth, bytes * growth);
                    }
                  });
  if (bytes > p.room) refuse(p, "", blocks, bytes);
  return all;
}

Matrix multiply_into(const Queue& q, const Product& p, const SharedPattern& pattern, const Tally* tally) {
  const Matrix c = allocate(q, p, pattern);
  Norms norms(q, p);
  compute(q, p, norms, c, c.bytes(), tally);
  return c;
}

Matrix multiply(const Queue& q, const Product& p) {
  if (p.threshold > 0) return multiply_and_drop(q, p);
  if (const auto small = small_pattern(q, {p.frame(), p.a.view, p.b.view, {}, p.old.blocks}, p.limits.pairs))
    return multiply_into(q, p, small->pattern, &small->tally);
  const SharedPattern pattern = pattern_of(q, p.frame(), find_pattern(q, p));
  return multiply_into(q, p, pattern);
}

}  // namespace smalti::detail::blocks
