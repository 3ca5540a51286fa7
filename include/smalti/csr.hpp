// A non-owning view of a sparse matrix in compressed sparse row form.
#pragma once

#include <smalti/operand.hpp>

namespace smalti {

/// Whether offsets and column indices count from 0 or from 1.
enum class IndexBase { zero = 0, one = 1 };

/// The arrays of a CSR matrix as the caller holds them. Rows may be unsorted or empty, and duplicates add.
/// Made by `csr`.
template <class T>
class CsrView {
 public:
  using element_type = const T;

  explicit CsrView(const detail::Csr& descriptor) : descriptor_(descriptor) {}

  /// Of the matrix that the view stands for, after any transposition.
  Index rows() const { return descriptor_.transposed ? descriptor_.cols : descriptor_.rows; }
  Index cols() const { return descriptor_.transposed ? descriptor_.rows : descriptor_.cols; }
  Index entries() const { return descriptor_.entries; }

  /// The stored arrays. The index arrays are null unless they have the size of `Integer`.
  const T* values() const { return static_cast<const T*>(descriptor_.values); }
  template <class Integer>
  const Integer* offsets() const {
    return as<Integer>(descriptor_.offsets);
  }
  template <class Integer>
  const Integer* columns() const {
    return as<Integer>(descriptor_.columns);
  }

  /// For smalti's own use.
  const detail::Csr& descriptor() const { return descriptor_; }

 private:
  template <class Integer>
  static const Integer* as(const detail::Integers& array) {
    return Index{sizeof(Integer)} == array.element_bytes() ? static_cast<const Integer*>(array.data)
                                                           : nullptr;
  }

  detail::Csr descriptor_;
};

/// Views `rows + 1` offsets, and `entries` column indices and values, in memory that the device can reach.
/// Offsets and indices are 32- or 64-bit integers, signed or unsigned.
template <class T, class Offset, class Column>
CsrView<T> csr(Index rows, Index cols, Index entries, const Offset* offsets, const Column* columns,
               const T* values, IndexBase base = IndexBase::zero) {
  static_assert(std::is_integral_v<Offset> && (sizeof(Offset) == 4 || sizeof(Offset) == 8) &&
                    std::is_integral_v<Column> && (sizeof(Column) == 4 || sizeof(Column) == 8),
                "offsets and column indices are 32- or 64-bit integers");
  return CsrView<T>({rows, cols, entries, static_cast<Index>(base),
                     detail::Integers{offsets, sizeof(Offset) == 8},
                     detail::Integers{columns, sizeof(Column) == 8}, values});
}

/// The same arrays, read as the transpose or as the complex conjugate. `adjoint` does both.
template <class T>
CsrView<T> transposed(const CsrView<T>& a) {
  detail::Csr read = a.descriptor();
  read.transposed = !read.transposed;
  return CsrView<T>(read);
}
template <class T>
CsrView<T> conjugated(const CsrView<T>& a) {
  detail::Csr read = a.descriptor();
  read.conjugate = !read.conjugate;
  return CsrView<T>(read);
}

}  // namespace smalti
