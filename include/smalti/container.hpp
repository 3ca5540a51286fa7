// Optional owning arrays with a host side and a device side.
#pragma once

#include <algorithm>
#include <vector>

#include <smalti/detail/mirror.hpp>
#include <smalti/view.hpp>

namespace smalti {

namespace detail {

/// What Vector and Matrix share. `first` and `count` select elements of a vector, or columns of a matrix.
///
/// A container knows which parts of each side are out of date, and throws StaleData if asked for one. It
/// cannot see writes through a pointer or view that was taken earlier, so transfers always copy.
template <class T, template <class> class View>
class Container {
  static_assert(std::is_trivially_copyable_v<T>, "a container holds numbers, pointers or plain structs");

 public:
  /// The host side, for writing: the device side becomes stale. Waits for transfers under way.
  View<T> host() { return host(0, mirror_.count()); }
  View<T> host(Index first, Index count) { return shape<T>(mirror_.write(Side::host, first, count), count); }
  /// The host side, for reading. Waits for transfers under way.
  View<const T> const_host() const { return const_host(0, mirror_.count()); }
  View<const T> const_host(Index first, Index count) const {
    return shape<const T>(mirror_.read(Side::host, first, count), count);
  }

  /// The device side, for writing: the host side becomes stale.
  View<T> device() { return device(0, mirror_.count()); }
  View<T> device(Index first, Index count) {
    return shape<T>(mirror_.write(Side::device, first, count), count);
  }
  /// The device side, for reading.
  View<const T> const_device() const { return const_device(0, mirror_.count()); }
  View<const T> const_device(Index first, Index count) const {
    return shape<const T>(mirror_.read(Side::device, first, count), count);
  }

  /// Queues a copy from the device side to the host side. `q` must be on the container's device.
  void to_host(const Queue& q) { to_host(q, 0, mirror_.count()); }
  void to_host(const Queue& q, Index first, Index count) { mirror_.transfer(q, Side::host, first, count); }
  /// Queues a copy from the host side to the device side.
  void to_device(const Queue& q) { to_device(q, 0, mirror_.count()); }
  void to_device(const Queue& q, Index first, Index count) {
    mirror_.transfer(q, Side::device, first, count);
  }

  /// The number of elements.
  Index size() const { return mirror_.count() * mirror_.unit_size(); }

  /// Waits for `q`, and returns the device side's elements in storage order.
  std::vector<T> to_vector(const Queue& q) const {
    std::vector<T> values(static_cast<std::size_t>(size()));
    q.copy(const_device().data(), size(), values.data());
    q.wait();
    return values;
  }

 protected:
  Container() = default;
  Container(const Queue& q, Index count, Index unit_size) : mirror_(q, count, unit_size, sizeof(T)) {}
  const Mirror& mirror() const { return mirror_; }

 private:
  template <class U, class Void>
  View<U> shape(Void* data, Index count) const {
    if constexpr (std::is_same_v<View<U>, VectorView<U>>) {
      return {static_cast<U*>(data), count};
    } else {
      return col_major(static_cast<U*>(data), mirror_.unit_size(), count);
    }
  }
  Mirror mirror_;
};

}  // namespace detail

/// An array on a queue's device, with a pinned copy on the host. Operations take it in place of a view.
/// `T` may be a pointer, which makes the array for a batch. It can be moved, and not copied.
template <class T>
class Vector : public detail::Container<T, VectorView> {
 public:
  Vector() = default;
  /// `size` zeros. Throws OutOfMemory.
  Vector(const Queue& q, Index size) : detail::Container<T, VectorView>(q, size, 1) {}
  /// The given values on both sides. Waits for `q`.
  Vector(const Queue& q, const std::vector<T>& values) : Vector(q, static_cast<Index>(values.size())) {
    std::copy(values.begin(), values.end(), this->host().data());
    this->to_device(q);
    q.wait();
  }
};

/// A column-major matrix with no padding, held like a Vector.
template <class T>
class Matrix : public detail::Container<T, MatrixView> {
 public:
  Matrix() = default;
  /// `rows` x `cols` zeros. Throws OutOfMemory.
  Matrix(const Queue& q, Index rows, Index cols) : detail::Container<T, MatrixView>(q, cols, rows) {}

  Index rows() const { return this->mirror().unit_size(); }
  Index cols() const { return this->mirror().count(); }
};

}  // namespace smalti
