// GEMM for items of any and mixed shapes, with nothing known at compile time. A block owns a square tile.
// Slabs of a and b are copied element by element into one fixed layout in shared memory, a few at a time, so
// the arithmetic runs on constant addresses whatever the strides are. It is bound by the bytes in flight.
#include "backend/dispatch.hpp"
#include "cuda/kernels/async_copy.cuh"
#include "cuda/kernels/tiles.cuh"
#include "cuda/operations.hpp"

namespace smalti::detail::cuda {
namespace {

constexpr int slab = 8;

template <class T, int Side>
struct Shape {
  static constexpr bool tensor = !std::is_same_v<RealOf<T>, float> || std::is_same_v<T, half>;
  static constexpr int threads = (sizeof(T) == 16 || (Side == 64 && !tensor) ? 4 : 2) * Side;
  static constexpr int workers_m = tensor ? 2 : Side / 4;
  static constexpr int workers_n = threads / (tensor ? warp_size : 1) / workers_m;
  using Tile = std::conditional_t<tensor, TensorTile<T, Side / 16 / 2, Side / 8 / workers_n>,
                                  ThreadTile<T, 4, Side / workers_n>>;
  static constexpr int stages = Side == 32 ? 2 : 4;  // small items gain more from resident blocks
  static constexpr int pitch = Side + 4;             // the four k of a step start in different banks
  // The slabs, whose place the sums take at the end.
  static constexpr int slab_bytes = pitch * larger(stages * 2 * slab * sizeof(T), Side * sizeof(SumOf<T>));
  static constexpr int resident = (Side == 32 ? (sizeof(T) == 16 ? 512
                                                 : is_complex<T> ? 640
                                                                 : 1024)
                                              : (sizeof(T) == 16 ? 256 : 512)) /
                                  threads;
};

/// What a block works on. One warp finds it, with a lane for each operand, so that the loads of a mixed
/// batch's descriptions overlap and the other warps are spared the address arithmetic.
template <class T>
struct Work {
  Piece<T> rows, cols;  // of a and of b, as lines against k
  Piece<T> z, c;
  SumOf<T> alpha, beta;
  bool admitted;

  __device__ void find(const GemmProblem& p, Index tile, int side) {
    const Tile place = tile_of(p.tiles, p.c, tile);
    const unsigned lane = threadIdx.x;
    const bool admits_item = admits(p.mask, place.item);
    if (lane == 0) admitted = admits_item;
    if (!admits_item) return;
    Piece<T> whole = piece_of<T>(lane < 2 ? (lane == 0 ? p.a : p.b) : (lane == 2 ? p.z : p.c), place.item);
    if (lane < 2) (lane == 0 ? alpha : beta) = factor_value<T>(lane == 0 ? p.alpha : p.beta, place.item);
    if (lane == 1) whole = whole.transposed();
    (lane < 2 ? (lane == 0 ? rows : cols) : (lane == 2 ? z : c)) = whole.block(
        lane == 1 ? place.col : place.row, lane < 2 ? 0 : place.col, side, lane < 2 ? whole.cols : side);
  }
};

/// One thread's part in copying slabs of some lines. Neighbouring threads take neighbouring elements, and a
/// thread's passes go across the direction in which they do.
template <class T, int Side>
class SlabCopier {
  using S = Shape<T, Side>;
  static constexpr int passes = Side * slab / S::threads;
  static constexpr int line_step = S::threads / slab;
  static constexpr int k_step = S::threads / Side;

 public:
  __device__ explicit SlabCopier(const Piece<T>& lines) {
    const bool along_k = magnitude(lines.col_stride) < magnitude(lines.row_stride);
    const int line = static_cast<int>(along_k ? threadIdx.x / slab : threadIdx.x % Side);
    k_ = static_cast<int>(along_k ? threadIdx.x % slab : threadIdx.x / Side);
    const int lines_left = static_cast<int>(lines.rows) - line;
    passes_ = along_k ? (lines_left + line_step - 1) / line_step : (lines_left > 0 ? passes : 0);
    k_step_ = along_k ? 0 : k_step;
    place_ = k_ * S::pitch + line;
    next_ = &lines(line, k_);
    pass_stride_ = along_k ? lines.row_stride * line_step : lines.col_stride * k_step;
  }

  __device__ void fetch(T* slot, int depth, Index k_stride) {
    int count = depth > k_ ? passes_ : 0;
    if (k_step_ != 0) count = smaller(count, (depth - k_ + k_step - 1) / k_step);
    const T* from = next_;
    T* to = slot + place_;
#pragma unroll
    for (int pass = 0; pass < passes;
         ++pass, from += pass_stride_, to += k_step_ != 0 ? k_step * S::pitch : line_step) {
#pragma unroll
      for (int at = 0; at < sizeof(T); at += alignof(T)) {
        if (pass < count)
          start_copy<alignof(T)>(reinterpret_cast<char*>(to) + at, reinterpret_cast<const char*>(from) + at);
      }
    }
    next_ += k_stride * slab;
  }

