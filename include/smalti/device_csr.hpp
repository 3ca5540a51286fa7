// An optional owning CSR matrix on a queue's device.
#pragma once

#include <smalti/container.hpp>
#include <smalti/matrix_market.hpp>

namespace smalti {

/// A copy of a host CSR matrix on a queue's device.
template <class T>
class DeviceCsr {
 public:
  /// Waits for `q`. Throws OutOfMemory.
  DeviceCsr(const Queue& q, const HostCsr<T>& a)
      : rows_(a.rows), cols_(a.cols), offsets_(q, a.offsets), columns_(q, a.columns), values_(q, a.values) {}

  /// Throws StaleData if the values were changed on the host and not sent to the device.
  CsrView<T> view() const {
    return csr(rows_, cols_, columns_.size(), offsets_.const_device().data(), columns_.const_device().data(),
               values_.const_device().data());
  }
  Vector<T>& values() { return values_; }
  const Vector<T>& values() const { return values_; }

 private:
  Index rows_;
  Index cols_;
  Vector<Index> offsets_;
  Vector<std::int32_t> columns_;
  Vector<T> values_;
};

}  // namespace smalti
