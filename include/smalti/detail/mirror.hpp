// The untyped storage behind Vector and Matrix.
#pragma once

#include <cstddef>
#include <memory>

#include <smalti/queue.hpp>

namespace smalti::detail {

enum class Side { host, device };

/// `count` units of `unit_size` elements, held on the host and on a device, and which of them are stale
/// on each side. A unit is a vector's element or a matrix's column.
class SMALTI_API Mirror {
 public:
  Mirror() noexcept;
  Mirror(const Queue& q, Index count, Index unit_size, std::size_t element_bytes);
  Mirror(Mirror&& other) noexcept;
  Mirror& operator=(Mirror&& other) noexcept;
  ~Mirror();

  Index count() const;
  Index unit_size() const;
  const void* read(Side side, Index first, Index count) const;
  void* write(Side side, Index first, Index count);
  void transfer(const Queue& q, Side to, Index first, Index count);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace smalti::detail
