// Solves L x = b on the best device present, and multiplies back.
#include <iostream>

#include <smalti/smalti.hpp>

int main() try {
  using namespace smalti;
  const Queue q = Queue::best();
  const DeviceCsr<double> l(q, {2, 2, {0, 1, 3}, {0, 0, 1}, {2, 1, 1}});  // [[2, 0], [1, 1]]
  Vector<double> b(q, {2, 3});
  Vector<double> x(q, 2);

  const TriangularSolver<double> lower(q, l.view(), Triangle::lower);
  lower.solve(q, b, x);
  spmv(q, -1, l.view(), x, 1, b);  // b becomes the residual b - L x

  x.to_host(q);
  std::cout << "x = (" << x.const_host()[0] << ", " << x.const_host()[1] << ") on " << q.device().name
            << "\n";
  return b.to_vector(q) == std::vector<double>{0, 0} ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
