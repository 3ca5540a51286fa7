// Non-owning views of many matrices of one shape.
#pragma once

#include <smalti/view.hpp>

namespace smalti {

/// Matrices that share a shape and strides. They lie a fixed stride apart, or wherever an array of
/// pointers says.
template <class T>
class BatchView {
 public:
  using element_type = T;

  BatchView() = default;
  SMALTI_FUNCTION constexpr BatchView(MatrixView<T> first, Index count, Index stride)
      : first_(first), count_(count), stride_(stride) {}
  /// Only the extents and strides of `layout` count.
  SMALTI_FUNCTION constexpr BatchView(T* const* pointers, Index count, MatrixView<T> layout)
      : first_(nullptr, layout.rows(), layout.cols(), layout.row_stride(), layout.col_stride()),
        pointers_(pointers),
        count_(count) {}

  SMALTI_FUNCTION constexpr Index count() const { return count_; }
  /// The layout of every item. For a strided batch, it is item 0.
  SMALTI_FUNCTION constexpr MatrixView<T> layout() const { return first_; }
  SMALTI_FUNCTION constexpr Index stride() const { return stride_; }
  /// Null for a strided batch.
  SMALTI_FUNCTION constexpr T* const* pointers() const { return pointers_; }

  /// Item i. This reads the pointer array, if there is one.
  SMALTI_FUNCTION constexpr MatrixView<T> operator[](Index i) const {
    return {pointers_ != nullptr ? pointers_[i] : first_.data() + i * stride_, first_.rows(), first_.cols(),
            first_.row_stride(), first_.col_stride()};
  }

 private:
  MatrixView<T> first_;
  T* const* pointers_ = nullptr;
  Index count_ = 0;
  Index stride_ = 0;
};

/// `count` matrices laid out like `first`, `stride` elements apart. With a stride of 0, all share `first`.
template <class T>
SMALTI_FUNCTION constexpr BatchView<T> batch(MatrixView<T> first, Index count, Index stride) {
  return {first, count, stride};
}

/// `count` column-major matrices at `pointers[0]`, `pointers[1]` and so on. The queue's device must reach
/// both the array and the matrices. For row-major items, swap `rows` and `cols` and apply `transposed`.
template <class T>
SMALTI_FUNCTION constexpr BatchView<T> batch(T* const* pointers, Index count, Index rows, Index cols,
                                             Index ld) {
  return {pointers, count, col_major<T>(nullptr, rows, cols, ld)};
}

/// `count` vectors laid out like `first`, `stride` elements apart. Each is a matrix of one column.
template <class T>
SMALTI_FUNCTION constexpr BatchView<T> batch(VectorView<T> first, Index count, Index stride) {
  return {MatrixView<T>(first.data(), first.size(), 1, first.stride(), 0), count, stride};
}

/// `count` vectors of `size` elements, `stride` apart, at `pointers[0]`, `pointers[1]` and so on.
template <class T>
SMALTI_FUNCTION constexpr BatchView<T> batch(T* const* pointers, Index count, Index size, Index stride = 1) {
  return {pointers, count, MatrixView<T>(nullptr, size, 1, stride, 0)};
}

/// `count` column-major matrices, one after another with no padding.
template <class T>
SMALTI_FUNCTION constexpr BatchView<T> packed_batch(T* data, Index count, Index rows, Index cols) {
  return {col_major(data, rows, cols), count, rows * cols};
}

/// Transposes each item.
template <class T>
SMALTI_FUNCTION constexpr BatchView<T> transposed(BatchView<T> a) {
  if (a.pointers() != nullptr) return {a.pointers(), a.count(), transposed(a.layout())};
  return {transposed(a.layout()), a.count(), a.stride()};
}

}  // namespace smalti
