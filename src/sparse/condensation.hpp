// The matrix R of a merged triangle (see system.hpp): its pattern, its values, and whether they may be used.
#pragma once

#include <optional>

#include "sparse/array.hpp"
#include "sparse/system.hpp"

namespace smalti::detail::sparse {

/// By rank: the highest level that reads it, or 0.
Array<unsigned> find_last_readers(const Queue& q, const RankedTriangle& a);

/// How much rounding error a row can have, in units of the largest unknown.
struct Growth {
  float weight;  ///< 1 + the sum of the moduli of its row of R.
  float drift;   ///< From where its condensed equation would put it.
};

class Condensation {
 public:
  /// Gives nothing if R has more than `most_entries`. The triangle has more levels than the span. Waits for
  /// `q`.
  static std::optional<Condensation> make(const Queue& q, ScalarType type, const RankedTriangle& a, Span span,
                                          const Array<unsigned>& last_readers, Index most_entries);

  const Merged& view() const { return view_; }
  Index bytes() const {
    return last_readers_.bytes() + slots_.bytes() + ranks_.bytes() + offsets_.bytes() + columns_.bytes() +
           values_.bytes() + growth_.bytes();
  }
  /// Computes R, and sets `status->grown` unless every residual is sure to stay within the solver's bound.
  void set_values(const Queue& q, const RankedTriangle& a, const Dense& values, SolveStatus* status) const;

 private:
  Condensation() = default;

  ScalarType type_ = ScalarType::f64;
  Merged view_;
  // Slots go by depth within the group, since each depth needs those before it.
  std::vector<Index> depth_starts_;
  std::vector<int> depth_lanes_;
  Array<unsigned> last_readers_, slots_, ranks_, columns_;
  Array<Index> offsets_;
  Array<char> values_;
  Array<Growth> growth_;
};

}  // namespace smalti::detail::sparse