 private:
  int k_, k_step_, passes_, place_;
  const T* next_;
  Index pass_stride_;
};

template <class T, int Side>
__device__ __forceinline__ void write_out(const SumOf<T>* sums, const Work<T>& work, bool adds) {
  using S = Shape<T, Side>;
  constexpr int batch = 4;
  constexpr int together = S::threads / Side;
  const int row = static_cast<int>(threadIdx.x % Side);
  const int cols = static_cast<int>(work.c.cols);
  if (row >= work.c.rows) return;
#pragma unroll 1
  for (int col = static_cast<int>(threadIdx.x / Side); col < cols; col += batch * together) {
    ThreadTile<T, 1, batch> part({0, 0, 1, together});
    part.for_each([&](int, int j, SumOf<T>& sum) { sum = sums[(col + j) * S::pitch + row]; });
    const Piece<T> c = work.c.block(row, col, 1, Side);
    __builtin_assume(__isGlobal(c.data));
    finish(part, 1, cols - col, adds, work.alpha, !equals(work.beta, 0), work.beta,
           work.z.block(row, col, 1, Side), c);
  }
}

template <class T, int Side>
__global__ __launch_bounds__(Shape<T, Side>::threads, Shape<T, Side>::resident) void multiply_tiles(
    const __grid_constant__ GemmProblem p, Index first_tile) {
  using S = Shape<T, Side>;
  constexpr int stages = S::stages;
  extern __shared__ __align__(16) char shared[];
  auto& work = *reinterpret_cast<Work<T>*>(shared + S::slab_bytes);
  if (threadIdx.x < 4) work.find(p, first_tile + blockIdx.x, Side);
  __syncthreads();
  if (!work.admitted) return;
  const int worker = static_cast<int>(threadIdx.x) / S::Tile::threads;
  const Worker place{worker % S::workers_m, worker / S::workers_m, S::workers_m, S::workers_n};
  // Threads take elements in turn. Warps take blocks, so that those past an item's edge have nothing to do.
  typename S::Tile tile(S::tensor ? Worker{0, 0, 1, 1} : place);
  const int row = S::tensor ? place.row * (Side / place.rows) : 0;
  const int col = S::tensor ? place.col * (Side / place.cols) : 0;
  const bool busy = row < work.c.rows && col < work.c.cols;

  const bool adds = work.rows.cols > 0 && !equals(work.alpha, 0);
  if (adds) {
    SlabCopier<T, Side> rows(work.rows);
    SlabCopier<T, Side> cols(work.cols);
    const auto slot = [&](int stage, int operand) {
      return reinterpret_cast<T*>(shared) + (2 * stage + operand) * slab * S::pitch;
    };
    const auto fetch = [&](int stage, Index left) {
      if (left > 0) {
        const int depth = static_cast<int>(smaller<Index>(left, slab));
        rows.fetch(slot(stage, 0), depth, work.rows.col_stride);
        cols.fetch(slot(stage, 1), depth, work.cols.col_stride);
      }
      commit_copies();
    };
    for (int stage = 0; stage < stages; ++stage) fetch(stage, work.rows.cols - stage * slab);
    int stage = 0;
    for (Index left = work.rows.cols; left > 0; left -= slab, stage = (stage + 1) % stages) {
      await_copies<stages - 1>();
      __syncthreads();
      const Panel<T, true> left_panel{slot(stage, 0) + row, 1, S::pitch, Side, p.a.conjugate};
      const Panel<T, true> right_panel{slot(stage, 1) + col, 1, S::pitch, Side, p.b.conjugate};
      if (busy && left >= slab) {
        tile.template add<slab>(left_panel, right_panel, slab);
      } else if (busy) {
        tile.template add<1>(left_panel, right_panel, static_cast<unsigned>(left) % slab);
      }
      if (left > stages * slab) __syncthreads();
      fetch(stage, left - stages * slab);
    }
  }
  // The sums pass through shared memory, so that a warp writes whole runs of c.
  auto* const sums = reinterpret_cast<SumOf<T>*>(shared);
  __syncthreads();
  if (busy)
    tile.for_each([&](int i, int j, const SumOf<T>& sum) { sums[(col + j) * S::pitch + row + i] = sum; });
  __syncthreads();
  write_out<T, Side>(sums, work, adds);
}

template <class T, int Side>
void launch(const Stream& stream, const GemmProblem& p) {
  using S = Shape<T, Side>;
  constexpr int shared_bytes = S::slab_bytes + sizeof(Work<T>);
  if constexpr (shared_bytes > 48 << 10) {
    check(cudaFuncSetAttribute(multiply_tiles<T, Side>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               shared_bytes),
          "give a kernel its shared memory");
  }
  for_each_grid(p.tiles.count, [&](Index first, unsigned blocks) {
    stream.launch(multiply_tiles<T, Side>, {blocks, S::threads, shared_bytes}, p, first);
  });
}

}  // namespace

void tiled_gemm(const Stream& stream, const GemmProblem& p) {
  with_any_type(
      p.type, [&]<class T>(T) { p.tiles.side == 64 ? launch<T, 64>(stream, p) : launch<T, 32>(stream, p); });
}

}  // namespace smalti::detail::cuda
