// What a back end offers to the search for launch parameters.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "backend/stack.hpp"

namespace smalti::detail {

class StackTuning {
 public:
  /// Parameters that share one kernel.
  using Candidate = std::vector<Tuned>;
  using Trial = std::function<void(const StackProblem&)>;

  virtual std::vector<std::string> parameter_names() const = 0;
  /// The limit that the problem's parameters break, or nothing.
  virtual std::string objection(const StackProblem& problem) const = 0;
  /// The likeliest first. The very first parameters are the built-in choice.
  virtual std::vector<Candidate> candidates(const StackProblem& problem) const = 0;
  /// Makes the kernel for the problem's parameters, which lasts as long as the result. Threads may call this
  /// at once.
  virtual Trial prepare(const StackProblem& problem) = 0;

 protected:
  ~StackTuning() = default;
};

}  // namespace smalti::detail
