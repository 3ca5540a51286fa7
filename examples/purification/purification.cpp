// The density matrix of a Hamiltonian H and an overlap S, with no diagonalisation. Only traces and norms
// leave the device. README.md in this folder explains the steps.
#include <cmath>
#include <iomanip>
#include <iostream>

#include <smalti/smalti.hpp>

using namespace smalti;
using Blocked = BlockSparseMatrix<double>;

constexpr Filter negligible{1e-8};
constexpr int most_steps = 100;

Blocked identity(const Queue& q, const BlockSizes& sizes) {
  Blocked one(q, sizes, sizes);
  add_to_diagonal(q, 1, one);
  return one;
}

Blocked symmetrised(const Queue& q, const BlockSizes& sizes, const HostCsr<double>& given) {
  Blocked a(q, sizes, sizes, DeviceCsr<double>(q, given).view());
  add(q, 0.5, transposed(a), 0.5, a);
  return a;
}

/// By coupled Newton-Schulz steps, in which y tends to the square root of s and z to its inverse.
Blocked inverse_square_root(const Queue& q, const Blocked& s) {
  const double largest = gershgorin_bounds(q, s).upper;
  Blocked y(q, view(s));
  scale(q, 1 / largest, y);
  Blocked z = identity(q, s.row_sizes());
  for (int step = 0; step < most_steps; ++step) {
    Blocked t = identity(q, s.row_sizes());
    multiply(q, -1, z, y, 1, t, negligible);
    const double defect = norm(q, t);
    scale(q, 0.5, t);
    add_to_diagonal(q, 1, t);
    z = multiply(q, t, z, negligible);
    if (defect < 1e-4) {  // the last step has squared it
      scale(q, 1 / std::sqrt(largest), z);
      return z;
    }
    y = multiply(q, y, t, negligible);
  }
  throw std::runtime_error("the overlap is not positive definite");
}

/// The projector on the lowest states of h, by trace-correcting purification.
Blocked purify(const Queue& q, Blocked h, double states) {
  const SpectralBounds bounds = gershgorin_bounds(q, h);
  Blocked x = std::move(h);
  add_to_diagonal(q, -bounds.upper, x);
  scale(q, 1 / (bounds.lower - bounds.upper), x);
  for (int step = 0; step < most_steps; ++step) {
    const double occupied = trace(q, x);
    const double impurity = occupied - dot(q, x, x);
    std::cout << "step " << step << ": impurity " << impurity << ", occupancy " << x.occupancy() << "\n";
    if (std::abs(impurity) < 1e-9 * states) return x;
    if (occupied > states) {
      x = multiply(q, x, x, negligible);
    } else {
      multiply(q, -1, x, x, 2, x, negligible);
    }
  }
  throw std::runtime_error("no convergence; the system may have no gap");
}

double band_energy(const Queue& q, const Blocked& h, const Blocked& s, double electrons) {
  const Blocked z = inverse_square_root(q, s);
  const auto transformed = [&](const Blocked& a) {
    return multiply(q, multiply(q, z, a, negligible), z, negligible);
  };
  const Blocked density = transformed(purify(q, transformed(h), electrons / 2));
  return 2 * dot(q, density, h);
}

/// A ring of atoms with two orbitals each, whose neighbours are tied by these numbers.
HostCsr<double> ring(int atoms, double on_site, double within, double between) {
  const int n = 2 * atoms;
  HostCsr<double> a{n, n};
  for (int i = 0; i < n; ++i) {
    a.columns.insert(a.columns.end(), {i, i ^ 1, (i + (i % 2 == 0 ? n - 1 : 1)) % n});
    a.values.insert(a.values.end(), {on_site, within, between});
    a.offsets.push_back(a.entries());
  }
  return a;
}

/// Whether the ring's energy is the sum over its lower band.
bool check_ring(const Queue& q) {
  constexpr int atoms = 200;
  const BlockSizes sizes = BlockSizes::uniform(atoms, 2);
  const double energy = band_energy(q, symmetrised(q, sizes, ring(atoms, 0, -2, -1)),
                                    symmetrised(q, sizes, ring(atoms, 1, 0.2, 0.1)), 2 * atoms);
  double exact = 0;
  for (int k = 0; k < atoms; ++k) {
    const double coupling = std::sqrt(5 + 4 * std::cos(2 * M_PI * k / atoms));
    exact -= 2 * coupling / (1 + 0.1 * coupling);
  }
  std::cout << "band energy " << std::setprecision(12) << energy << ", exactly " << exact << "\n";
  return std::abs(energy / exact - 1) < 1e-6;
}

int main(int argc, char** argv) try {
  const std::vector<std::string> given(argv + 1, argv + argc);
  const Queue q = Queue::best();
  if (given.empty()) return check_ring(q) ? 0 : 1;
  char* end = nullptr;
  const double electrons = std::strtod(given[0].c_str(), &end);
  if (given.size() < 3 || given.size() > 4 || *end != 0 || !(electrons > 0)) {
    std::cerr << "usage: " << argv[0] << " [ELECTRONS BLOCKS H.mtx [S.mtx]]\n";
    return 2;
  }
  const BlockSizes sizes = read_block_sizes(given[1]);
  const auto read = [&](const std::string& path) {
    return symmetrised(q, sizes, to_csr<double>(read_matrix_market(path)));
  };
  const double energy =
      band_energy(q, read(given[2]), given.size() > 3 ? read(given[3]) : identity(q, sizes), electrons);
  std::cout << "band energy " << std::setprecision(12) << energy << ", on " << q.device().name << "\n";
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
