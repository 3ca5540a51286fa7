// Triangular solves, judged by their componentwise backward error, and on cases with known results.
#include <bit>
#include <thread>

#include "support/csr_forms.hpp"
#include "support/errors.hpp"
#include "support/placed.hpp"

namespace smalti::testing {
namespace {

template <class T>
class TriangularRandom : public ::testing::Test {
 protected:
  void check(const HostCsr<T>& pattern, int form) {
    const HostCsr<T> a = made_solvable(pattern, random);
    const Triangle triangle = form % 2 == 0 ? Triangle::lower : Triangle::upper;
    const Diagonal diagonal = form % 3 == 2 ? Diagonal::unit : Diagonal::stored;
    SCOPED_TRACE(::testing::Message() << a.rows << " rows, " << a.entries() << " entries, form " << form);
    const Index reading = pick(random, 0, 3);
    const Merging merging = pick(random, 0, 2) == 0 ? Merging::off() : Merging();
    std::optional<TriangularSolver<T>> solver;
    with_index_form(
        q, reading < 2 ? a : transpose_of(a, reading == 3), form / 2, [&](const CsrView<T>& matrix) {
          solver.emplace(q, std::array{matrix, matrix, transposed(matrix), adjoint(matrix)}.at(reading),
                         triangle, diagonal, merging);
        });
    SCOPED_TRACE(::testing::Message() << "reading " << reading << ", merging " << solver->merged_levels(q));
    check_many(*solver, a, triangle, diagonal);

    const std::vector<T> b = random_values<T>(random, a.rows);
    Vector<T> rhs(q, b);
    Vector<T> x(q, std::vector<T>(a.rows, make<T>(nan)));
    solver->solve(q, rhs, x);
    const std::vector<T> solution = x.to_vector(q);
    ASSERT_LE(backward_error(a, triangle, diagonal, b.data(), solution.data()), tolerance<T>(12));

    // The same bits into a strided output, in place, and on a queue with other threads.
    Matrix<T> wide(q, 2, a.rows);
    solver->solve(q, rhs, reversed(wide.device().row(1)));
    const std::vector<T> spread = wide.to_vector(q);
    for (Index i = 0; i < a.rows; ++i) {
      ASSERT_EQ(spread[2 * (a.rows - i) - 1], solution[i]) << i;
      ASSERT_EQ(spread[2 * i], T{}) << i;
    }
    solver->solve(other, rhs, rhs);
    ASSERT_TRUE(rhs.to_vector(other) == solution);
  }

  void check_many(const TriangularSolver<T>& solver, const HostCsr<T>& a, Triangle triangle,
                  Diagonal diagonal) {
    const Index cols = pick(random, 0, a.rows < 1000 ? 40 : 9);
    const bool conjugate = pick(random, 0, 3) == 0;
    Placed<T> b(q, random_layout(random, 1, a.rows, cols, false), random);
    Placed<T> apart(q, random_layout(random, 1, a.rows, cols, false), random);
    Placed<T>& x = !conjugate && pick(random, 0, 2) == 0 ? b : apart;
    with_conjugation(conjugate, b.matrix(), [&](const auto& given) { solver.solve(q, given, x.matrix()); });
    Matrix<T> packed(q, a.rows, cols);
    copy(q, x.matrix(), packed);
    const std::vector<T> found = packed.to_vector(q);
    for (Index j = 0; j < cols; ++j) {
      std::vector<T> rhs;
      for (Index i = 0; i < a.rows; ++i) rhs.push_back(conjugate_if(conjugate, b(0, i, j)));
      ASSERT_LE(backward_error(a, triangle, diagonal, rhs.data(), found.data() + j * a.rows),
                tolerance<T>(12))
          << j << " of " << cols;
    }
    const auto same = [&](Index /*item*/, Index i, Index j) {
      return ExactSum<T>{widen(found[i + j * a.rows]), 1};
    };
    ASSERT_TRUE(x.holds(same, 0));
  }

  HostCsr<T> banded(Index rows, Index band, Index far_every) {
    HostCsr<T> a{rows, rows, {0}, {}, {}};
    for (Index i = 0; i < rows; ++i) {
      for (Index j = std::max<Index>(0, i - band); j <= std::min(rows - 1, i + band); j += band)
        a.columns.push_back(static_cast<int>(j));
      if (i % far_every == 0) a.columns.push_back(static_cast<int>(rows - 1 - i));
      a.offsets.push_back(a.entries());
    }
    a.values = random_values<T>(random, a.entries());
    return a;
  }

