// The stack kernels of GPUs that multiply doubles slowly, which other GPUs never choose.
#include "cuda/operations.hpp"
#include "support/stacks.hpp"

namespace smalti::testing {
namespace {

namespace cuda = detail::cuda;

template <class T>
class StacksWithoutTensorCores : public ::testing::Test {};
using SingleTypes = ::testing::Types<float, std::complex<float>>;
TYPED_TEST_SUITE(StacksWithoutTensorCores, SingleTypes);

TYPED_TEST(StacksWithoutTensorCores, GiveTheProduct) {
  using T = TypeParam;
  if (!on_cuda()) GTEST_SKIP() << "needs a CUDA device";
  const Queue q = make_queue();
  cuda::Stream& stream = cuda::stream_of(*q.backend());
  cuda::DeviceLimits limits = stream.limits();
  limits.fast_doubles = false;
  Random random(4);
  for (const std::vector<int>& sides : {std::vector{5, 13}, {3, 33, 81}}) {
    const StackCase<T> s(random, sides, sides, sides, 60, 12);
    const Vector<Entry> records(q, s.entries);
    Vector<Index> stray(q, 1);
    const auto multiply = [&](const Vector<T>& a, const Vector<T>& b, Vector<T>& c) {
      const auto pool = [](const auto& view) { return detail::contiguous(view.data(), view.size()); };
      const detail::Stack stack{s.largest,
                                {records.const_device().data(), false},
                                records.size(),
                                6,
                                0,
                                true,
                                false,
                                false,
                                detail::StackOrder::grouped};
      const detail::StackProblem p{detail::scalar_type<T>(),
                                   {1},
                                   stack,
                                   pool(a.const_device()),
                                   pool(b.const_device()),
                                   pool(c.device()),
                                   stray.device().data(),
                                   {}};
      const cuda::ContextScope scope(stream.context());
      cuda::launch_stack(stream, p, cuda::mixed_stack_tiling(p, limits), nullptr);
      q.wait();
    };
    EXPECT_TRUE(same_values(s.after(q, multiply), s.expected()));
    EXPECT_EQ(stray.to_vector(q).front(), 0);
  }
}

}  // namespace
}  // namespace smalti::testing
