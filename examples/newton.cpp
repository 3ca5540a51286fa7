// Newton's method for the Bratu problem, -u'' = lambda exp(u) on the unit square with u = 0 on its edge. The
// Jacobian keeps its pattern and changes its values at each step, and nothing but norms leaves the device.
#include <cmath>
#include <iostream>

#include <smalti/smalti.hpp>

using namespace smalti;

/// The five-point Laplacian, with the diagonal entry first in each row.
HostCsr<double> laplacian(int side) {
  HostCsr<double> a;
  a.rows = a.cols = Index{side} * side;
  for (int row = 0; row < a.rows; ++row) {
    const auto add = [&](bool present, int column, double value) {
      if (!present) return;
      a.columns.push_back(column);
      a.values.push_back(value);
    };
    add(true, row, 4);
    add(row % side > 0, row - 1, -1);
    add(row % side < side - 1, row + 1, -1);
    add(row >= side, row - side, -1);
    add(row + side < a.rows, row + side, -1);
    a.offsets.push_back(a.entries());
  }
  return a;
}

/// Sets the Jacobian's diagonal, and adds the source term to f.
void linearise(const Queue& q, double strength, VectorView<const double> u, const Index* offsets,
               VectorView<double> jacobian, VectorView<double> f) {
  parallel_for(
      q, "linearise", u.size(), SMALTI_LAMBDA(Index i) {
        const double source = strength * exp(u[i]);
        jacobian[offsets[i]] = 4 - source;
        f[i] += source;
      });
}

int main() try {
  constexpr int side = 127;
  constexpr double lambda = 6;
  const Queue q = Queue::best();
  const DeviceCsr<double> stiffness(q, laplacian(side));
  DeviceCsr<double> jacobian(q, laplacian(side));
  const Index n = jacobian.view().rows();
  Vector<double> u(q, n);
  Vector<double> f(q, n);
  Vector<double> step(q, n);

  IluOptions options;
  options.hermitian = true;
  Ilu0<double> ilu(q, jacobian.view(), options);  // the only analysis

  for (int turn = 0; turn < 20; ++turn) {
    spmv(q, -1, stiffness.view(), u, 0, f);
    linearise(q, lambda / (side + 1) / (side + 1), u.const_device(), jacobian.view().offsets<Index>(),
              jacobian.values().device(), f.device());
    const double defect = norm(q, f);
    if (defect < 1e-11) {
      const double centre = u.to_vector(q)[n / 2];
      std::cout << "u = " << centre << " at the centre, on " << q.device().name << "\n";
      return std::abs(centre - 0.7971) < 1e-3 ? 0 : 1;  // the value that finer meshes tend to
    }

    ilu.set_values(q, jacobian.values());
    scale(q, 0, step);
    const KrylovResult result = cg(q, jacobian.view(), ilu, f, step);
    std::cout << "defect " << defect << ", " << result.iterations << " CG iterations\n";
    if (!result.converged) break;
    axpy(q, 1, step, u);
  }
  std::cerr << "no convergence\n";
  return 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
