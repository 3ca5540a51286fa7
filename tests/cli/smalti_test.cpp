// The smalti program, run as a user runs it.
#include "support/device.hpp"
#include "support/errors.hpp"
#include "support/process.hpp"
#include "support/sparse.hpp"

namespace smalti::testing {
namespace {

using Values = std::vector<double>;

class Program : public ::testing::Test {
 protected:
  static Outcome smalti(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), sibling_program("smalti"));
    arguments.insert(arguments.end(), {"--device", device_name()});
    return run_program(arguments);
  }
  template <class T = double>
  std::vector<T> result_of(std::vector<std::string> arguments) {
    arguments.insert(arguments.end(), {"-o", output});
    const Outcome outcome = smalti(arguments);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return to_dense<T>(read_matrix_market(output));
  }
  ::testing::AssertionResult fails(int status, std::vector<std::string> arguments,
                                   std::initializer_list<std::string> parts) {
    folder.write("out.mtx", "precious");
    arguments.insert(arguments.end(), {"-o", output});
    const Outcome outcome = smalti(arguments);
    if (outcome.status != status)
      return ::testing::AssertionFailure() << "status " << outcome.status << ": " << outcome.err;
    if (contents_of(output) != "precious") return ::testing::AssertionFailure() << "the output was touched";
    return mentions(outcome.err, parts);
  }
  std::string sparse(const std::string& name, const std::string& body) {
    return folder.write(name, "%%MatrixMarket matrix coordinate real general\n" + body);
  }
  std::string dense(const std::string& name, const std::string& body) {
    return folder.write(name, "%%MatrixMarket matrix array real general\n" + body);
  }

  ScratchFolder folder;
  std::string output = folder / "out.mtx";
  std::string a = sparse("a.mtx", "2 2 4\n1 1 2\n2 1 1\n2 2 1\n1 2 4\n");
  std::string b = dense("b.mtx", "2 2\n2\n3\n4\n6\n");
};

