// Non-owning views of vectors and matrices. Strides count elements, and may be zero or negative.
#pragma once

#include <type_traits>

#include <smalti/detail/descriptors.hpp>
#include <smalti/detail/macros.hpp>

namespace smalti {

namespace detail {
template <class From, class To>
using IfAddsConst = std::enable_if_t<std::is_same_v<const From, To> && !std::is_const_v<From>, int>;
}  // namespace detail

/// Element i is `data[i * stride]`.
template <class T>
class VectorView {
 public:
  using element_type = T;

  VectorView() = default;
  SMALTI_FUNCTION constexpr VectorView(T* data, Index size, Index stride = 1)
      : data_(data), size_(size), stride_(stride) {}
  template <class U, detail::IfAddsConst<U, T> = 0>
  SMALTI_FUNCTION constexpr VectorView(const VectorView<U>& other)
      : VectorView(other.data(), other.size(), other.stride()) {}

  SMALTI_FUNCTION constexpr T* data() const { return data_; }
  SMALTI_FUNCTION constexpr Index size() const { return size_; }
  SMALTI_FUNCTION constexpr Index stride() const { return stride_; }

  SMALTI_FUNCTION constexpr T& operator()(Index i) const { return data_[i * stride_]; }
  SMALTI_FUNCTION constexpr T& operator[](Index i) const { return data_[i * stride_]; }
  /// `count` elements from `first` on, which must lie inside the view.
  SMALTI_FUNCTION constexpr VectorView part(Index first, Index count) const {
    return {data_ + first * stride_, count, stride_};
  }

 private:
  T* data_ = nullptr;
  Index size_ = 0;
  Index stride_ = 1;
};

/// Element (i, j) is `data[i * row_stride + j * col_stride]`.
template <class T>
class MatrixView {
 public:
  using element_type = T;

  MatrixView() = default;
  SMALTI_FUNCTION constexpr MatrixView(T* data, Index rows, Index cols, Index row_stride, Index col_stride)
      : data_(data), rows_(rows), cols_(cols), row_stride_(row_stride), col_stride_(col_stride) {}
  template <class U, detail::IfAddsConst<U, T> = 0>
  SMALTI_FUNCTION constexpr MatrixView(const MatrixView<U>& other)
      : MatrixView(other.data(), other.rows(), other.cols(), other.row_stride(), other.col_stride()) {}

  SMALTI_FUNCTION constexpr T* data() const { return data_; }
  SMALTI_FUNCTION constexpr Index rows() const { return rows_; }
  SMALTI_FUNCTION constexpr Index cols() const { return cols_; }
  SMALTI_FUNCTION constexpr Index row_stride() const { return row_stride_; }
  SMALTI_FUNCTION constexpr Index col_stride() const { return col_stride_; }

  SMALTI_FUNCTION constexpr T& operator()(Index i, Index j) const {
    return data_[i * row_stride_ + j * col_stride_];
  }
  SMALTI_FUNCTION constexpr VectorView<T> row(Index i) const {
    return {data_ + i * row_stride_, cols_, col_stride_};
  }
  SMALTI_FUNCTION constexpr VectorView<T> col(Index j) const {
    return {data_ + j * col_stride_, rows_, row_stride_};
  }
  /// The `rows` x `cols` block whose first element is (i, j). It must lie inside the view.
  SMALTI_FUNCTION constexpr MatrixView block(Index i, Index j, Index rows, Index cols) const {
    return {data_ + i * row_stride_ + j * col_stride_, rows, cols, row_stride_, col_stride_};
  }

 private:
  T* data_ = nullptr;
  Index rows_ = 0;
  Index cols_ = 0;
  Index row_stride_ = 1;
  Index col_stride_ = 0;
};

/// Columns are contiguous and start `ld` elements apart.
template <class T>
SMALTI_FUNCTION constexpr MatrixView<T> col_major(T* data, Index rows, Index cols, Index ld) {
  return {data, rows, cols, 1, ld};
}
template <class T>
SMALTI_FUNCTION constexpr MatrixView<T> col_major(T* data, Index rows, Index cols) {
  return col_major(data, rows, cols, rows);
}

/// Rows are contiguous and start `ld` elements apart.
template <class T>
SMALTI_FUNCTION constexpr MatrixView<T> row_major(T* data, Index rows, Index cols, Index ld) {
  return {data, rows, cols, ld, 1};
}
template <class T>
SMALTI_FUNCTION constexpr MatrixView<T> row_major(T* data, Index rows, Index cols) {
  return row_major(data, rows, cols, cols);
}

template <class T>
SMALTI_FUNCTION constexpr MatrixView<T> transposed(MatrixView<T> a) {
  return {a.data(), a.cols(), a.rows(), a.col_stride(), a.row_stride()};
}

/// The same elements, last first.
template <class T>
SMALTI_FUNCTION constexpr VectorView<T> reversed(VectorView<T> x) {
  return {x.size() > 0 ? &x[x.size() - 1] : x.data(), x.size(), -x.stride()};
}

}  // namespace smalti
