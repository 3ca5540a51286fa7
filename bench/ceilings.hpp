// The rates that set a case's floor, measured on the device in use.
#pragma once

#include <smalti/queue.hpp>

namespace smalti::bench {

/// Operations a second: a large vendor GEMM on a GPU, and bare multiply-adds on the CPU.
double peak_flops(const Queue& q, ScalarType type);
/// Bytes read plus written a second by a large copy on the device.
double copy_bandwidth(const Queue& q);
/// Bytes a second that the CPU's threads read from an array of that size, in whichever cache it fits.
double cpu_bandwidth(const Queue& q, double bytes);

}  // namespace smalti::bench
