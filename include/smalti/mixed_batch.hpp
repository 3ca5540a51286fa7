// Batches whose items each have their own shape.
#pragma once

#include <memory>
#include <vector>

#include <smalti/operand.hpp>
#include <smalti/queue.hpp>

namespace smalti {

namespace detail {
/// Checks the items and copies their descriptions to the device. Gives the batch, which `owner` keeps valid.
SMALTI_API Dense plan_mixed_batch(const Queue& q, ScalarType type, const std::vector<Dense>& items,
                                  std::shared_ptr<const void>& owner);
}  // namespace detail

/// A list of matrices, or of vectors, of any shapes and layouts. It stands wherever a batch does, and a call
/// on it is still one launch. It refers to the items' memory, and does not own it. Copies share one list.
template <class T>
class MixedBatch {
 public:
  using element_type = T;

  /// Takes MatrixViews or VectorViews from the host, of memory that the device can reach. Build it once and
  /// reuse it: this allocates and waits. Throws InvalidArgument for an item that is not valid.
  template <class View>
  MixedBatch(const Queue& q, const std::vector<View>& items) {
    static_assert(std::is_convertible_v<typename View::element_type*, T*>);
    std::vector<detail::Dense> described;
    described.reserve(items.size());
    for (const View& item : items) described.push_back(detail::describe(item));
    batch_ = detail::plan_mixed_batch(q, detail::scalar_type<T>(), described, owner_);
  }

  Index count() const { return batch_.count; }

  /// Transposes each item.
  friend MixedBatch transposed(MixedBatch a) {
    a.batch_ = detail::transposed(a.batch_);
    return a;
  }
  /// For smalti's own use.
  friend detail::Dense describe(const MixedBatch& a) { return a.batch_; }

 private:
  std::shared_ptr<const void> owner_;
  detail::Dense batch_;
};

template <class View>
MixedBatch(const Queue&, const std::vector<View>&) -> MixedBatch<typename View::element_type>;

namespace detail {
template <class T>
inline constexpr int rank_of<MixedBatch<T>> = 3;
}

}  // namespace smalti
