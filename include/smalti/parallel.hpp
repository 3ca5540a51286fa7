// Launches your own kernels on a queue. Any C++17 compiler serves CPU queues; a file that launches on another
// device needs that device's compiler. docs/teams.md is the guide.
#pragma once

#include <string>

#include <smalti/detail/team/host_kernel.hpp>
#include <smalti/team/nested.hpp>

// A launcher differs between compilers. Were its name the same, the linker would keep only one of them.
#if defined(__CUDACC__)
#include <smalti/detail/team/cuda_kernel.hpp>
#define SMALTI_COMPILER for_cuda
#elif defined(SYCL_LANGUAGE_VERSION)
#include <smalti/detail/team/sycl_kernel.hpp>
#define SMALTI_COMPILER for_sycl
#elif defined(SMALTI_OMP_GPU) || defined(SMALTI_OMP_HOST)
#include <smalti/detail/team/omp_kernel.hpp>
#define SMALTI_COMPILER for_omp_target
#else
#define SMALTI_COMPILER for_host
#define SMALTI_HOST_ALONE
#endif

namespace smalti {

/// A launch's name in a profiler's timeline (NVTX), and in errors.
class Label {
 public:
  Label(const char* text) : text_(text) {}
  Label(const std::string& text) : text_(text.c_str()) {}
  const char* text() const { return text_; }

