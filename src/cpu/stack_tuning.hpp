// The CPU's parameters for a stack, and its side of the search for them.
#pragma once

#include <algorithm>

#include "backend/stack_tuning.hpp"
#include "cpu/operations.hpp"
#include "support/message.hpp"

namespace smalti::detail::cpu {

struct StackSteps {
  static constexpr int most = 32;
  int entries;  ///< That a tile adds up before it turns to c. Their operands should stay in the L1 cache.
  int ahead;    ///< The entries by which fetches run ahead.
};

/// For products whose operands have so many elements.
inline StackSteps steps_for(ScalarType type, Index elements) {
  const auto entries =
      static_cast<int>(std::clamp<Index>((16 << 10) / size_of(type) / elements, 1, StackSteps::most));
  return {entries, std::min(entries, 12)};
}

inline StackSteps stack_steps(const StackProblem& p) {
  if (p.tuned.given != 0) return {p.tuned.values[0], p.tuned.values[1]};
  return steps_for(p.type, (p.stack.shape.m + p.stack.shape.n) * p.stack.shape.k);
}

class CpuStackTuning final : public StackTuning {
 public:
  explicit CpuStackTuning(Threads& threads) : threads_(threads) {}

  std::vector<std::string> parameter_names() const override { return {"entries", "ahead"}; }

  std::string objection(const StackProblem& p) const override {
    const auto [entries, ahead] = stack_steps(p);
    if (entries < 1 || entries > StackSteps::most)
      return message("entries is ", entries, "; it must be from 1 to ", StackSteps::most);
    if (ahead < 0 || ahead > StackSteps::most)
      return message("ahead is ", ahead, "; it must be from 0 to ", StackSteps::most);
    return "";
  }

  std::vector<Candidate> candidates(const StackProblem& p) const override {
    const StackSteps usual = stack_steps(p);
    std::vector<Candidate> all{{{1, {usual.entries, usual.ahead}}}};
    for (int entries = 1; entries <= StackSteps::most; entries *= 2) {
      for (const int ahead : {0, divide_up(entries, 2), entries, std::min(2 * entries, StackSteps::most)})
        all.push_back({{1, {entries, ahead}}});
    }
    return all;
  }

  Trial prepare(const StackProblem& /*problem*/) override {
    return [this](const StackProblem& p) { multiply_stack(threads_, p); };
  }

 private:
  Threads& threads_;
};

}  // namespace smalti::detail::cpu
