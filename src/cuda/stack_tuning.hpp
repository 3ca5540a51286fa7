// The GPU's side of the search for launch parameters.
#pragma once

#include "backend/stack_tuning.hpp"
#include "cuda/operations.hpp"

namespace smalti::detail::cuda {

class CudaStackTuning final : public StackTuning {
 public:
  explicit CudaStackTuning(Stream& stream) : stream_(stream) {}

  std::vector<std::string> parameter_names() const override { return stack_parameter_names(); }

  std::string objection(const StackProblem& p) const override {
    StackTiling tiling = tiling_of(p.tuned);
    return lay_out(tiling, stack_form(p), stream_.limits());
  }

  std::vector<Candidate> candidates(const StackProblem& p) const override {
    std::vector<Candidate> all;
    for (StackTiling tiling : stack_candidates(stack_form(p), stream_.limits())) {
      Candidate& variants = all.emplace_back();
      const int usual = tiling.tasks;
      for (const int tasks : {usual, divide_up(usual, 2), 2 * usual}) {
        tiling.tasks = tasks;
        variants.push_back(parameters_of(tiling));
      }
    }
    return all;
  }

  Trial prepare(const StackProblem& p) override {
    const StackForm form = stack_form(p);
    const StackTiling tiling = stack_tiling(form, stream_.limits());
    const auto kernel =
        load_trial_kernel(stream_, stack_kernel_name, stack_source(form, tiling), tiling.tile.shared_bytes);
    return [this, kernel, tiling](const StackProblem& variant) {
      const ContextScope scope(stream_.context());
      StackTiling varied = tiling;
      varied.tasks = tiling_of(variant.tuned).tasks;
      launch_stack(stream_, variant, varied, kernel.get());
    };
  }

 private:
  Stream& stream_;
};

}  // namespace smalti::detail::cuda