 private:
  const char* text_;
};

namespace detail {

template <class Policy>
using IfPolicy = std::enable_if_t<!std::is_convertible_v<Policy, Label>, int>;

template <class Policy>
auto space_of(const Policy& policy, Launch& launch) {
  const auto space = [&] {
    if constexpr (std::is_integral_v<Policy>) {
      return RangePolicy(0, static_cast<Index>(policy));
    } else {
      return policy;
    }
  }();
  launch.size = space.size();
  return space;
}
template <class Bounds>
League<Bounds> space_of(const TeamPolicy<Bounds>& policy, Launch& launch) {
  launch.size = policy.size();
  launch.team = &policy.request();
  return {};
}

inline namespace SMALTI_COMPILER {

/// Describes a launch for the queue's device, and gives `use(launch)`.
template <Pattern P, class Policy, class Functor, class Op, class Use>
auto with_launch([[maybe_unused]] const Queue& q, const Policy& policy, const Functor& functor, const Op& op,
                 const Use& use) {
  Launch launch;
  launch.pattern = P;
  launch.value_bytes = P == Pattern::loop ? 0 : sizeof(typename Op::Value);
  const auto space = space_of(policy, launch);
  using Space = std::remove_const_t<decltype(space)>;
  static_assert(P != Pattern::scan || std::is_same_v<Space, RangePolicy>, "a scan runs over a range");
  static_assert(alignof(typename Op::Value) <= 64, "a reduction's value may be aligned to 64 bytes at most");
#if !defined(SMALTI_HOST_ALONE)
  if (q.device().kind == compiled_device) {
    using B = Body<P, Space, Functor, Op>;
    const B body{{}, space, functor, op};
    launch.device = compiled_device;
    launch.body = &body;
    launch.body_bytes = sizeof body;
    launch.body_in_memory = body_in_memory<B>;
    describe_kernel<B>(launch);
    return use(launch);
  }
#endif
  using B = Body<P, Space, HeldOnHost<Functor>, Op>;
  const B body{{}, space, functor, op};
  launch.body = &body;
  launch.host_kernel = host_kernel<B>;
  launch.clone_body = clone_body<B, Functor>;
  return use(launch);
}

/// `wanted` is false for a scan whose total goes nowhere.
template <Pattern P, class Policy, class Functor, class Op>
void run(const Queue& q, Label label, const Policy& policy, const Functor& functor, const Op& op,
         bool wanted = true) {
  with_launch<P>(q, policy, functor, op, [&](Launch& described) {
    const void* device_results[Op::count + 1] = {};
    typename Op::Value value{};
    described.label = label.text();
    described.device_results = device_results;
    described.device_result_count = op.list_device_results(device_results);
    if (wanted && described.device_result_count < static_cast<int>(Op::count)) described.host_value = &value;
    launch(q, described);
    if (described.host_value != nullptr) op.store(value, false);
  });
}

template <class Bounds, class Functor, class... Results>
TeamSizes sizes(const Queue& q, const TeamPolicy<Bounds>& policy, const Functor& functor,
                Results&... results) {
  return with_launch<sizeof...(Results) == 0 ? Pattern::loop : Pattern::reduce>(
      q, policy, functor, reduction_of(as_reducer(results)...),
      [&](const Launch& launch) { return team_sizes(q, launch); });
}

}  // namespace SMALTI_COMPILER
}  // namespace detail

inline namespace SMALTI_COMPILER {

/// Calls `body(i)`, `body(i, j, ...)` or `body(team)` for each point or team of the policy, which is a count,
/// a RangePolicy, an MDRangePolicy or a TeamPolicy. The calls must not depend on each other. The body is
/// copied to a GPU as bytes, whatever its size.
///
/// Throws InvalidArgument, before anything runs, for a request that cannot launch, and for a GPU queue in a
/// file that was not compiled for it. On the CPU, an exception from the body is passed on.
template <class Policy, class Body>
void parallel_for(const Queue& q, Label label, const Policy& policy, const Body& body) {
  detail::run<detail::Pattern::loop>(q, label, policy, body, detail::reduction_of());
}
template <class Policy, class Body>
void parallel_for(const Queue& q, const Policy& policy, const Body& body) {
  parallel_for(q, Label(nullptr), policy, body);
}

/// The same, with one more argument to the body for each result: a running value to add to. A result is a
/// reducer, or for a sum, a variable or `on_device(pointer)`. It is overwritten, with the same bits every
/// run. In a team, a thread's contribution counts once, whatever its vector length.
///
/// The call waits for the kernel unless every result stays on the device.
template <class Policy, class Body, class Result, class... More>
void parallel_reduce(const Queue& q, Label label, const Policy& policy, const Body& body, Result&& result,
                     More&&... more) {
  using namespace detail;
  run<Pattern::reduce>(q, label, policy, body, reduction_of(as_reducer(result), as_reducer(more)...));
}
template <class Policy, class Body, class... Results, detail::IfPolicy<Policy> = 0>
void parallel_reduce(const Queue& q, const Policy& policy, const Body& body, Results&&... results) {
  parallel_reduce(q, Label(nullptr), policy, body, results...);
}

/// A prefix sum over a range, or a prefix of a reducer's join. `body(i, value, final)` adds index i's share
/// to `value`. When `final` is true, which is once for each index, `value` comes in as the sum of all earlier
/// shares, and the body may store. `total` is a result as for `parallel_reduce`.
template <class Policy, class Body, class Total>
void parallel_scan(const Queue& q, Label label, const Policy& policy, const Body& body, Total&& total) {
  detail::run<detail::Pattern::scan>(q, label, policy, body, detail::reduction_of(detail::as_reducer(total)));
}
template <class Policy, class Body>
void parallel_scan(const Queue& q, Label label, const Policy& policy, const Body& body) {
  detail::ScanValue<Body> unused{};
  detail::run<detail::Pattern::scan>(q, label, policy, body, detail::reduction_of(Sum(unused)), false);
}
template <class Policy, class Body, class... Total, detail::IfPolicy<Policy> = 0>
void parallel_scan(const Queue& q, const Policy& policy, const Body& body, Total&&... total) {
  parallel_scan(q, Label(nullptr), policy, body, total...);
}

/// The largest team size that launches with this policy and body: for `parallel_for`, or given its results,
/// for `parallel_reduce`. It counts registers, scratch, the vector length and the launch bounds, and ignores
/// the policy's own team size. Throws InvalidArgument if not even one thread fits.
template <class Bounds, class Body, class... Results>
int team_size_max(const Queue& q, const TeamPolicy<Bounds>& policy, const Body& body, Results&&... results) {
  return detail::sizes(q, policy, body, results...).most;
}

/// The size that `auto_size` stands for.
template <class Bounds, class Body, class... Results>
int team_size_recommended(const Queue& q, const TeamPolicy<Bounds>& policy, const Body& body,
                          Results&&... results) {
  return detail::sizes(q, policy, body, results...).recommended;
}

}  // namespace SMALTI_COMPILER
}  // namespace smalti
