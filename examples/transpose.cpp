// A tiled transpose: each team passes one tile through scratch memory, so that it reads and writes along
// rows.
#include <iostream>

#include <smalti/smalti.hpp>

using namespace smalti;

void transpose(const Queue& q, MatrixView<const double> a, MatrixView<double> t) {
  constexpr int side = 32;
  const Index across = (a.cols() + side - 1) / side;
  const Index down = (a.rows() + side - 1) / side;
  const auto policy = TeamPolicy(across * down, auto_size, side)
                          .scratch_per_team(scratch_size<double>(Index{side} * (side + 1)));

  parallel_for(
      q, "transpose", policy, SMALTI_LAMBDA(const Team& team) {
        const Index row = team.league_rank() / across * side;
        const Index col = team.league_rank() % across * side;
        const Index rows = a.rows() - row < side ? a.rows() - row : side;
        const Index cols = a.cols() - col < side ? a.cols() - col : side;
        const auto tile =
            team.team_scratch().matrix<double>(side, side + 1);  // the spare column avoids bank conflicts

        parallel_for(TeamThreadRange(team, rows), [&](Index i) {
          parallel_for(ThreadVectorRange(team, cols), [&](Index j) { tile(i, j) = a(row + i, col + j); });
        });
        team.team_barrier();
        parallel_for(TeamThreadRange(team, cols), [&](Index j) {
          parallel_for(ThreadVectorRange(team, rows), [&](Index i) { t(col + j, row + i) = tile(i, j); });
        });
      });
}

int main() try {
  const Queue q = Queue::best();
  constexpr Index rows = 100;
  constexpr Index cols = 75;
  Vector<double> a(q, rows * cols);
  Vector<double> t(q, rows * cols);
  const auto values = a.host();
  for (Index i = 0; i < values.size(); ++i) values[i] = static_cast<double>(i);
  a.to_device(q);

  transpose(q, row_major(a.const_device().data(), rows, cols), row_major(t.device().data(), cols, rows));

  t.to_host(q);
  const auto found = row_major(t.const_host().data(), cols, rows);
  Index wrong = 0;
  for (Index i = 0; i < rows * cols; ++i) wrong += found(i % cols, i / cols) == values[i] ? 0 : 1;
  std::cout << wrong << " wrong elements on " << q.device().name << "\n";
  return wrong == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
