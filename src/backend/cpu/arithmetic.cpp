#include "backend/cpu/arithmetic.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <type_traits>

#include "platform/small_float.hpp"

namespace shakedown::cpu {
namespace {

/// The type in which T's arithmetic is done. Unsigned, so that overflow wraps.
template <class T>
auto widen(T value) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<std::make_unsigned_t<T>>(value);
  } else if constexpr (std::is_floating_point_v<T>) {
    return value;
  } else {
    return static_cast<float>(value);
  }
}

template <class T>
bool less(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return a < b;
  } else {
    return widen(a) < widen(b);
  }
}

constexpr auto sum = []<class T>(T a, T b) { return static_cast<T>(widen(a) + widen(b)); };
constexpr auto product = []<class T>(T a, T b) { return static_cast<T>(widen(a) * widen(b)); };
constexpr auto larger = []<class T>(T a, T b) { return less(a, b) ? b : a; };
constexpr auto smaller = []<class T>(T a, T b) { return less(b, a) ? b : a; };

template <class T, class Op>
void fold(T* out, std::span<const void* const> inputs, Count count, Op op) {
  // Partial results stay in the first-level cache, and `out` is written only once every input has been read.
  constexpr Count tile_size = 8 * kibibyte / Count{sizeof(T)};
  std::array<T, tile_size> tile;  // NOLINT(cppcoreguidelines-pro-type-member-init): written before it is read
  for (Count start = 0; start < count; start += tile_size) {
    const Count length = std::min(tile_size, count - start);
    const T* so_far = static_cast<const T*>(inputs.front()) + start;
    for (std::size_t input = 1; input < inputs.size(); ++input) {
      T* to = input + 1 == inputs.size() ? out + start : tile.data();
      std::transform(so_far, so_far + length, static_cast<const T*>(inputs[input]) + start, to, op);
      so_far = to;
    }
    if (so_far != out + start) std::copy_n(so_far, length, out + start);
  }
}

}  // namespace

bool is_integer(DataType type) {
  return visit_type(type, []<class T>(std::type_identity<T>) { return std::is_integral_v<T>; });
}

void combine(void* out, std::span<const void* const> inputs, Count count, DataType type, ReduceOp op) {
  visit_type(type, [&]<class T>(std::type_identity<T>) {
    T* typed = static_cast<T*>(out);
    if (op == ReduceOp::prod) {
      fold(typed, inputs, count, product);
    } else if (op == ReduceOp::max) {
      fold(typed, inputs, count, larger);
    } else if (op == ReduceOp::min) {
      fold(typed, inputs, count, smaller);
    } else {
      fold(typed, inputs, count, sum);
    }
  });
}

void multiply(void* out, const void* in, Count count, DataType type, std::uint64_t scalar_bits) {
  visit_type(type, [&]<class T>(std::type_identity<T>) {
    T scalar{};
    std::memcpy(static_cast<void*>(&scalar), &scalar_bits, sizeof scalar);
    const T* from = static_cast<const T*>(in);
    std::transform(from, from + count, static_cast<T*>(out), [=](T value) { return product(value, scalar); });
  });
}

void divide(void* data, Count count, DataType type, int divisor) {
  visit_type(type, [&]<class T>(std::type_identity<T>) {
    if constexpr (std::is_integral_v<T>) {
      for (T& value : std::span(static_cast<T*>(data), count)) value = static_cast<T>(value / divisor);
    }
  });
}

std::uint64_t reciprocal_bits(DataType type, int divisor) {
  return visit_type(type, [&]<class T>(std::type_identity<T>) {
    const auto reciprocal = static_cast<T>(static_cast<decltype(widen(T{}))>(1.0 / divisor));
    std::uint64_t bits = 0;
    std::memcpy(&bits, &reciprocal, sizeof reciprocal);
    return bits;
  });
}

}  // namespace shakedown::cpu
