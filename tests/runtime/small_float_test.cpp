#include "platform/small_float.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>

namespace shakedown {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();

template <class T>
class EverySmallFloat : public testing::Test {
 protected:
  static float value(unsigned code) {
    return static_cast<float>(T::from_bits(static_cast<decltype(T{}.bits())>(code)));
  }
  static constexpr unsigned sign = 1U << (8 * sizeof(T) - 1);
};
using Formats = testing::Types<Float16, BFloat16, Float8E4M3, Float8E5M2>;
TYPED_TEST_SUITE(EverySmallFloat, Formats);

TYPED_TEST(EverySmallFloat, FiniteCodesMeanWhatTheFormatSays) {
  constexpr int digits = TypeParam::mantissa_bits;
  for (unsigned code = 0; std::isfinite(this->value(code)); ++code) {
    const int exponent = static_cast<int>(code >> digits);
    const unsigned mantissa = code % (1U << digits) + (exponent > 0 ? 1U << digits : 0);
    const float expected =
        std::ldexp(static_cast<float>(mantissa), std::max(exponent, 1) - TypeParam::bias - digits);
    ASSERT_EQ(this->value(code), expected) << code;
    ASSERT_EQ(TypeParam{expected}.bits(), code);
    ASSERT_EQ(TypeParam{-expected}.bits(), code | this->sign);
  }
}

TYPED_TEST(EverySmallFloat, RoundsToNearestAndTiesToEven) {
  for (unsigned code = 0; std::isfinite(this->value(code + 1)); ++code) {
    const float middle = this->value(code) + (this->value(code + 1) - this->value(code)) / 2;
    ASSERT_EQ(TypeParam{middle}.bits(), code + code % 2);
    ASSERT_EQ(TypeParam{std::nextafter(middle, 0.0F)}.bits(), code);
    ASSERT_EQ(TypeParam{std::nextafter(middle, infinity)}.bits(), code + 1);
  }
}

TYPED_TEST(EverySmallFloat, KeepsNaN) {
  EXPECT_TRUE(std::isnan(static_cast<float>(TypeParam{std::nanf("")})));
}

TEST(SmallFloat, SixteenBitsOverflowAndEightSaturate) {
  EXPECT_EQ(static_cast<float>(Float16{65519.0F}), 65504);
  EXPECT_EQ(static_cast<float>(Float16{65520.0F}), infinity);
  EXPECT_EQ(static_cast<float>(BFloat16{-std::numeric_limits<float>::max()}), -infinity);
  EXPECT_EQ(static_cast<float>(Float8E4M3{infinity}), 448);
  EXPECT_EQ(static_cast<float>(Float8E5M2{-1e9F}), -57344);
}

}  // namespace
}  // namespace shakedown
