// Elimination on the CPU. A thread takes whole items, and holds each panel in its cache, in columns of whole
// vectors. Small matrices are bound by the latency of each step's search and division, and larger ones by
// stores.
#include <algorithm>
#include <limits>

#include "backend/dispatch.hpp"
#include "backend/panel_in_memory.hpp"
#include "cpu/operations.hpp"
#include "cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/elimination.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace smalti::detail::cpu::HWY_NAMESPACE {

template <class T>
constexpr int elements_in_vector = hn::MaxLanes(hn::ScalableTag<RealOf<T>>()) / parts<T>;

/// One thread's work. Columns have `Vectors` vectors, or with 0, any number.
template <class T, int Vectors>
class Eliminator {
  using R = RealOf<T>;
  static constexpr int lanes = elements_in_vector<T>;

 public:
  /// For each row: its position in both parts of a number, its pivot, and the row that has a position.
  struct Lists {
    T* places;
    T* pivots;
    int* rows;
  };

  Eliminator(const Elimination& p, const PanelInMemory<T>& panel, const Lists& lists)
      : p_(p), panel_(panel), lists_(lists) {}

  HWY_FLATTEN void run(Index item) const {
    const auto each = [](int rows, int cols, const auto& visit) {
      for (int j = 0; j < cols; ++j) {
        for (int i = 0; i < rows; ++i) visit(i, j);
      }
    };
    panel_.load(p_, item, each);
    for (int i = 0; i < p_.rows(); ++i) place(i, panel_.positions[i]);
    PivotRecord<T> record = p_.first_record<T>(item);
    for (int j = 0; j < p_.width(); ++j) {
      const int step = p_.first + j;
      const int row = find_pivot(j, step);
      const int swapped = panel_.positions[row];
      const T pivot = lists_.pivots[row] = panel_.column(j)[row];
      record.note(step, pivot, swapped != step, p_.extras.determinants);
      p_.note_pivot(item, step, row, swapped);
      panel_.pivot_rows[j] = row;
      find_factors(j, step, swapped, pivot);
      panel_.positions[lists_.rows[step]] = swapped;
      lists_.rows[swapped] = lists_.rows[step];
      panel_.positions[row] = step;
      update(j, row);
    }
    p_.keep(item, record);
    for (int i = 0; i < p_.rows() && p_.finishes_inverse(); ++i)
      panel_.factors[i] = row_scale(lists_.pivots[i], record.status);
    panel_.store(p_, item, each);
  }

 private:
  static constexpr hn::ScalableTag<R> d{};
  int length() const { return Vectors > 0 ? Vectors * lanes : panel_.stride; }
  static auto load(const T* at) { return hn::Load(d, reals(at)); }
  static auto all(int number) { return hn::Set(d, static_cast<R>(number)); }

  void place(int row, int position) const {
    lists_.places[row] = number<T>(position, position);
    lists_.rows[position] = row;
  }

  int find_pivot(int j, int step) const {
    const auto infinity = hn::Set(d, std::numeric_limits<R>::infinity());
    const auto sizes = [&](int i) HWY_ATTR {
      auto size = hn::Abs(load(panel_.column(j) + i));
      if constexpr (is_complex<T>) size = hn::Add(size, hn::Reverse2(d, size));
      return hn::IfThenElse(hn::Ge(load(lists_.places + i), all(step)),
                            hn::IfThenElse(hn::Lt(size, infinity), size, infinity), all(-1));
    };
    auto largest = sizes(0);
    for (int i = lanes; i < length(); i += lanes) largest = hn::Max(largest, sizes(i));
    largest = hn::MaxOfLanes(d, largest);
    auto first = infinity;
    for (int i = 0; i < length(); i += lanes)
      first = hn::Min(first, hn::IfThenElse(hn::Eq(sizes(i), largest), load(lists_.places + i), infinity));
    return lists_.rows[static_cast<int>(hn::GetLane(hn::MinOfLanes(d, first)))];
  }

