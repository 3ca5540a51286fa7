// GEMM for items of any and mixed shapes, with nothing known at compile time. A block owns a square tile.
// Slabs of a and b are copied element by element into one fixed layout in shared memory, a few at a time, so
// the arithmetic runs on constant addresses whatever the strides are. It is bound by the bytes in flight.
#include "backend/dispatch.hpp"
#include "cuda/kernels/async_copy.cuh"
#include "cuda/kernels/tiles.cuh"
#include "cuda/kernels/warp.cuh"
#include "cuda/operations.hpp"

namespace smalti::detail::cuda {
namespace {

constexpr int slab = 8;

/// The threads of a multiprocessor whose registers hold the sums of their tiles without spilling.
constexpr int resident_threads(int side, int sum_bytes, bool complex) {
  if (side == 64) return sum_bytes == 16 ? 256 : 512;
  if (sum_bytes == 16) return 512;
  return complex ? 640 : 1024;
}

template <class Scalar, int Side, bool Tensor>
struct Shape {
  using T = Scalar;
  static constexpr int side = Side;
  static constexpr bool tensor = Tensor;
  static constexpr int sum_bytes = tensor ? sizeof(typename TensorStep<T>::Total) : sizeof(T);
  static constexpr int threads = (sum_bytes == 16 || (Side == 64 && !tensor) ? 4 : 2) * Side;
  static constexpr int workers_m = tensor ? 2 : Side / 4;
  static constexpr int workers_n = threads / (tensor ? warp_size : 1) / workers_m;
  using Tile = std::conditional_t<tensor, TensorTile<T, Side / 16 / 2, Side / 8 / workers_n>,
                                  ThreadTile<T, 4, Side / workers_n>>;
  static constexpr int stages = Side == 32 ? 2 : 4;  // small items gain more from resident blocks
  static constexpr int pitch = Side + (tensor && sizeof(T) > 2 ? bank_spread(sizeof(T)) : 4);
  // The slabs, whose place the sums take at the end.
  static constexpr int slab_bytes = pitch * larger(stages * 2 * slab * sizeof(T), Side * sizeof(SumOf<T>));
  static constexpr int resident = resident_threads(Side, sum_bytes, is_complex<T>) / threads;
};

/// What a block works on. One warp finds it, with a lane for each operand, so that the loads of a mixed
/// batch's descriptions overlap and the other warps are spared the address arithmetic.
template <class T>
struct Work {
  enum Role { of_a, of_b, of_z, of_c, roles };
  Piece<T> pieces[roles];  // those of a and b as lines against k
  SumOf<T> factors[2];     // alpha and beta
  bool admitted;

  __device__ void find(const GemmProblem& p, Index tile, int side) {
    const Tile place = tile_of(p.tiles, p.c, tile);
    const unsigned role = threadIdx.x;
    const bool admits_item = admits(p.mask, place.item);
    if (role == 0) admitted = admits_item;
    if (!admits_item) return;
    const bool input = role < of_z;
    const Dense& inputs = role == of_a ? p.a : p.b;
    const Dense& outputs = role == of_z ? p.z : p.c;
    Piece<T> whole = piece_of<T>(input ? inputs : outputs, place.item);
    if (input) factors[role] = factor_value<T>(role == 0 ? p.alpha : p.beta, place.item);
    if (role == of_b) whole = whole.transposed();
    pieces[role] = whole.block(role == of_b ? place.col : place.row, input ? 0 : place.col, side,
                               input ? whole.cols : side);
  }
  __device__ const Piece<T>& rows() const { return pieces[of_a]; }
  __device__ const Piece<T>& cols() const { return pieces[of_b]; }
  __device__ const Piece<T>& z() const { return pieces[of_z]; }
  __device__ const Piece<T>& c() const { return pieces[of_c]; }
  __device__ SumOf<T> alpha() const { return factors[0]; }
  __device__ SumOf<T> beta() const { return factors[1]; }
};

/// One thread's part in copying slabs of some lines. Neighbouring threads take neighbouring elements, and a
/// thread's passes go across the direction in which they do.
template <class S, class T = typename S::T>
class SlabCopier {
  static constexpr int passes = S::side * slab / S::threads;
  static constexpr int line_step = S::threads / slab;
  static constexpr int k_step = S::threads / S::side;

 public:
  __device__ explicit SlabCopier(const Piece<T>& lines) {
    const bool along_k = magnitude(lines.col_stride) < magnitude(lines.row_stride);
    const int line = static_cast<int>(along_k ? threadIdx.x / slab : threadIdx.x % S::side);
    k_ = static_cast<int>(along_k ? threadIdx.x % slab : threadIdx.x / S::side);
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
      if (pass < count) start_element_copy(to, from);
    }
    next_ += k_stride * slab;
  }

