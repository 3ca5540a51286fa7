// What a tiling of GEMM should cost. One block's demand on each resource is counted in cycles of its
// multiprocessor, and the result is a soft maximum of those and of the block's latency, which the resident
// blocks share. The constants are no hardware data: they were fitted to timings of several hundred shapes on
// an H100, so that the cheapest tiling is a fast one.
#include <cmath>

#include "cuda/gemm_selection.hpp"

namespace smalti::detail::cuda {
namespace {

constexpr double memory_bytes_per_cycle = 14;
constexpr double cache_bytes_per_cycle = 28.5;
constexpr double cycles_to_start_block = 97.2;

/// The counts of one block's work.
class Demand {
 public:
  Demand(const GemmForm& form, const GemmTiling& t) : form_(form), t_(t) {}

  double items() const { return t_.teams / (row_tiles_ * col_tiles_); }
  double memory_cycles() const {
    return ((m_ + n_) * k_ * size_ * items() + output_bytes()) / memory_bytes_per_cycle;
  }
  double cache_cycles() const { return (loaded_bytes() + stored_bytes()) / cache_bytes_per_cycle; }
  double issue_cycles() const { return warps_ * instructions() * 0.158; }

  double arithmetic_cycles() const {
    const bool wide = type_ != ScalarType::f16 && (tensor_ || !is_single_type(type_));
    return warps_ * products() * (tensor_ ? (wide ? 4 : 0.5) : (wide ? 0.5 : 0.25)) * 0.903;
  }

  /// The path from the L1 cache and shared memory to the registers.
  double data_path_cycles() const {
    const double passes = larger(1.0, size_ / 4) * (tensor_ ? 1 : 0.244);
    const double per_pass = staged_ ? 1.51 : (tensor_ ? 2.16 : 28.9);
    return warps_ * loads() * passes * per_pass + (loaded_bytes() + 4.65 * stored_bytes()) / 67.8;
  }

  double latency_cycles() const {
    const double more_round_trips =
        staged_ ? (stages_ - 1) / (t_.stages - 1) : (steps_ / smaller(t_.unroll, 4) - 1) * 0.584;
    const double first_stage = loaded_bytes() / larger(stages_, 1.0) / cache_bytes_per_cycle;
    return 193 + (shares_barriers() ? 1150 : 0) + (t_.stage_output != 0 ? 244 : 0) +
           larger(0.0, more_round_trips) * 342 + first_stage * 1.45 +
           larger(instructions() * 2.89, arithmetic_cycles() * 1.65);
  }

 private:
  bool shares_barriers() const { return staged_ && t_.teams > 1 && warp_size % t_.team_threads() != 0; }
  double output_bytes() const { return m_ * n_ * size_ * items() * (form_.beta_is_zero != 0 ? 1 : 2); }

  // A run that starts or ends inside a sector moves all of it.
  double loaded_bytes() const {
    const auto overhang = [&](const Staging& s, int lines) {
      const bool ragged = staged_ && s.one_run == 0 && s.aligned == 0;
      return ragged ? 1 + 75.2 / (size_ * (s.along_k != 0 ? t_.depth : lines)) : 1.0;
    };
    const double lines =
        m_ * col_tiles_ * overhang(t_.a, t_.rows()) + n_ * row_tiles_ * overhang(t_.b, t_.cols());
    return lines * k_ * size_ * items();
  }
  double stored_bytes() const {
    const double run = size_ * (tensor_ ? smaller(8.0, m_) : t_.workers_m);
    const bool whole_sectors =
        form_.c.alignment == chunk_bytes && std::fmod(run, 32) == 0 && std::fmod(m_ * size_, 32) == 0;
    return output_bytes() * (t_.stage_output != 0 || whole_sectors ? 1 : 1 + 14.5 / run);
  }

  // Instructions of one warp.
  double loads() const {
    return steps_ * (t_.atoms_m * (tensor_ ? 2 : 1) + t_.atoms_n) * (tensor_ && size_ == 2 ? 2 : 1);
  }
  double products() const { return steps_ * t_.atoms_m * t_.atoms_n * (is_complex_type(type_) ? 4 : 1); }
  double instructions() const {
    const double results = t_.atoms_m * t_.atoms_n * (tensor_ ? 4 : 1);
    const double copies =
        staged_ ? std::ceil(loaded_bytes() / (chunk_bytes * t_.threads()) / stages_ + 7.44) * stages_ : 0;
    const double per_load = size_ == 2 || widens_ ? 2.76 : 0.426;
    const double per_result = is_complex_type(type_) ? 74 : 8.87;
    const double per_copy = t_.a.one_run != 0 && t_.b.one_run != 0 ? 18.4 : 23.7;
    return 19.2 + (t_.teams > 1 ? 71.6 : 0) + loads() * per_load + products() + copies * per_copy +
           results * per_result + stages_ * 14.6;
  }

  const GemmForm& form_;
  const GemmTiling& t_;
  ScalarType type_ = static_cast<ScalarType>(form_.type);
  double size_ = static_cast<double>(size_of(type_));
  bool tensor_ = t_.tensor != 0;
  bool widens_ = tensor_ && is_single_type(type_);
  bool staged_ = t_.stages != 0;
  double m_ = static_cast<double>(form_.m);
  double n_ = static_cast<double>(form_.n);
  double k_ = static_cast<double>(form_.k);
  double row_tiles_ = std::ceil(m_ / t_.rows());
  double col_tiles_ = std::ceil(n_ / t_.cols());
  double warps_ = static_cast<double>(t_.threads()) / warp_size;
  double steps_ = std::ceil(k_ / step_depth(form_));
  double stages_ = staged_ ? std::ceil(k_ / t_.depth) : 0;
};

}  // namespace

double estimated_cycles(const GemmForm& form, const GemmTiling& t) {
  const Demand demand(form, t);
  double total = 0;
  for (const double cycles :
       {demand.memory_cycles(), demand.cache_cycles(), demand.issue_cycles(), demand.arithmetic_cycles(),
        demand.data_path_cycles(), demand.latency_cycles() / t.resident, cycles_to_start_block}) {
    total += cycles * cycles * cycles * cycles;
  }
  return std::sqrt(std::sqrt(total)) / demand.items();
}

}  // namespace smalti::detail::cuda