  Queue q = on_cpu() ? Queue::cpu(2) : make_queue();
  Queue other = on_cpu() ? Queue::cpu(1) : make_queue();
  Random random{sizeof(T) + is_complex<T>};
};
TYPED_TEST_SUITE(TriangularRandom, BlasTypes);

TYPED_TEST(TriangularRandom, UnsortedRowsInEveryIndexForm) {
  for (int form = 0; form < 3 * index_forms; ++form) {
    const Index rows = form < 3 ? form : pick(this->random, 3, form % 4 < 2 ? 300 : 6000);
    const Index longest = form % 5 == 0 && rows <= 300 ? 700 : 12;
    ASSERT_NO_FATAL_FAILURE(this->check(random_csr<TypeParam>(this->random, rows, rows, longest), form));
  }
}

TYPED_TEST(TriangularRandom, Meshes) {
  int form = 0;
  for (const Stencil& s :
       {Stencil{70, 60, 1, false, 1}, {50, 48, 46, false, 1}, {30, 28, 26, true, 1}, {8, 7, 6, true, 3}}) {
    ASSERT_NO_FATAL_FAILURE(this->check(stencil_matrix<TypeParam>(s, this->random), form++));
  }
}

TYPED_TEST(TriangularRandom, LongChainsWithFarDependencies) {
  ASSERT_NO_FATAL_FAILURE(this->check(this->banded(40'000, 1, 977), 0));
  ASSERT_NO_FATAL_FAILURE(this->check(this->banded(70'000, 50, 4001), 1));
}

using Values = std::vector<double>;

class Triangular : public ::testing::Test {
 protected:
  TriangularSolver<double> lower(const HostCsr<double>& a) {
    return {q, DeviceCsr<double>(q, a).view(), Triangle::lower};
  }
  static Values solve(const Queue& queue, const TriangularSolver<double>& solver, const Values& b) {
    Vector<double> x(queue, std::ssize(b));
    solver.solve(queue, Vector<double>(queue, b), x);
    return x.to_vector(queue);
  }
  /// Copies of the small triangle: one takes a single block of a GPU, and many take the grid.
  static HostCsr<double> copies_of_small_lower(int copies) {
    HostCsr<double> a{Index{2} * copies, Index{2} * copies, {0}, {}, {}};
    for (int i = 0; i < copies; ++i) {
      a.offsets.insert(a.offsets.end(), {3 * i + 1, 3 * i + 3});
      a.columns.insert(a.columns.end(), {2 * i, 2 * i, 2 * i + 1});
      a.values.insert(a.values.end(), {2, 1, 1});
    }
    return a;
  }
  Queue q = make_queue();
};

TEST_F(Triangular, TakesNewValuesWithNoNewAnalysis) {
  TriangularSolver<double> solver = lower(small_lower());
  EXPECT_EQ(solver.size(), 2);
  EXPECT_EQ(solver.levels(), 2);
  EXPECT_EQ(solve(q, solver, {2, 3}), (Values{1, 2}));
  solver.set_values(q, Vector<double>(q, {4, 2, 2}));
  EXPECT_EQ(solve(q, solver, {2, 3}), (Values{0.5, 1}));
}

TEST_F(Triangular, NamesTheRowOfAZeroOrMissingDiagonal) {
  const std::string error = "the pivot on the diagonal of row 1 (counting from 0) is zero or missing";
  EXPECT_TRUE(throws<SingularMatrix>([&] { lower({2, 2, {0, 1, 3}, {0, 0, 1}, {2, 1, 0}}); }, {error}));
  EXPECT_TRUE(throws<SingularMatrix>([&] { lower({2, 2, {0, 1, 2}, {0, 0}, {2, 1}}); }, {error}));
  EXPECT_TRUE(throws<SingularMatrix>([&] { lower({2, 2, {0, 1, 3}, {0, 1, 1}, {2, 5, -5}}); }, {error}));
  EXPECT_TRUE(throws<SingularMatrix>([&] { lower({3, 3, {0, 1, 2, 2}, {0, 1}, {2, 0}}); }, {error}));
  const DeviceCsr<double> two_zeros(q, {3, 3, {0, 1, 2, 3}, {0, 1, 2}, {1, 0, 0}});
  EXPECT_TRUE(throws<SingularMatrix>([&] { TriangularSolver<double>(q, two_zeros.view(), Triangle::upper); },
                                     {error}));
  EXPECT_EQ(solve(q, {q, two_zeros.view(), Triangle::upper, Diagonal::unit}, {1, 2, 3}), (Values{1, 2, 3}));
}

TEST_F(Triangular, NoSolvePassesUntilAZeroDiagonalIsMended) {
  for (const int copies : {1, 50'000}) {
    const HostCsr<double> a = copies_of_small_lower(copies);
    TriangularSolver<double> solver = lower(a);
    Values bad = a.values;
    bad[2] = 0;
    const Vector<double> values(q, bad);
    Vector<double> x(q, Values(a.rows, 4));
    EXPECT_TRUE(throws<SingularMatrix>([&] { solver.set_values(q, values), q.wait(); }, {"row 1 "}));
    EXPECT_TRUE(throws<SingularMatrix>([&] { solver.solve(q, x, x), q.wait(); }, {"row 1 "}));
    EXPECT_TRUE(x.to_vector(q) == Values(a.rows, 4));
    solver.set_values(q, Vector<double>(q, a.values));
    EXPECT_TRUE(solve(q, solver, Values(a.rows, 4)) == Values(a.rows, 2));
  }
}

TEST_F(Triangular, NanIsAResultLikeAnyOther) {
  for (const int copies : {1, 50'000}) {
    const TriangularSolver<double> solver = lower(copies_of_small_lower(copies));
    for (const double poison : {nan, std::bit_cast<double>(~std::uint64_t{0})}) {
      Values b(solver.size(), 4);
      b[0] = poison;
      const Values x = solve(q, solver, b);
      EXPECT_TRUE(std::isnan(x[0]) && std::isnan(x[1]));
      EXPECT_TRUE(Values(x.begin() + 2, x.end()) == Values(x.size() - 2, 2));
    }
  }
}

TEST_F(Triangular, IllConditionedChainIsAsGoodAsSubstitution) {
  const HostCsr<double> a = chain(200, -7.3);
  Values b(a.rows, 1 - 7.3);
  b[0] = 1;
  EXPECT_LT(backward_error(a, Triangle::lower, Diagonal::stored, b.data(), solve(q, lower(a), b).data()),
            1e-13);
}

TEST_F(Triangular, ARecordingFollowsValuesThatAllowMergingAndValuesThatDoNot) {
  HostCsr<double> a = laplacian<double>({150, 140, 1, false, 1});
  TriangularSolver<double> solver = lower(a);
  const Index merged = solver.merged_levels(q);
  EXPECT_EQ(merged > 1, !on_cpu() && !portable());
  EXPECT_EQ(TriangularSolver<double>(q, DeviceCsr<double>(q, a).view(), Triangle::lower, Merging::off())
                .merged_levels(q),
            1);
  EXPECT_EQ(
      TriangularSolver<double>(q, DeviceCsr<double>(q, a).view(), Triangle::lower, Merging::for_solves(1))
          .merged_levels(q),
      1);

  Random random(1);
  const Values b = random_values<double>(random, a.rows);
  const Vector<double> rhs(q, b);
  Vector<double> values(q, a.values);
  Vector<double> x(q, a.rows);
  const Recording step = record(q, [&] {
    solver.set_values(q, values);
    solver.solve(q, rhs, x);
  });
  for (const double diagonal : {4.0, 0.3, 2.5}) {
    for (double& value : a.values) value = value > 0 ? diagonal : -1;
    copy(q, Vector<double>(q, a.values), values);
    step.replay();
    EXPECT_LT(backward_error(a, Triangle::lower, Diagonal::stored, b.data(), x.to_vector(q).data()), 1e-13);
    EXPECT_EQ(solver.merged_levels(q), diagonal > 1 ? merged : 1);
  }
}

TEST_F(Triangular, AChainOfAMillionRowsHoldsAtMostEightTimesItsMatrix) {
  const HostCsr<double> a = chain(1'000'000, -1);
  const TriangularSolver<double> solver = lower(a);
  EXPECT_EQ(solver.levels(), a.rows);
  EXPECT_GT(solver.bytes(), 8 * a.rows);
  EXPECT_LE(solver.bytes(), 8 * (8 * a.rows + 12 * a.entries()));
  Values expected(a.rows);
  std::iota(expected.begin(), expected.end(), 1);
  EXPECT_TRUE(solve(q, solver, Values(a.rows, 1)) == expected);
}

TEST_F(Triangular, ADenseLastRowAndFirstColumn) {
  constexpr Index n = 30'000;
  HostCsr<double> a{n, n, {0}, {}, {}};
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < (i == n - 1 ? i : std::min<Index>(i, 1)); ++j) append(a, j, -1);
    append(a, i, 1);
    a.offsets.push_back(a.entries());
  }
  EXPECT_EQ(solve(q, lower(a), Values(n, 1)).back(), 2 * (n - 1));
}

TEST_F(Triangular, DiagonalsWhoseReciprocalsDoNotFit) {
  EXPECT_EQ(solve(q, lower({2, 2, {0, 1, 2}, {0, 1}, {0x1p-1060, 0x1.8p1023}}), {0x3p-1060, 0x1.8p1023}),
            (Values{3, 1}));
}

TEST_F(Triangular, ThreadsShareOneSolver) {
  Random random(1);
  const HostCsr<double> a = dominant_lower(stencil_matrix<double>({40, 40, 40, false, 1}, random), random);
  const TriangularSolver<double> solver = lower(a);
  std::vector<std::jthread> threads;
  for (int t = 0; t < 4; ++t) {
    threads.emplace_back([&, b = random_values<double>(random, a.rows)] {
      const Values x = solve(on_cpu() ? Queue::cpu(1) : make_queue(), solver, b);
      EXPECT_LT(backward_error(a, Triangle::lower, Diagonal::stored, b.data(), x.data()), 1e-14);
    });
  }
}

TEST_F(Triangular, RefusesBadArguments) {
  const auto refuses = [&](const HostCsr<double>& a, std::initializer_list<std::string> parts) {
    return throws<InvalidArgument>([&] { lower(a); }, parts);
  };
  EXPECT_TRUE(refuses({2, 3, {0, 1, 2}, {0, 1}, {1, 1}}, {"a has 3 columns", "needs 2"}));
  EXPECT_TRUE(refuses({2, 2, {0, 1, 2}, {0, 2}, {1, 1}}, {"indices[1] is 2", "from 0 to 1"}));
  EXPECT_TRUE(refuses({2, 2, {0, 1, 2}, {-1, 1}, {1, 1}}, {"indices[0] is -1"}));
  EXPECT_TRUE(refuses({2, 2, {1, 1, 2}, {0, 1}, {1, 1}}, {"offsets[0] is 1"}));
  EXPECT_TRUE(refuses({3, 3, {0, 2, 1, 2}, {0, 1}, {1, 1}}, {"offsets[2] is 1", "from 2 to 2"}));
  EXPECT_TRUE(refuses({2, 2, {0, 1, 1}, {0, 1}, {1, 1}}, {"offsets[2] is 1"}));

  const auto huge = csr<double, int, int>(Index{1} << 31, Index{1} << 31, 0, nullptr, nullptr, nullptr);
  EXPECT_TRUE(throws<InvalidArgument>([&] { TriangularSolver<double>(q, huge, Triangle::lower); },
                                      {"2147483648", "2147483647"}));

  TriangularSolver<double> solver = lower(small_lower());
  Matrix<double> two(q, 2, 2);
  EXPECT_TRUE(throws<InvalidArgument>([&] { solver.solve(q, Matrix<double>(q, 2, 3), two); },
                                      {"x has 2 columns", "needs 3"}));
  Vector<double> x(q, {2, 3, 4});
  const auto all = x.device();
  EXPECT_TRUE(throws<InvalidArgument>([&] { solver.solve(q, x, x); }, {"b has 3 rows", "needs 2"}));
  EXPECT_TRUE(throws<InvalidArgument>([&] { solver.solve(q, all.part(0, 2), all.part(1, 2)); },
                                      {"x shares memory with b"}));
  EXPECT_TRUE(throws<InvalidArgument>([&] { solver.set_values(q, all.part(0, 2)); },
                                      {"values has 2 elements", "needs 3"}));
  EXPECT_EQ(x.to_vector(q), (Values{2, 3, 4}));
}

}  // namespace
}  // namespace smalti::testing
