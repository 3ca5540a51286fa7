// When a shape is worth a kernel of its own.
#pragma once

namespace smalti::detail::cuda {

enum class JitMode { off, automatic, always };

/// From `SMALTI_JIT`. Throws InvalidArgument for a value other than off, auto and always.
JitMode jit_mode();

/// The bytes of operands that one shape must have moved before it is specialised, in a process that has
/// compiled `compiled` kernels so far.
double specialisation_threshold(JitMode mode, int compiled);

/// What a call counts for at least: a launch takes as long as moving far more, but gains less.
inline constexpr double least_call_bytes = 256 << 10;
inline constexpr double expected_replays = 512;

}  // namespace smalti::detail::cuda
