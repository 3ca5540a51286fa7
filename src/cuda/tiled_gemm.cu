// GEMM for items of any and mixed shapes, with nothing known at compile time. A block owns a square tile.
// Slabs of a and b are copied element by element into one fixed layout in shared memory, two at a time, so
// the arithmetic runs on constant addresses whatever the strides are. It is bound by the bytes in flight.
#include "backend/dispatch.hpp"
#include "cuda/kernels/async_copy.cuh"
#include "cuda/kernels/tiles.cuh"
#include "cuda/operations.hpp"

namespace smalti::detail::cuda {
namespace {

constexpr int slab = 16;
constexpr int stages = 2;

template <class T, int Side>
struct Shape {
  static constexpr bool tensor = !std::is_same_v<RealOf<T>, float> || std::is_same_v<T, half>;
  static constexpr int threads = 4 * Side;
  static constexpr int workers_m = tensor ? 2 : Side / 4;
  static constexpr int workers_n = threads / (tensor ? warp_size : 1) / workers_m;
  using Tile = std::conditional_t<tensor, TensorTile<T, Side / 16 / 2, Side / 8 / (threads / warp_size / 2)>,
                                  ThreadTile<T, 4, Side / 16>>;
  static constexpr int pitch = Side + 4;  // the four k of a step start in different banks
  static constexpr int shared_bytes = stages * 2 * slab * pitch * sizeof(T);
  static constexpr int resident = (sizeof(T) == 16 ? 512 : 1024) / threads;
};

/// One thread's part in copying slabs of some lines. Neighbouring threads take neighbouring elements.
template <class T, int Side>
class SlabCopier {
  using S = Shape<T, Side>;
  static constexpr int passes = Side * slab / S::threads;

 public:
  __device__ explicit SlabCopier(const Piece<T>& lines)
      : along_k_(magnitude(lines.col_stride) < magnitude(lines.row_stride)) {
    const int thread = static_cast<int>(threadIdx.x);
    line_ = along_k_ ? thread / slab : thread % Side;
    k_ = along_k_ ? thread % slab : thread / Side;
    lines_ = static_cast<int>(lines.rows);
    next_ = &lines(line_, k_);
    pass_stride_ = along_k_ ? lines.row_stride * (S::threads / slab) : lines.col_stride * (S::threads / Side);
    slab_stride_ = lines.col_stride * slab;
  }

  __device__ void fetch(T* slot, int depth) {
    const int line_step = along_k_ ? S::threads / slab : 0;
    const int k_step = along_k_ ? 0 : S::threads / Side;
#pragma unroll
    for (int pass = 0; pass < passes; ++pass) {
      const int line = line_ + pass * line_step;
      const int k = k_ + pass * k_step;
      if (line >= lines_ || k >= depth) continue;
#pragma unroll
      for (int at = 0; at < sizeof(T); at += alignof(T)) {
        start_copy<alignof(T)>(reinterpret_cast<char*>(slot + k * S::pitch + line) + at,
                               reinterpret_cast<const char*>(next_ + pass * pass_stride_) + at);
      }
    }
    next_ += slab_stride_;
  }

 private:
  bool along_k_;
  int line_, k_, lines_;
  const T* next_;
  Index pass_stride_, slab_stride_;
};

template <class T, int Side>
__global__ __launch_bounds__(Shape<T, Side>::threads, Shape<T, Side>::resident) void multiply_tiles(
    const __grid_constant__ GemmProblem p, Index first_tile) {
  using S = Shape<T, Side>;
  extern __shared__ __align__(16) char shared[];
  const Tile place = tile_of(p.tiles, p.c, first_tile + blockIdx.x);
  if (!admits(p.mask, place.item)) return;
  const int worker = static_cast<int>(threadIdx.x) / S::Tile::threads;
  typename S::Tile tile({worker % S::workers_m, worker / S::workers_m, S::workers_m, S::workers_n});

  const Piece<T> a = piece_of<T>(p.a, place.item);
  const Piece<T> b = piece_of<T>(p.b, place.item).transposed();
  const bool adds = a.cols > 0 && !equals(factor_value<T>(p.alpha, place.item), 0);
  if (adds) {
    SlabCopier<T, Side> rows(a.block(place.row, 0, Side, a.cols));
    SlabCopier<T, Side> cols(b.block(place.col, 0, Side, a.cols));
    const auto slot = [&](int stage, int operand) {
      return reinterpret_cast<T*>(shared) + (2 * stage + operand) * slab * S::pitch;
    };
    const auto fetch = [&](int stage, Index left) {
      if (left > 0) {
        rows.fetch(slot(stage, 0), static_cast<int>(smaller<Index>(left, slab)));
        cols.fetch(slot(stage, 1), static_cast<int>(smaller<Index>(left, slab)));
      }
      commit_copies();
    };
    for (int stage = 0; stage < stages; ++stage) fetch(stage, a.cols - stage * slab);
    int stage = 0;
    for (Index left = a.cols; left > 0; left -= slab, stage = (stage + 1) % stages) {
      await_copies<stages - 1>();
      __syncthreads();
      const Panel<T, true> left_panel{slot(stage, 0), 1, S::pitch, Side, p.a.conjugate};
      const Panel<T, true> right_panel{slot(stage, 1), 1, S::pitch, Side, p.b.conjugate};
      if (left >= slab) {
        tile.template add<4>(left_panel, right_panel, slab);
      } else {
        tile.template add<1>(left_panel, right_panel, left);
      }
      if (left > stages * slab) __syncthreads();
      fetch(stage, left - stages * slab);
    }
  }

  const SumOf<T> beta = factor_value<T>(p.beta, place.item);
  const Piece<T> c = piece_of<T>(p.c, place.item).block(place.row, place.col, Side, Side);
  const Piece<T> z = piece_of<T>(p.z, place.item).block(place.row, place.col, Side, Side);
  finish(tile, static_cast<int>(c.rows), static_cast<int>(c.cols), adds, factor_value<T>(p.alpha, place.item),
         !equals(beta, 0), beta, z, c);
}

template <class T, int Side>
void launch(const Stream& stream, const GemmProblem& p) {
  using S = Shape<T, Side>;
  if constexpr (S::shared_bytes > 48 << 10) {
    check(cudaFuncSetAttribute(multiply_tiles<T, Side>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               S::shared_bytes),
          "give a kernel its shared memory");
  }
  for_each_grid(p.tiles.count, [&](Index first, unsigned blocks) {
    stream.launch(multiply_tiles<T, Side>, {blocks, S::threads, S::shared_bytes}, p, first);
  });
}

}  // namespace

void tiled_gemm(const Stream& stream, const GemmProblem& p) {
  with_any_type(
      p.type, [&]<class T>(T) { p.tiles.side == 64 ? launch<T, 64>(stream, p) : launch<T, 32>(stream, p); });
}

}  // namespace smalti::detail::cuda
