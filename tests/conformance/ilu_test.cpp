// The incomplete factorisation, judged by its definition: L U equals the matrix wherever that has an entry.
#include <map>
#include <thread>

#include "support/csr_forms.hpp"
#include "support/errors.hpp"

namespace smalti::testing {
namespace {

template <class T>
using Rows = std::vector<std::map<Index, Wide<T>>>;

template <class T>
Rows<T> rows_of(const HostCsr<T>& a) {
  Rows<T> rows(a.rows);
  for (Index i = 0; i < a.rows; ++i) {
    for (Index p = a.offsets[i]; p < a.offsets[i + 1]; ++p) rows[i][a.columns[p]] += widen(a.values[p]);
  }
  return rows;
}

/// L U in full, with the sizes of its terms.
template <class T>
std::vector<std::map<Index, ExactSum<T>>> product_of(const HostCsr<T>& factors) {
  const Rows<T> lu = rows_of(factors);
  std::vector<std::map<Index, ExactSum<T>>> product(factors.rows);
  for (Index i = 0; i < factors.rows; ++i) {
    for (const auto& [k, l] : lu[i]) {
      if (k > i) break;
      for (auto u = lu[k].find(k); u != lu[k].end(); ++u)
        product[i][u->first].add((k < i ? l : 1) * u->second);
    }
  }
  return product;
}

template <class T>
class IluRandom : public ::testing::Test {
 protected:
  void check_factors(const Ilu0<T>& ilu, const Rows<T>& a) {
    const HostCsr<T> factors = fetch_factors(q, ilu);
    auto product = product_of(factors);
    for (Index i = 0; i < factors.rows; ++i) {
      ASSERT_EQ(factors.offsets[i + 1] - factors.offsets[i], std::ssize(a[i])) << i;
      for (const auto& [j, value] : a[i]) {
        product[i][j].size += 0.1;  // duplicates may have cancelled
        ASSERT_LE(product[i][j].error_of(value), tolerance<T>(20)) << i << ", " << j;
      }
    }
  }

  /// `apply(x)` works in place, with M as `transpose` and `conjugate` read it.
  template <class Apply>
  void check_apply(const Ilu0<T>& ilu, bool transpose, bool conjugate, const Apply& apply) {
    const auto product = product_of(fetch_factors(q, ilu));
    const Index n = std::ssize(product);
    const std::vector<T> r = random_values<T>(random, 2 * n);
    Vector<T> x(q, r);
    apply(col_major(x.device().data(), n, 2));
    const std::vector<T> z = x.to_vector(q);
    std::vector<ExactSum<T>> sums(2 * n);
    for (Index at = 0; at < 2 * n; ++at) {
      const Index column = at / n * n;
      for (const auto& [j, m] : product[at % n]) {
        ExactSum<T>& sum = sums[transpose ? column + j : at];
        const Wide<T> known = widen(z[transpose ? at : column + j]);
        sum.add(conjugate_if(conjugate, m.value) * known);
        sum.size += m.size * std::abs(known);
      }
    }
    for (Index at = 0; at < 2 * n; ++at) ASSERT_LE(sums[at].error_of(widen(r[at])), tolerance<T>(30)) << at;
  }

  void check_applies(const Ilu0<T>& ilu) {
    check_apply(ilu, false, false, [&](MatrixView<T> x) { ilu.apply(q, x, x); });
    check_apply(ilu, true, false, [&](MatrixView<T> x) { ilu.apply_transposed(q, x, x); });
    check_apply(ilu, true, true, [&](MatrixView<T> x) { ilu.apply_adjoint(q, x, x); });
  }

