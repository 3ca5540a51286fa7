#include "cuda/jit/policy.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <smalti/error.hpp>

#include "support/environment.hpp"
#include "support/message.hpp"

namespace smalti::detail::cuda {

JitMode jit_mode() {
  const std::string mode = environment("SMALTI_JIT", "auto");
  if (mode == "auto") return JitMode::automatic;
  if (mode == "off") return JitMode::off;
  if (mode == "always") return JitMode::always;
  throw InvalidArgument(message("SMALTI_JIT is \"", mode, "\"; it must be auto, off or always"));
}

// A compilation takes as long as moving some hundred GiB. Most programs have few shapes and reuse them, in
// this run and in later ones, so the first are compiled on trust. The bar doubles with every eight, up to
// where a shape has paid for itself: a program with endless shapes loses a few seconds at most.
double specialisation_threshold(JitMode mode, int compiled) {
  if (mode != JitMode::automatic)
    return mode == JitMode::always ? 0 : std::numeric_limits<double>::infinity();
  return std::ldexp(32 << 20, std::min(compiled / 8, 12));
}

}  // namespace smalti::detail::cuda
