// Each lane of a warp holds a line of values that are neighbours in memory. These move the lines through
// shared memory, so that each access to global memory takes whole sectors.
#pragma once

#include "cuda/kernels/warp.cuh"

namespace smalti::detail::cuda {

template <class T>
class LineExchange {
  static constexpr int side = 64 / larger<int>(sizeof(T), 8);

 public:
  /// values[j] = get(the lane, j).
  template <int Length, class Get>
  __device__ __forceinline__ void load(T (&values)[Length], const Get& get) {
    T loaded[round_up(Length, side)];
#pragma unroll
    for (int e = 0; e < round_up(Length, side); ++e)
      loaded[e] = get(line(e % side), e / side * side + place());
#pragma unroll
    for (int first = 0; first < Length; first += side) {
#pragma unroll
      for (int e = 0; e < side; ++e) tile_[line(e)][place()] = loaded[first + e];
      __syncwarp();
#pragma unroll
      for (int j = 0; j < smaller(side, Length - first); ++j) values[first + j] = tile_[lane_id()][j];
      __syncwarp();
    }
  }

  /// Has some lane call `put(the lane, j, values[j])`. All lanes call it together.
  template <int Length, class Put>
  __device__ __forceinline__ void store(const T (&values)[Length], const Put& put) {
#pragma unroll
    for (int first = 0; first < Length; first += side) {
#pragma unroll
      for (int j = 0; j < smaller(side, Length - first); ++j) tile_[lane_id()][j] = values[first + j];
      __syncwarp();
#pragma unroll
      for (int e = 0; e < side; ++e) put(line(e), first + place(), tile_[line(e)][place()]);
      __syncwarp();
    }
  }

 private:
  __device__ static int line(int turn) { return turn * (warp_size / side) + lane_id() / side; }
  __device__ static int place() { return lane_id() % side; }

  T tile_[warp_size][side + 1];
};

}  // namespace smalti::detail::cuda
