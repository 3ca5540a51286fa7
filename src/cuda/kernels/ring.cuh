// A ring in shared memory, through which one warp feeds the others with stages of any size. The readers go at
// their own pace, as far apart as the ring is long.
#pragma once

#include "cuda/kernels/async_copy.cuh"
#include "cuda/kernels/warp.cuh"

namespace smalti::detail::cuda {

/// Whole 16-byte chunks of global memory. In a list, the empty ones come last.
struct Part {
  const void* from;
  unsigned bytes;
};
template <int Count>
__device__ unsigned total(const Part (&parts)[Count]) {
  unsigned bytes = 0;
  for (const Part& part : parts) bytes += part.bytes;
  return bytes;
}

/// Its phase ends once so many have arrived, and the copies that were tied to it have landed.
class PhaseBarrier {
 public:
  __device__ void initialise(int arrivals) {
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(address(this)), "r"(arrivals) : "memory");
  }
  __device__ void arrive() {
    asm volatile("{ .reg .b64 state; mbarrier.arrive.shared.b64 state, [%0]; }" ::"r"(address(this))
                 : "memory");
  }
  /// For so many, who are not the last.
  __device__ void arrive_for(unsigned count) {
    asm volatile(
        "{ .reg .b64 state; mbarrier.arrive.noComplete.shared.b64 state, [%0], %1; }" ::"r"(address(this)),
        "r"(count)
        : "memory");
  }
  /// Whether the phase with that number has ended.
  __device__ bool has_ended(unsigned phase) {
    unsigned ended = 0;
    asm volatile("{ .reg .pred p; mbarrier.test_wait.parity.shared.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
                 : "=r"(ended)
                 : "r"(address(this)), "r"(phase & 1U)
                 : "memory");
    return ended != 0;
  }
  __device__ void wait(unsigned phase) {
#if __CUDA_ARCH__ >= 900
    asm volatile(
        "{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra again; }" ::"r"(
            address(this)),
        "r"(phase & 1U)
        : "memory");
#else
    while (!has_ended(phase)) continue;
#endif
  }

  /// Starts to copy the parts, one after another, and arrives. A warp calls this together, and the lanes that
  /// are `ready` each for a barrier of their own.
  template <int Count>
  __device__ void fill(bool ready, char* shared, const Part (&parts)[Count]) {
#if __CUDA_ARCH__ >= 900
    if (!ready) return;
    asm volatile(
        "{ .reg .b64 state; mbarrier.arrive.expect_tx.shared.b64 state, [%0], %1; }" ::"r"(address(this)),
        "r"(total(parts))
        : "memory");
    for (const Part& part : parts) {
      if (part.bytes == 0) return;
      asm volatile(
          "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
              address(shared)),
          "l"(part.from), "r"(part.bytes), "r"(address(this))
          : "memory");
      shared += part.bytes;
    }
#else
    for (unsigned left = __ballot_sync(all_lanes, ready); left != 0; left &= left - 1) {
      const int lane = __ffs(static_cast<int>(left)) - 1;
      char* to = from_lane(shared, lane);
      for (const Part& part : parts) {
        const unsigned bytes = __shfl_sync(all_lanes, part.bytes, lane);
        const char* from = from_lane(static_cast<const char*>(part.from), lane);
        for (unsigned at = 16 * lane_id(); at < bytes; at += 16 * warp_size)
          start_copy<16>(to + at, from + at);
        to += bytes;
      }
      asm volatile("cp.async.mbarrier.arrive.shared.b64 [%0];" ::"r"(address(from_lane(this, lane)))
                   : "memory");
    }
    __syncwarp();
    if (ready) arrive();
#endif
  }

 private:
  __device__ static unsigned address(const void* shared) {
    return static_cast<unsigned>(__cvta_generic_to_shared(shared));
  }
  unsigned long long state_;
};

/// Each stage has bytes in the memory that follows this, and two words of its own. The readers form teams of
/// equal size, and a team visits only the stages that are meant for it.
template <int Teams, int TeamWarps>
struct alignas(128) Ring {
  static constexpr int teams = Teams;
  static constexpr int team_warps = TeamWarps;
  /// At most half are in use, so a reader that hops ahead cannot mistake one phase for another.
  static constexpr unsigned slots = 2 * warp_size;
  static constexpr int hop_bits = 6;
  static_assert(Teams * hop_bits <= 32);

  struct alignas(16) Note {
    uint2 words;
    unsigned start;
    unsigned hops;  ///< To each team's next stage.
  };

