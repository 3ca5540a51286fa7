// What may stand as a dense argument: a view, a container, a conjugated view, or another library's view.
#pragma once

#include <type_traits>
#include <utility>

#include <smalti/batch.hpp>
#include <smalti/scalar.hpp>

namespace smalti {

/// A view whose elements are read as their complex conjugates. It serves as an input only.
template <class View>
struct Conjugated {
  using element_type = const typename View::element_type;
  View base;
};

namespace detail {

template <template <class> class Probe, class X, class = void>
inline constexpr bool has = false;
template <template <class> class Probe, class X>
inline constexpr bool has<Probe, X, std::void_t<Probe<X>>> = true;

template <class X>
using Extents = decltype(std::declval<const X&>().extent(0), std::declval<const X&>().stride(0));
template <class X>
using DataHandle = decltype(std::declval<const X&>().data_handle());
template <class X>
using RankFunction = decltype(X::rank());
template <class X>
using DeviceSide = decltype(std::declval<const X&>().const_device());

template <class X>
constexpr int foreign_rank() {
  if constexpr (has<RankFunction, X>) {
    return static_cast<int>(X::rank());
  } else {
    return static_cast<int>(X::rank);
  }
}

template <class X>
auto* foreign_data(const X& x) {
  if constexpr (has<DataHandle, X>) {
    return x.data_handle();
  } else {
    return x.data();
  }
}

}  // namespace detail

/// The smalti view of an argument. Views pass through, and a container gives its device side, read-only.
/// Anything shaped like `std::mdspan` or a Kokkos view gives a vector (rank 1), a matrix (rank 2) or a
/// batch (rank 3, indexed by item, row and column). Operations call this themselves.
template <class X>
auto view(const X& x) {
  if constexpr (detail::has<detail::DeviceSide, X>) {
    return x.const_device();
  } else if constexpr (detail::has<detail::Extents, X>) {
    constexpr int rank = detail::foreign_rank<X>();
    static_assert(rank >= 1 && rank <= 3, "a view has a rank of 1, 2 or 3");
    const auto extent = [&](int r) { return static_cast<Index>(x.extent(r)); };
    const auto stride = [&](int r) { return static_cast<Index>(x.stride(r)); };
    if constexpr (rank == 1) {
      return VectorView(detail::foreign_data(x), extent(0), stride(0));
    } else {
      const MatrixView matrix(detail::foreign_data(x), extent(rank - 2), extent(rank - 1), stride(rank - 2),
                              stride(rank - 1));
      if constexpr (rank == 2) {
        return matrix;
      } else {
        return batch(matrix, extent(0), stride(0));
      }
    }
  } else {
    return x;
  }
}

template <class X>
using ViewOf = decltype(view(std::declval<const X&>()));

template <class X>
Conjugated<ViewOf<X>> conjugated(const X& x) {
  return {view(x)};
}
template <class View>
View conjugated(const Conjugated<View>& x) {
  return x.base;
}

template <class View>
Conjugated<View> transposed(const Conjugated<View>& x) {
  return {transposed(x.base)};
}
template <class X, std::enable_if_t<!std::is_same_v<ViewOf<X>, X>, int> = 0>
ViewOf<X> transposed(const X& x) {
  return transposed(view(x));
}

/// The conjugate transpose.
template <class X>
auto adjoint(const X& x) {
  return conjugated(transposed(x));
}

namespace detail {

template <class X>
using ElementOf = std::remove_const_t<typename ViewOf<std::decay_t<X>>::element_type>;

template <class View>
inline constexpr int rank_of = 0;
template <class T>
inline constexpr int rank_of<VectorView<T>> = 1;
template <class T>
inline constexpr int rank_of<MatrixView<T>> = 2;
template <class T>
inline constexpr int rank_of<BatchView<T>> = 3;
template <class View>
inline constexpr int rank_of<Conjugated<View>> = rank_of<View>;

template <class X>
inline constexpr int rank_of_argument = rank_of<ViewOf<std::decay_t<X>>>;

template <class T>
Dense describe(VectorView<T> x) {
  return {x.data(), 1, x.size(), 1, 0, x.stride(), 0};
}
template <class T>
Dense describe(MatrixView<T> a) {
  return {a.data(), 1, a.rows(), a.cols(), 0, a.row_stride(), a.col_stride()};
}
template <class T>
Dense describe(BatchView<T> a) {
  Dense dense = describe(a.layout());
  dense.count = a.count();
  dense.item_stride = a.stride();
  dense.indirect = a.pointers() != nullptr;
  if (dense.indirect) dense.data = a.pointers();
  return dense;
}
template <class View>
Dense describe(const Conjugated<View>& x) {
  Dense dense = describe(x.base);
  dense.conjugate = true;
  return dense;
}

template <int Rank, class X>
Dense input(const X& x) {
  static_assert(Rank != 1 || rank_of<ViewOf<X>> == 1, "this argument must be a vector");
  static_assert(Rank != 2 || rank_of<ViewOf<X>> == 2, "this argument must be a matrix");
  static_assert(Rank != 3 || rank_of<ViewOf<X>> == 3, "this argument must be a batch");
  return describe(view(x));
}

/// A vector whose scalar type must be that of `T`.
template <class T, class X>
Dense vector_of(const X& x) {
  static_cast<void>(scalar_type<T, ElementOf<X>>());
  return input<1>(x);
}

/// Runs `call` on the descriptor of an output. A container learns of the write once the call is accepted.
template <int Rank, class X, class Call>
void write_to(X& x, const Call& call) {
  constexpr bool container = has<DeviceSide, std::remove_const_t<X>>;
  static_assert(!std::is_const_v<std::conditional_t<container, X, typename ViewOf<X>::element_type>>,
                "an output must be writable");
  call(input<Rank>(x));
  if constexpr (container) x.device();
}

}  // namespace detail
}  // namespace smalti