TEST_F(Program, InfoNamesTheDeviceInUse) {
  const Outcome outcome = smalti({"info"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_TRUE(mentions(
      outcome.out, {make_queue().device().name, "(in use)", "back ends", "kernel cache", "tuning table"}));
}

TEST_F(Program, MultipliesByTheFilesKinds) {
  EXPECT_EQ(result_of({"multiply", a, b}), (Values{16, 5, 32, 10}));
  EXPECT_EQ(result_of({"multiply", b, b}), (Values{16, 24, 32, 48}));
  EXPECT_EQ(result_of({"multiply", sparse("none.mtx", "1 2 0\n"), b}), (Values{0, 0}));
}

TEST_F(Program, MultipliesSparseMatricesInBlocks) {
  EXPECT_EQ(result_of({"multiply", a, a}), (Values{8, 3, 12, 5}));
  EXPECT_EQ(result_of({"multiply", b, a, "--blocks", "2"}), (Values{8, 12, 12, 18}));
  EXPECT_TRUE(read_matrix_market(output).sparse);
  const std::string d = sparse("d.mtx", "3 3 3\n1 1 0.25\n2 2 0.25\n3 3 2\n");
  for (const char* sizes : {"1\n2\n", "\xEF\xBB\xBF 1\t\r\n\r\n2"}) {
    EXPECT_EQ(result_of({"multiply", d, d, "--blocks", folder.write("sizes", sizes), "--filter", "0.1"}),
              (Values{0, 0, 0, 0, 0.0625, 0, 0, 0, 4}));
  }
  EXPECT_TRUE(fails(1, {"multiply", d, d, "--blocks", "2"}, {"blocks of 2", "3 rows"}));
  EXPECT_TRUE(fails(1, {"multiply", a, a, "--blocks", folder / "sizes"}, {"add up to 3", "2 rows"}));
  EXPECT_TRUE(fails(1, {"multiply", d, d, "--blocks", folder.write("bad", "1\n2.0\n")}, {"line 2", "2.0"}));
  EXPECT_TRUE(fails(1, {"multiply", d, d, "--blocks", folder.write("bad", "1\r2\r")}, {"line 1", "CR LF"}));
  EXPECT_TRUE(fails(2, {"multiply", d, d, "--blocks", "0"}, {"--blocks is 0"}));
  EXPECT_TRUE(fails(2, {"multiply", d, d, "--filter", "-1"}, {"--filter"}));
  EXPECT_TRUE(fails(2, {"multiply", a, b, "--blocks", "2"}, {"sparse B"}));
}

TEST_F(Program, SolvesWithEitherTriangle) {
  EXPECT_EQ(result_of({"triangular", a, b, "--lower"}), (Values{1, 2, 2, 4}));
  EXPECT_EQ(result_of({"triangular", a, "--upper"}), (Values{-1.5, 1}));
  EXPECT_EQ(result_of({"triangular", a, "--lower", "--transpose"}), (Values{0, 1}));
  EXPECT_EQ(result_of({"triangular", b, "--upper", "--unit-diagonal", "--transpose"}), (Values{1, -3}));
}

TEST_F(Program, SolvesByTheMethodThatSuitsTheMatrix) {
  const auto near = [](const Values& found, const Values& expected) {
    return std::ranges::equal(found, expected, [](double x, double y) { return std::abs(x - y) < 1e-12; });
  };
  EXPECT_TRUE(near(result_of({"solve", a, b}), {5, -2, 10, -4}));
  const std::string definite = sparse("c.mtx", "2 2 5\n1 1 -2\n1 2 1\n2 1 0.25\n2 2 -2\n2 1 0.75\n");
  EXPECT_TRUE(mentions(smalti({"solve", definite, "-o", output}).err,
                       {"cg converged: 1 iterations", "true residual"}));
  EXPECT_TRUE(mentions(smalti({"solve", a, "-o", output}).err, {"ILU(0) set up in", "bicgstab converged"}));
  EXPECT_TRUE(fails(1, {"solve", a, "--method", "cg"}, {"not Hermitian"}));

  const std::string swap = sparse("c.mtx", "2 2 2\n1 2 1\n2 1 2\n");
  EXPECT_TRUE(fails(1, {"solve", swap}, {"breaks down at row 1,", "--shift"}));
  EXPECT_TRUE(near(result_of({"solve", swap, "--shift", "0.01", "--tolerance", "1e-13"}), {0.5, 1}));
  EXPECT_TRUE(fails(1, {"solve", dense("c.mtx", "2 2\n1\n2\n1\n2\n"), "--shift", "0.1"}, {"no convergence"}));
  EXPECT_TRUE(fails(1, {"solve", sparse("c.mtx", "2000000000 2000000000 1\n1 1 1\n")}, {"singular"}));
  EXPECT_TRUE(fails(2, {"solve", a, "--tolerance", "0"}, {"--tolerance"}));
}

TEST_F(Program, BadUsageGivesStatus2) {
  EXPECT_TRUE(fails(2, {"triangular", a}, {"--lower or --upper"}));
  EXPECT_TRUE(fails(2, {"triangular", a, "--lower", "--upper"}, {"excludes"}));
  EXPECT_TRUE(fails(2, {"multiply", a}, {"B is required"}));
  EXPECT_EQ(run_program({sibling_program("smalti")}).status, 2);
  EXPECT_EQ(run_program({sibling_program("smalti"), "--device", "abacus", "info"}).status, 2);
}

TEST_F(Program, BadDataGivesStatus1AndLeavesTheOutput) {
  EXPECT_TRUE(fails(1, {"multiply", a, dense("c.mtx", "1 1\n1\n")}, {"a.mtx is 2 x 2", "c.mtx is 1 x 1"}));
  EXPECT_TRUE(fails(1, {"multiply", sparse("c.mtx", "2 2 2\n1 1 1\n"), b}, {"c.mtx: line 3", "truncated"}));
  EXPECT_TRUE(fails(1, {"triangular", sparse("c.mtx", "2 3 0\n"), "--lower"}, {"square"}));
  EXPECT_TRUE(
      fails(1, {"triangular", sparse("c.mtx", "2 2 2\n1 1 1\n2 2 0\n"), "--upper"}, {"c.mtx", "row 2 "}));
  EXPECT_TRUE(
      fails(1, {"triangular", sparse("c.mtx", "2000000000 2000000000 1\n1 1 1\n"), "--lower"}, {"row 2 "}));
  EXPECT_TRUE(fails(1, {"multiply", sparse("c.mtx", "2000000000 0 0\n"), dense("d.mtx", "0 2000000000\n")},
                    {"GiB of memory"}));
}

TEST_F(Program, AFullDiskLeavesTheOldOutput) {
  if (!on_cpu()) GTEST_SKIP() << "the limit would hit the driver's own files";
  folder.write("out.mtx", "precious");
  const std::string tall = sparse("tall.mtx", "100000 2 0\n");
  const auto files = folder.file_count();
  const Outcome outcome =
      run_program({"sh", "-c", "ulimit -f 8; exec \"$@\"", "sh", sibling_program("smalti"), "multiply", tall,
                   b, "-o", output, "--device", "cpu"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_TRUE(mentions(outcome.err, {"out.mtx: cannot write"}));
  EXPECT_EQ(contents_of(output), "precious");
  EXPECT_EQ(folder.file_count(), files);
}

class PublicMatrix : public Program, public ::testing::WithParamInterface<std::string> {};

TEST_P(PublicMatrix, MultipliesAndSolves) {
  using Z = std::complex<double>;
  SMALTI_SKIP_WITHOUT("matrices");
  const std::string path = shared_data("matrices") / (GetParam() + ".mtx.gz");
  const HostCsr<Z> matrix = to_csr<Z>(read_matrix_market(path));
  const Index n = matrix.rows;
  Random random(1);
  const Values x = random_values<double>(random, 2 * n);
  write_matrix_market(b, col_major(x.data(), n, 2));
  const std::vector<Z> y = result_of<Z>({"multiply", path, b});
  ASSERT_EQ(std::ssize(y), 2 * n);
  for (Index e = 0; e < 2 * n; ++e) {
    ExactSum<Z> sum;
    for (Index p = matrix.offsets[e % n]; p < matrix.offsets[e % n + 1]; ++p) {
      sum.add(widen(matrix.values[p]) * widen(x[e / n * n + matrix.columns[p]]));
    }
    ASSERT_LT(sum.error_of(widen(y[e])), 1e-14) << e;
  }

  if (GetParam() == "ex40" || GetParam() == "cond-mat-2005") {
    EXPECT_TRUE(fails(1, {"triangular", path, "--lower"}, {GetParam() == "ex40" ? "row 37 " : "row 1 "}));
    return;
  }
  const std::vector<Z> ones(n, 1);
  for (const auto& [flag, triangle] : {std::pair("--lower", Triangle::lower), {"--upper", Triangle::upper}}) {
    const std::vector<Z> solution = result_of<Z>({"triangular", path, flag});
    ASSERT_EQ(std::ssize(solution), n);
    EXPECT_LT(backward_error(matrix, triangle, Diagonal::stored, ones.data(), solution.data()), 1e-14)
        << flag;
  }
}

TEST_P(PublicMatrix, ConvergesOrSaysThatItDidNot) {
  using Z = std::complex<double>;
  SMALTI_SKIP_WITHOUT("matrices");
  const std::string path = shared_data("matrices") / (GetParam() + ".mtx.gz");
  if (GetParam() == "s3rmt3m3") {
    EXPECT_TRUE(fails(1, {"solve", path}, {"cg did not converge", "no convergence; the true residual is"}));
    return;
  }
  if (GetParam() == "cond-mat-2005" || GetParam() == "bcspwr10") {
    EXPECT_TRUE(fails(1, {"solve", path}, {"breaks down at row"}));
    return;
  }
  if (GetParam() == "ex40" || GetParam() == "SiH4" || GetParam() == "utm5940")
    GTEST_SKIP() << "ILU(0) is too weak for it";
  const HostCsr<Z> matrix = to_csr<Z>(read_matrix_market(path));
  const std::vector<Z> ones(matrix.rows, 1);
  EXPECT_LE(relative_residual(matrix, ones, result_of<Z>({"solve", path})), 1.01e-8);
}

INSTANTIATE_TEST_SUITE_P(Each, PublicMatrix,
                         ::testing::Values("bcspwr10", "bcsstk18", "cage11", "cond-mat-2005", "ex40",
                                           "memplus", "mhd1280b", "rail_79841", "s3rmt3m3", "shallow_water1",
                                           "SiH4", "utm5940", "wang4", "young1c"));

}  // namespace
}  // namespace smalti::testing