  /// What `Elimination::row_step` gives, for whole vectors of rows.
  void find_factors(int j, int step, int swapped, T pivot) const {
    const Divisor<T> divisor(pivot);
    const bool inverse = p_.finishes_inverse();
    const auto unit = is_complex<T> ? pairs(d, 1, 0) : all(1);
    for (int i = 0; i < length(); i += lanes) {
      const auto before = load(lists_.places + i);
      const auto is_pivot = hn::Eq(before, all(swapped));
      const auto places = hn::IfThenElse(is_pivot, all(step),
                                         hn::IfThenElse(hn::Eq(before, all(step)), all(swapped), before));
      const auto changes = hn::AndNot(is_pivot, hn::Ge(places, all(p_.inverts ? 0 : step)));
      const auto own = load(panel_.column(j) + i);
      const auto multiplier = times(d, divisor.reciprocal, hn::Mul(own, hn::Set(d, divisor.lift)));
      const auto factor = hn::IfThenElseZero(changes, hn::Neg(multiplier));
      hn::Store(places, d, reals(lists_.places + i));
      hn::Store(factor, d, reals(panel_.factors + i));
      hn::Store(inverse ? hn::IfThenElse(is_pivot, unit, factor) : hn::IfThenElse(changes, multiplier, own),
                d, reals(panel_.column(j) + i));
    }
  }

  void update(int j, int row) const {
    const auto add = [&](int first, int last, int stride, const T* HWY_RESTRICT factors,
                         T* HWY_RESTRICT values) HWY_ATTR {
      for (T* column = values + Index{first} * stride; first < last; ++first, column += stride) {
        const T other = column[row];
        for (int i = 0; i < stride; i += lanes)
          hn::Store(times_plus(d, other, load(factors + i), load(column + i)), d, reals(column + i));
      }
    };
    add(j + 1, p_.width(), length(), panel_.factors, panel_.values);
    if (p_.finishes_inverse()) add(0, j, length(), panel_.factors, panel_.values);
  }

  const Elimination p_;
  const PanelInMemory<T> panel_;
  const Lists lists_;
};

template <class T, int Vectors>
void eliminate_items(const Elimination& p, int stride, std::byte* memory, Index first, Index last) {
  auto* numbers = reinterpret_cast<T*>(memory);
  auto* integers = reinterpret_cast<int*>(numbers + Index{3 + p.width()} * stride);
  std::fill_n(numbers, stride, number<T>(-1, -1));  // the padding's places
  for (int j = 0; j < p.width(); ++j)
    std::fill(numbers + Index{3 + j} * stride + p.rows(), numbers + Index{4 + j} * stride, T{});
  const Eliminator<T, Vectors> eliminator(
      p, {numbers + Index{3} * stride, stride, numbers + stride, integers, integers + stride},
      {numbers, numbers + Index{2} * stride, integers + Index{2} * stride});
  for (Index item = first; item < last; ++item) eliminator.run(item);
}

void eliminate_on_threads(Threads& threads, const Elimination& p) {
  with_blas_type(p.type, [&]<class T>(T) {
    const int vectors = divide_up(p.rows(), elements_in_vector<T>);
    const int stride = vectors * elements_in_vector<T>;
    const Index items = p.from.array.count;
    const Index bytes = round_up(
        (3 + p.width()) * Index{sizeof(T)} * stride + (2 * stride + p.size) * Index{sizeof(int)}, 128);
    const double cycles =
        static_cast<double>(items * p.width()) * (100 + 3.0 * p.rows() + p.width() * vectors);
    const auto count = static_cast<int>(smaller<Index>(items, threads.worth(cycles)));
    std::byte* memory = threads.scratch(count * bytes);
    const auto run = vectors == 1   ? eliminate_items<T, 1>
                     : vectors == 2 ? eliminate_items<T, 2>
                     : vectors == 4 ? eliminate_items<T, 4>
                                    : eliminate_items<T, 0>;
    threads.run(count, [&](Share share) {
      run(p, stride, memory + share.rank * bytes, share.begin(items), share.end(items));
    });
  });
}

}  // namespace smalti::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace smalti::detail::cpu {

HWY_EXPORT(eliminate_on_threads);

void eliminate(Threads& threads, const Elimination& p) {
  HWY_DYNAMIC_DISPATCH(eliminate_on_threads)(threads, p);
}

}  // namespace smalti::detail::cpu
#endif
