// A team owns one tile of the output. Its sums and a slab of each operand lie in scratch memory, and each
// lane takes 4 x 4 of the sums into registers for the length of a slab. Products too thin to reuse anything
// take one point of a range for each element of the output.
#include "backend/dispatch.hpp"
#include "portable/operations.hpp"
#include "portable/tiles.hpp"

namespace smalti::detail::portable {
namespace {

constexpr int side = 32;
constexpr int pitch = side + 1;  // odd, so that filling across the lines meets no bank twice
constexpr int slab = 16;
constexpr int micro = 4;
constexpr int micro_tiles = side / micro;

template <class T>
struct ByElement {
  using S = SumOf<T>;
  GemmProblem p;

  SMALTI_FUNCTION void operator()(Index i, Index j, Index item) const {
    if (!admits(p.mask, item)) return;
    const S alpha = factor_value<T>(p.alpha, item);
    const bool adds = !equals(alpha, 0);
    S sum{};
    if (adds) {
      const Piece<T> a = piece_of<T>(p.a, item);
      const Piece<T> b = piece_of<T>(p.b, item);
      for (Index l = 0; l < a.cols; ++l) {
        sum = multiply_add(conjugate_if(p.a.conjugate, S(a(i, l))), conjugate_if(p.b.conjugate, S(b(l, j))),
                           sum);
      }
    }
    piece_of<T>(p.c, item)(i, j) =
        T(update(adds, alpha, sum, factor_value<T>(p.beta, item), &piece_of<T>(p.z, item)(i, j)));
  }
};

template <class T>
struct ByTile {
  using S = SumOf<T>;
  static constexpr Index scratch_bytes =
      scratch_size<S>(Index{side} * pitch) + 2 * scratch_size<S>(Index{slab} * pitch);
  GemmProblem p;

  /// `lines` is rows of a, or columns of b, against k. Lines past its end become zeros, and feed no result.
  SMALTI_FUNCTION static void load(const Team& team, const Piece<T>& lines, bool conjugate, S* to) {
    for_each_element(team, Piece<T>{lines.data, side, lines.cols, lines.row_stride, lines.col_stride},
                     [&](int i, int l) {
                       to[l * pitch + i] = i < lines.rows ? conjugate_if(conjugate, S(lines(i, l))) : S{};
                     });
  }

  SMALTI_FUNCTION static void multiply(int row, int col, const S* a, const S* b, int depth, bool first,
                                       S* sums) {
    S own[micro][micro];
    const auto each = [](const auto& visit) {
      for (int j = 0; j < micro; ++j) {
        for (int i = 0; i < micro; ++i) visit(i, j);
      }
    };
    const auto place = [&](int i, int j) { return (col + j * micro_tiles) * pitch + row + i * micro_tiles; };
    each([&](int i, int j) { own[j][i] = first ? S{} : sums[place(i, j)]; });
    for (int l = 0; l < depth; ++l, a += pitch, b += pitch) {
      each([&](int i, int j) {
        own[j][i] = multiply_add(a[row + i * micro_tiles], b[col + j * micro_tiles], own[j][i]);
      });
    }
    each([&](int i, int j) { sums[place(i, j)] = own[j][i]; });
  }

  SMALTI_FUNCTION void run(const Team& team, Index item, Index row, Index col, S* sums, S* a_slab,
                           S* b_slab) const {
    const Piece<T> whole = piece_of<T>(p.c, item);
    if (row >= whole.rows || col >= whole.cols) return;
    const S alpha = factor_value<T>(p.alpha, item);
    const Piece<T> a = piece_of<T>(p.a, item);
    const bool adds = !equals(alpha, 0) && a.cols > 0;
    for (Index k = 0; adds && k < a.cols; k += slab) {
      load(team, a.block(row, k, side, slab), p.a.conjugate, a_slab);
      load(team, piece_of<T>(p.b, item).transposed().block(col, k, side, slab), p.b.conjugate, b_slab);
      team.team_barrier();
      parallel_for(TeamVectorRange(team, micro_tiles * micro_tiles), [&](int t) {
        multiply(t % micro_tiles, t / micro_tiles, a_slab, b_slab,
                 static_cast<int>(smaller<Index>(slab, a.cols - k)), k == 0, sums);
      });
      team.team_barrier();
    }
    const S beta = factor_value<T>(p.beta, item);
    const Piece<T> z = piece_of<T>(p.z, item).block(row, col, side, side);
    const Piece<T> c = whole.block(row, col, side, side);
    for_each_element(team, c, [&](int i, int j) {
      c(i, j) = T(update(adds, alpha, adds ? sums[j * pitch + i] : S{}, beta, &z(i, j)));
    });
  }

  SMALTI_FUNCTION void operator()(const Team& team) const {
    const int across = p.tiles.side / side;
    const auto part = static_cast<int>(team.league_rank() % (across * across));
    const Tile tile = tile_of(p.tiles, p.c, team.league_rank() / (across * across));
    if (!admits(p.mask, tile.item)) return;
    S* sums = team.team_scratch().take<S>(Index{side} * pitch);
    S* a_slab = team.team_scratch().take<S>(Index{slab} * pitch);
    S* b_slab = team.team_scratch().take<S>(Index{slab} * pitch);
    run(team, tile.item, tile.row + Index{side} * (part % across), tile.col + Index{side} * (part / across),
        sums, a_slab, b_slab);
  }
};

}  // namespace

void gemm(const Queue& q, const GemmProblem& p) {
  with_any_type(p.type, [&]<class T>(T) {
    if (!is_mixed(p) && (smaller(p.c.rows, p.c.cols) <= 8 || p.a.cols <= 2)) {
      return parallel_for(q, "smalti::gemm",
                          MDRangePolicy<3, Fastest::first>({0, 0, 0}, {p.c.rows, p.c.cols, p.c.count}),
                          ByElement<T>{p});
    }
    const Index across = p.tiles.side / side;
    using Policy = TeamPolicy<LaunchBounds<micro_tiles * micro_tiles>>;
    parallel_for(q, "smalti::gemm",
                 Policy(p.tiles.count * across * across, auto_size, tile_lanes)
                     .scratch_per_team(ByTile<T>::scratch_bytes),
                 ByTile<T>{p});
  });
}

}  // namespace smalti::detail::portable
