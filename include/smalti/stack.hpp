// Stacks: lists of small products that add into the blocks of a pool.
#pragma once

#include <memory>
#include <vector>

#include <smalti/coefficient.hpp>
#include <smalti/csr.hpp>
#include <smalti/pool.hpp>

namespace smalti {

/// Where the three blocks of a product start in their pools.
template <class Integer>
struct StackEntry {
  Integer a, b, c;
};

/// The same with a shape of its own. A side of 0 makes the entry do nothing.
template <class Integer>
struct MixedStackEntry {
  Integer m, n, k, a, b, c;
};

/// Entries as the caller holds them. Made by `host_stack` or `device_stack`; each member gives a changed
/// copy.
class StackView {
 public:
  explicit StackView(const detail::Stack& descriptor) : stack_(descriptor) {}

  /// Promises that the entries of each block of c follow each other, which saves a sort.
  StackView grouped() const { return with(&detail::Stack::order, detail::StackOrder::grouped); }
  /// Lets the products be added in any order. That needs no sort, but the last bits may differ from run to
  /// run, and a GPU then flushes subnormal floats to zero.
  StackView unordered() const { return with(&detail::Stack::order, detail::StackOrder::free); }
  /// The blocks of b are stored as n x k, and are read transposed.
  StackView transposing_b() const { return with(&detail::Stack::transpose_b, true); }
  StackView counted_from(IndexBase base) const {
    return with(&detail::Stack::base, static_cast<Index>(base));
  }
  /// The entries lie this many integers apart, as when they are part of a larger record.
  StackView strided(Index integers) const { return with(&detail::Stack::stride, integers); }

  /// For smalti's own use.
  const detail::Stack& descriptor() const { return stack_; }

 private:
  template <class Member>
  StackView with(Member detail::Stack::* member, Member value) const {
    detail::Stack changed = stack_;
    changed.*member = value;
    return StackView(changed);
  }

  detail::Stack stack_;
};

namespace detail {

template <template <class> class Entry, class Integer>
StackView stack_view(const BlockShape& shape, const Entry<Integer>* entries, Index count, bool on_host) {
  static_assert(std::is_integral_v<Integer> && (sizeof(Integer) == 4 || sizeof(Integer) == 8),
                "a stack holds 32- or 64-bit integers");
  constexpr Index stride = sizeof(Entry<Integer>) / sizeof(Integer);
  constexpr bool mixed = std::is_same_v<Entry<Integer>, MixedStackEntry<Integer>>;
  return StackView({shape, {entries, sizeof(Integer) == 8}, count, stride, 0, mixed, on_host});
}

class SortedStack;

SMALTI_API std::shared_ptr<const SortedStack> plan_stack(const Queue& q, const Stack& stack);
SMALTI_API void multiply_stack(const Queue& q, ScalarType type, const Factor& alpha, const Stack& stack,
                               const Dense& a, const Dense& b, const Dense& c);
SMALTI_API void multiply_stack(const Queue& q, ScalarType type, const Factor& alpha, const SortedStack* plan,
                               const Dense& a, const Dense& b, const Dense& c);

}  // namespace detail

/// Entries in the host's memory. A call has read them by the time that it returns, and cannot be recorded.
template <class Integer>
StackView host_stack(const BlockShape& shape, const StackEntry<Integer>* entries, Index count) {
  return detail::stack_view(shape, entries, count, true);
}
template <class Integer>
StackView host_stack(const MixedStackEntry<Integer>* entries, Index count) {
  return detail::stack_view({}, entries, count, true);
}
template <class Integer>
StackView host_stack(const BlockShape& shape, const std::vector<StackEntry<Integer>>& entries) {
  return host_stack(shape, entries.data(), static_cast<Index>(entries.size()));
}
template <class Integer>
StackView host_stack(const std::vector<MixedStackEntry<Integer>>& entries) {
  return host_stack(entries.data(), static_cast<Index>(entries.size()));
}

/// Entries in memory that the device can reach. Mixed ones come with a bound on each of their sides.
template <class Integer>
StackView device_stack(const BlockShape& shape, const StackEntry<Integer>* entries, Index count) {
  return detail::stack_view(shape, entries, count, false);
}
template <class Integer>
StackView device_stack(const BlockShape& largest, const MixedStackEntry<Integer>* entries, Index count) {
  return detail::stack_view(largest, entries, count, false);
}

/// A sorted copy of a stack on the device, which `multiply_stack` takes in its place. It serves any pools and
/// any queue on its device, and threads may share it.
class StackPlan {
 public:
  /// Waits for `q`.
  StackPlan(const Queue& q, const StackView& stack) : plan_(detail::plan_stack(q, stack.descriptor())) {}

  /// For smalti's own use.
  const detail::SortedStack* descriptor() const { return plan_.get(); }

 private:
  std::shared_ptr<const detail::SortedStack> plan_;
};

/// c[e.c] += alpha a[e.a] b[e.b] for each entry e of a StackView or StackPlan. Two blocks of c must be the
/// same, or not overlap. a and b may be `conjugated`.
///
/// An entry that is not within the pools throws InvalidArgument. With a stack from the host, nothing has then
/// been written. One on the device is checked as it runs: c then holds some of the products, and a GPU throws
/// at the next `wait()`.
template <class Stack, class A, class B, class C>
void multiply_stack(const Queue& q, const CoefficientFor<detail::PoolOf<C>>& alpha, const Stack& stack,
                    const A& a, const B& b, C&& c) {
  using namespace detail;
  constexpr ScalarType type =
      scalar_type<ElementOf<PoolOf<const A>>, ElementOf<PoolOf<const B>>, ElementOf<PoolOf<C>>>();
  static_assert(type != ScalarType::f16, "stacks take float, double or complex");
  auto&& results = as_pool(c);
  write_to<1>(results, [&](const Dense& output) {
    detail::multiply_stack(q, type, alpha.factor(), stack.descriptor(), input<1>(as_pool(a)),
                           input<1>(as_pool(b)), output);
  });
}

/// The same with an alpha of 1.
template <class Stack, class A, class B, class C>
void multiply_stack(const Queue& q, const Stack& stack, const A& a, const B& b, C&& c) {
  multiply_stack(q, 1, stack, a, b, c);
}

}  // namespace smalti
