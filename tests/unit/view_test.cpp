// Views, other libraries' views and scalar types, and half.
#include <bit>
#include <mdspan>

#include "support/device.hpp"

namespace {

/// Column-major 2 x 3, with the members of an older Kokkos view.
struct KokkosLike {
  enum { rank = 2 };
  const double* first;
  const double* data() const { return first; }
  static int extent(int r) { return 2 + r; }
  static int stride(int r) { return 1 + r; }
};

struct HostComplex {
  double x, y;
};

}  // namespace

template <>
struct smalti::ScalarTraits<HostComplex> {
  using Layout = std::complex<double>;
};

namespace smalti::testing {
namespace {

TEST(Views, SliceAndTranspose) {
  std::array<int, 8> data{0, 1, 2, 3, 4, 5, 6, 7};
  const MatrixView<const int> a = row_major(data.data(), 2, 3, 4);
  EXPECT_EQ(a(1, 2), 6);
  EXPECT_EQ(transposed(a)(2, 1), 6);
  EXPECT_EQ(a.block(1, 1, 1, 2)(0, 1), 6);
  EXPECT_EQ(reversed(a.row(1))[0], 6);
  EXPECT_EQ(a.col(2).part(1, 1)[0], 6);
  EXPECT_EQ(transposed(packed_batch(data.data(), 2, 2, 2))[1](1, 0), 6);
  EXPECT_EQ(conjugated(conjugated(a))(1, 2), 6);
}

TEST(Views, ComeFromOtherLibraries) {
  std::array<double, 8> a{1, 2, 3, 4, 5, 6, 7, 8};
  std::array<double, 8> c{};
  EXPECT_EQ(view(std::mdspan(a.data(), 8))[7], 8);
  EXPECT_EQ(transposed(std::mdspan(a.data(), 2, 4))(3, 1), 8);
  const std::layout_left::mapping by_columns(std::extents<int, 2, 4>{});
  EXPECT_EQ(view(std::mdspan(a.data(), by_columns))(1, 2), 6);
  EXPECT_EQ(view(KokkosLike{a.data()})(1, 2), 6);
  const std::mdspan items(a.data(), 2, 2, 2);
  gemm_batched(Queue::cpu(), 1, items, items, 0, std::mdspan(c.data(), 2, 2, 2));
  EXPECT_EQ(c, (std::array<double, 8>{7, 10, 15, 22, 67, 78, 91, 106}));
}

TEST(Scalars, AHostsOwnComplexTypeIsAdmitted) {
  const HostComplex a{1, 2};
  HostComplex c{};
  const auto input = packed_batch(&a, 1, 1, 1);
  gemm_batched(Queue::cpu(), HostComplex{0, 1}, input, conjugated(input), 0, packed_batch(&c, 1, 1, 1));
  EXPECT_EQ(std::pair(c.x, c.y), std::pair(0.0, 5.0));
}

TEST(Scalars, HalfRoundsToNearestEven) {
  const auto from_bits = [](unsigned bits) {
    return static_cast<float>(std::bit_cast<half>(static_cast<unsigned short>(bits)));
  };
  EXPECT_EQ(from_bits(0x3c00), 1);
  EXPECT_EQ(from_bits(0x0001), 0x1p-24F);
  EXPECT_EQ(from_bits(0xfbff), -65504);
  EXPECT_TRUE(std::isinf(from_bits(0x7c00)));
  EXPECT_TRUE(std::isnan(static_cast<float>(half(std::nanf("")))));
  for (unsigned bits = 0; bits < 0x7c00; ++bits) {
    const float middle = (from_bits(bits) + (bits == 0x7bff ? 65536 : from_bits(bits + 1))) / 2;
    ASSERT_EQ(half(-from_bits(bits)).bits(), bits | 0x8000U);
    ASSERT_EQ(half(std::nextafter(middle, 0.0F)).bits(), bits);
    ASSERT_EQ(half(middle).bits(), bits + bits % 2);
    ASSERT_EQ(half(std::nextafter(middle, 1e9F)).bits(), bits + 1);
  }
}

}  // namespace
}  // namespace smalti::testing