 private:
  int k_, k_step_, passes_, place_;
  const T* next_;
  Index pass_stride_;
};

template <class S, class T = typename S::T>
__device__ __forceinline__ void write_out(const SumOf<T>* sums, const Work<T>& work, bool adds) {
  constexpr int batch = 4;
  constexpr int together = S::threads / S::side;
  const int row = static_cast<int>(threadIdx.x % S::side);
  const int cols = static_cast<int>(work.c().cols);
  if (row >= work.c().rows) return;
#pragma unroll 1
  for (int col = static_cast<int>(threadIdx.x / S::side); col < cols; col += batch * together) {
    ThreadTile<T, 1, batch> part({0, 0, 1, together});
    part.for_each([&](int, int j, SumOf<T>& sum) { sum = sums[(col + j) * S::pitch + row]; });
    const Piece<T> c = work.c().block(row, col, 1, S::side);
    __builtin_assume(__isGlobal(c.data));
    finish(part, 1, cols - col, adds, work.alpha(), !equals(work.beta(), 0), work.beta(),
           work.z().block(row, col, 1, S::side), c);
  }
}

template <class S, class T = typename S::T>
__global__ __launch_bounds__(S::threads,
                             S::resident) void multiply_tiles(const __grid_constant__ GemmProblem p,
                                                              Index first_tile) {
  constexpr int stages = S::stages;
  extern __shared__ __align__(16) char shared[];
  auto& work = *reinterpret_cast<Work<T>*>(shared + S::slab_bytes);
  await_earlier_work();
  if (threadIdx.x < work.roles) work.find(p, first_tile + blockIdx.x, S::side);
  __syncthreads();
  if (!work.admitted) return;
  const int worker = static_cast<int>(threadIdx.x) / S::Tile::threads;
  const Worker place{worker % S::workers_m, worker / S::workers_m, S::workers_m, S::workers_n};
  // Threads take elements in turn. Warps take blocks, so that those past an item's edge have nothing to do.
  typename S::Tile tile(S::tensor ? Worker{0, 0, 1, 1} : place);
  const int row = S::tensor ? place.row * (S::side / place.rows) : 0;
  const int col = S::tensor ? place.col * (S::side / place.cols) : 0;
  const bool busy = row < work.c().rows && col < work.c().cols;

  const bool adds = work.rows().cols > 0 && !equals(work.alpha(), 0);
  if (adds) {
    SlabCopier<S> rows(work.rows());
    SlabCopier<S> cols(work.cols());
    const auto slot = [&](int stage, int operand) {
      return reinterpret_cast<T*>(shared) + (2 * stage + operand) * slab * S::pitch;
    };
    const auto fetch = [&](int stage, Index left) {
      if (left > 0) {
        const int depth = static_cast<int>(smaller<Index>(left, slab));
        rows.fetch(slot(stage, 0), depth, work.rows().col_stride);
        cols.fetch(slot(stage, 1), depth, work.cols().col_stride);
      }
      commit_copies();
    };
    for (int stage = 0; stage < stages; ++stage) fetch(stage, work.rows().cols - stage * slab);
    int stage = 0;
    for (Index left = work.rows().cols; left > 0; left -= slab, stage = (stage + 1) % stages) {
      await_copies<stages - 1>();
      __syncthreads();
      const Panel<T, true> left_panel{slot(stage, 0) + row, 1, S::pitch, S::side, p.a.conjugate};
      const Panel<T, true> right_panel{slot(stage, 1) + col, 1, S::pitch, S::side, p.b.conjugate};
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
  write_out<S>(sums, work, adds);
}

template <class S, class T = typename S::T>
void launch(Stream& stream, const GemmProblem& p) {
  constexpr int shared_bytes = S::slab_bytes + sizeof(Work<T>);
  for_each_grid(p.tiles.count, [&](Index first, unsigned blocks) {
    stream.launch_chained(multiply_tiles<S>, {blocks, S::threads, shared_bytes}, p, first);
  });
}

template <class T, bool Tensor>
void launch_either_side(Stream& stream, const GemmProblem& p) {
  p.tiles.side == 64 ? launch<Shape<T, 64, Tensor>>(stream, p) : launch<Shape<T, 32, Tensor>>(stream, p);
}

}  // namespace

void tiled_gemm(Stream& stream, const GemmProblem& p) {
  with_any_type(p.type, [&]<class T>(T) {
    if constexpr (alignof(T) == sizeof(float)) {
      if (!uses_tensor_cores(p, stream.limits())) return launch_either_side<T, false>(stream, p);
    }
    launch_either_side<T, true>(stream, p);
  });
}

}  // namespace smalti::detail::cuda
