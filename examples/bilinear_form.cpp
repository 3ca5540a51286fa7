// y' A x with nested reductions: a team for each row, and all its lanes along that row.
#include <iostream>

#include <smalti/smalti.hpp>

using namespace smalti;

double bilinear_form(const Queue& q, VectorView<const double> y, MatrixView<const double> a,
                     VectorView<const double> x) {
  double result = 0;
  parallel_reduce(
      q, "y' A x", TeamPolicy(a.rows(), auto_size),
      SMALTI_LAMBDA(const Team& team, double& sum) {
        const Index i = team.league_rank();
        double row = 0;
        parallel_reduce(
            TeamVectorRange(team, a.cols()), [&](Index j, double& part) { part += a(i, j) * x[j]; }, row);
        single(PerTeam(team), [&] { sum += y[i] * row; });
      },
      result);
  return result;
}

int main() try {
  const Queue q = Queue::best();
  constexpr Index rows = 300;
  constexpr Index cols = 1001;
  const Vector<double> y(q, std::vector<double>(rows, 2));
  const Vector<double> a(q, std::vector<double>(rows * cols, 3));
  const Vector<double> x(q, std::vector<double>(cols, 0.5));

  const double result = bilinear_form(q, view(y), row_major(view(a).data(), rows, cols), view(x));

  std::cout << "y' A x = " << result << " on " << q.device().name << "\n";
  return result == 3.0 * rows * cols ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
