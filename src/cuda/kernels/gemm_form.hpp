// What the host and the GEMM kernel agree on. Free of standard includes, so that NVRTC can read it.
#pragma once

#include "backend/problems.hpp"
#include "cuda/limits.hpp"

namespace smalti::detail::cuda {

/// The widest access, and the unit of an asynchronous copy.
inline constexpr int chunk_bytes = 16;

// Forms hold nothing but Index, so that they can be hashed as bytes and printed as a list of numbers.

struct OperandForm {
  Index row_stride, col_stride;
  Index indirect, conjugate;
  Index alignment;  ///< The bytes that every item is known to start on a multiple of, up to a chunk.
};

/// The part of a problem that a specialised kernel takes as constant.
struct GemmForm {
  Index type;
  Index m, n, k;
  OperandForm a, b, z, c;
  Index in_place;  ///< z is c.
  Index masked;
  Index factors_in_memory;  ///< Otherwise alpha is not 0, unless k is.
  Index beta_is_zero;
  Index
      tensor;  ///< Every kernel for the form uses the tensor cores, or none does, so all give the same bits.
  Index few_items;  ///< Too few to fill the device, so latency counts and not throughput.
};

/// The elements that an axis reaches past the first.
SMALTI_FUNCTION constexpr Index span_of(Index extent, Index stride) {
  return (extent - 1) * larger<Index>(stride, 0);
}

/// The length along k of one step of a worker.
SMALTI_FUNCTION constexpr int step_depth(const GemmForm& form) {
  return form.tensor == 0 ? 1 : form.type == static_cast<Index>(ScalarType::f16) ? 8 : 4;
}

/// A step of the tensor cores reads lines at four values of k. They meet no bank twice if those lie an odd
/// multiple of this many elements apart.
SMALTI_FUNCTION constexpr int bank_spread(int element_bytes) { return smaller(8, 32 / element_bytes); }

/// How a tile's part of an operand lies in shared memory. It is copied in runs of contiguous elements,
/// each at the same offset from a chunk as in global memory, so that any alignment takes whole chunks.
struct Staging {
  int along_k;  ///< Runs go along k, and not along the rows of a or the columns of b.
  int one_run;  ///< The runs follow each other with no gap, and are copied as one.
  int aligned;  ///< Every run starts on a chunk.
  int grain;  ///< The bytes that every element starts on a multiple of, which lets a complex one load whole.
  int pitch;  ///< Elements from one run to the next.
  int bytes;
};

/// A team of workers computes one tile of one item. A worker is a warp on the tensor cores, and otherwise
/// a thread; it holds `atoms_m` x `atoms_n` atoms, which are 16 x 8 elements for a warp and 1 for a thread.
struct GemmTiling {
  int tensor;
  int atoms_m, atoms_n;
  int workers_m, workers_n;
  int teams;         ///< In a block.
  int unroll;        ///< Steps along k whose loads go out together.
  int stages;        ///< Buffers that overlap copying with arithmetic; 0 reads straight from global memory.
  int depth;         ///< The length along k of one stage.
  int stage_output;  ///< Results leave through shared memory, in whole chunks.
  int resident;      ///< Blocks that must fit on a multiprocessor, which caps the registers.
  Staging a, b, c;
  int c_offset;  ///< Not 0 if the old values of c are staged too, and so need a place of their own.
  int team_bytes;
  int shared_bytes;

  SMALTI_FUNCTION constexpr int rows() const { return workers_m * atoms_m * (tensor != 0 ? 16 : 1); }
  SMALTI_FUNCTION constexpr int cols() const { return workers_n * atoms_n * (tensor != 0 ? 8 : 1); }
  SMALTI_FUNCTION constexpr int team_threads() const {
    return workers_m * workers_n * (tensor != 0 ? warp_size : 1);
  }
  SMALTI_FUNCTION constexpr int threads() const { return round_up(teams * team_threads(), warp_size); }
};

}  // namespace smalti::detail::cuda