  /// The whole block calls this.
  __device__ void initialise() {
    if (threadIdx.x < slots) {
      full[threadIdx.x].initialise(1);
      empty[threadIdx.x].initialise(Teams * TeamWarps * warp_size);
    }
    __syncthreads();
  }
  __device__ char* bytes() { return reinterpret_cast<char*>(this + 1); }

  // Each reading warp calls these together, from stage 0 on.
  __device__ Note await(unsigned stage) {
    full[stage % slots].wait(stage / slots);
    return notes[stage % slots];
  }
  /// Gives the next stage.
  __device__ unsigned release(unsigned stage, const Note& note, int team) {
    empty[stage % slots].arrive();
    return stage + (note.hops >> team * hop_bits & ((1U << hop_bits) - 1));
  }

  PhaseBarrier full[slots], empty[slots];
  Note notes[slots];
  unsigned ends[slots];  ///< The writer's.
};

/// The feeding warp's side. One stage at a time would take it longer than the readers need, so each lane
/// brings one, and all that have room set out together. Places count bytes from the very first stage, and
/// wrap around.
template <class Ring>
class RingWriter {
  static constexpr unsigned slots = Ring::slots;

 public:
  __device__ RingWriter(Ring& ring, unsigned capacity) : ring_(ring), capacity_(capacity) {}

  /// Sends a stage of at most half the capacity for each lane that has a bit for some of the `teams`, in the
  /// lanes' order.
  template <int Count>
  __device__ void send(unsigned teams, uint2 words, const Part (&parts)[Count]) {
    bool has = teams != 0;
    const unsigned bytes = has ? total(parts) : 0;
    unsigned end = bytes;
    for (int apart = 1; apart < warp_size; apart *= 2) {
      const unsigned earlier = __shfl_up_sync(all_lanes, end, apart);
      if (lane_id() >= apart) end += earlier;
    }
    end += head_;
    unsigned waiting = __ballot_sync(all_lanes, has);
    const unsigned stage = next_ + __popc(waiting & ((1U << lane_id()) - 1));
    if (stage == next_ && has) teams = (1U << Ring::teams) - 1;  // the hops of the last call lead here
    typename Ring::Note note{words};
    for (int team = 0; team < Ring::teams; ++team) {
      const unsigned later = __ballot_sync(all_lanes, (teams >> team & 1U) != 0) >> lane_id() & ~1U;
      note.hops |= __popc(waiting >> lane_id() & (later - 1) & ~later) << team * Ring::hop_bits;
    }
    while (waiting != 0) {
      const int first = __ffs(static_cast<int>(waiting)) - 1;
      if (__shfl_sync(all_lanes, end, first) - lap_ > capacity_) {
        lap_ += capacity_;
        end += lap_ - __shfl_sync(all_lanes, end - bytes, first);
      }
      const bool ready =
          has && end - lap_ <= capacity_ && end - tail_ <= capacity_ && stage - oldest_ < slots / 2;
      if (ready) {
        note.start = end - bytes - lap_;
        ring_.notes[stage % slots] = note;
        ring_.ends[stage % slots] = end;
        if (__popc(teams) < Ring::teams)
          ring_.empty[stage % slots].arrive_for((Ring::teams - __popc(teams)) * Ring::team_warps * warp_size);
      }
      ring_.full[stage % slots].fill(ready, ring_.bytes() + note.start, parts);
      has = has && !ready;
      const unsigned sent = __ballot_sync(all_lanes, ready);
      waiting ^= sent;
      next_ += __popc(sent);
      reclaim(sent == 0);
    }
    head_ = __shfl_sync(all_lanes, end, warp_size - 1);
  }

 private:
  /// Takes back the stages that all readers have left, and `must` take one.
  __device__ void reclaim(bool must) {
    if (must) ring_.empty[oldest_ % slots].wait(oldest_ / slots);
    const unsigned stage = oldest_ + lane_id();
    const bool left = lane_id() < next_ - oldest_ && ring_.empty[stage % slots].has_ended(stage / slots);
    const int count = __clz(static_cast<int>(__brev(~__ballot_sync(all_lanes, left))));
    // Any lane may fill these bytes next, so each sees for itself that they were read.
#pragma unroll 1
    for (int i = 0; i < count; ++i, ++oldest_) ring_.empty[oldest_ % slots].wait(oldest_ / slots);
    __syncwarp();
    if (count > 0) tail_ = ring_.ends[(oldest_ - 1) % slots];
    __syncwarp();
  }

  Ring& ring_;
  unsigned capacity_;
  unsigned lap_ = 0;              // the place of the ring's first byte
  unsigned head_ = 0, tail_ = 0;  // where the newest stage ends, and the last that was taken back
  unsigned next_ = 0, oldest_ = 0;
};

}  // namespace smalti::detail::cuda