  Queue q = make_queue();
  Random random{sizeof(T) + is_complex<T>};
};
TYPED_TEST_SUITE(IluRandom, BlasTypes);

TYPED_TEST(IluRandom, EveryIndexFormWithNewValues) {
  using T = TypeParam;
  for (int form = 0; form < index_forms; ++form) {
    const Index rows = form < 2 ? form : pick(this->random, 2, form % 2 == 0 ? 150 : 1500);
    const auto pattern = form == 7 ? stencil_matrix<T>({60, 50, 1, false, 1}, this->random)
                                   : random_csr<T>(this->random, rows, rows, form == 4 ? 120 : 9);
    HostCsr<T> a = made_solvable(pattern, this->random);
    const bool adjoins = form % 3 == 0;
    const auto read = [&] { return rows_of(adjoins ? transpose_of(a, true) : a); };
    SCOPED_TRACE(form);
    std::optional<Ilu0<T>> ilu;
    with_index_form(this->q, a, form,
                    [&](const CsrView<T>& view) { ilu.emplace(this->q, adjoins ? adjoint(view) : view); });
    this->check_factors(*ilu, read());
    this->check_applies(*ilu);

    for (T& value : a.values) value *= make<T>(2) + random_value<T>(this->random) / make<T>(4);
    ilu->set_values(this->q, Vector<T>(this->q, a.values));
    this->check_factors(*ilu, read());
    this->check_applies(*ilu);
  }
}

TYPED_TEST(IluRandom, TheHermitianFormReadsTheLowerTriangleAlone) {
  using T = TypeParam;
  const HostCsr<T> a = made_solvable(random_csr<T>(this->random, 400, 400, 14), this->random);
  Rows<T> hermitian(a.rows);
  for (Index i = 0; const auto& row : rows_of(a)) {
    for (const auto& [j, value] : row) {
      if (j < i) hermitian[j][i] = conjugate_if(true, hermitian[i][j] = value);
      if (j == i) hermitian[i][i] = std::real(value);
    }
    ++i;
  }
  const Ilu0<T> ilu(this->q, DeviceCsr<T>(this->q, a).view(), {.hermitian = true});
  this->check_factors(ilu, hermitian);
  this->check_applies(ilu);
}

using Values = std::vector<double>;

class Ilu : public ::testing::Test {
 protected:
  Ilu0<double> factor(const HostCsr<double>& a, const IluOptions& options = {}) {
    return {q, DeviceCsr<double>(q, a).view(), options};
  }
  static HostCsr<double> full(const Values& values) { return {2, 2, {0, 2, 4}, {0, 1, 0, 1}, values}; }
  Queue q = make_queue();
};

TEST_F(Ilu, ABreakdownNamesItsRowOrIsCuredByAShift) {
  const HostCsr<double> swap{2, 2, {0, 1, 2}, {1, 0}, {4, 2}};
  EXPECT_TRUE(throws<SingularMatrix>([&] { factor(full({1, 2, 2, 4})); }, {"row 1 "}));
  EXPECT_TRUE(throws<SingularMatrix>([&] { factor(swap); }, {"row 0 "}));
  EXPECT_EQ(fetch_factors(q, factor(swap, {.shift = 0.5})).values, (Values{2, 4, 1, -3}));
  EXPECT_EQ(fetch_factors(q, factor(full({-1, 2, 2, -4}), {.hermitian = true, .shift = 0.5})).values,
            (Values{-2, 2, -1, -4}));
  EXPECT_TRUE(throws<InvalidArgument>([&] { factor(swap, {.shift = nan}); }, {"the shift is nan"}));
}

TEST_F(Ilu, NoApplyPassesUntilABreakdownIsMended) {
  Ilu0<double> ilu = factor(full({1, 2, 2, 5}));
  Vector<double> z(q, {3, 7});
  ilu.apply_transposed(q, z, z);
  EXPECT_EQ(z.to_vector(q), (Values{1, 1}));
  const Vector<double> singular(q, {1, 2, 2, 4});
  EXPECT_TRUE(throws<SingularMatrix>([&] { ilu.set_values(q, singular), q.wait(); }, {"row 1 "}));
  EXPECT_TRUE(throws<SingularMatrix>([&] { ilu.apply(q, z, z), q.wait(); }, {"row 1 "}));
  EXPECT_TRUE(throws<SingularMatrix>([&] { ilu.apply_transposed(q, z, z), q.wait(); }, {"row 1 "}));
  EXPECT_EQ(z.to_vector(q), (Values{1, 1}));
  ilu.set_values(q, Vector<double>(q, {2, 0, 0, 4}));
  ilu.apply(q, z, z);
  EXPECT_EQ(z.to_vector(q), (Values{0.5, 0.25}));
}

TEST_F(Ilu, ARecordingFactorsAndAppliesAfresh) {
  Ilu0<double> ilu = factor(full({1, 0, 0, 1}));
  Vector<double> values(q, {1, 2, 2, 5});
  const Vector<double> r(q, {3, 7});
  Vector<double> z(q, 2);
  const Recording step = record(q, [&] {
    ilu.set_values(q, values);
    ilu.apply(q, r, z);
  });
  scale(q, 2, values);
  step.replay();
  EXPECT_EQ(z.to_vector(q), (Values{0.5, 0.5}));
  EXPECT_TRUE(throws<InvalidArgument>([&] { ilu.apply_transposed(q, r, z); }, {"first transposed call"}));
}

TEST_F(Ilu, ThreadsShareOneAndItsFirstTransposedCall) {
  const Ilu0<double> ilu = factor(full({1, 2, 0, 1}));
  std::vector<std::jthread> threads;
  for (int t = 0; t < 4; ++t) {
    threads.emplace_back([&] {
      const Queue own = make_queue();
      Vector<double> z(own, {1, 5});
      ilu.apply_transposed(own, z, z);
      EXPECT_EQ(z.to_vector(own), (Values{1, 3}));
    });
  }
}

TEST_F(Ilu, IsExactForAnArrowThatPointsDown) {
  constexpr Index n = 20'000;
  HostCsr<double> a{n, n, {0}, {}, {}};
  for (Index i = 0; i < n; ++i) {
    for (Index j = i == n - 1 ? 0 : i; j < std::min(i + 1, n - 1); ++j) append(a, j, 1);
    append(a, n - 1, i == n - 1 ? n : 1);
    a.offsets.push_back(a.entries());
  }
  EXPECT_EQ(fetch_factors(q, factor(a)).values.back(), 1);
}

}  // namespace
}  // namespace smalti::testing
