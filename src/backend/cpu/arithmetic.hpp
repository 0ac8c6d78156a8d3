#pragma once

// The element-wise arithmetic of reductions, as NCCL does it: integers wrap, and every floating-point step
// rounds to the element's type.

#include <cstdint>
#include <span>

#include "platform/data_type.hpp"

namespace shakedown::cpu {

bool is_integer(DataType type);

/// out = inputs[0] op inputs[1] op ..., from the left. `op` is sum, prod, max or min; `out` may be one of
/// the inputs.
void combine(void* out, std::span<const void* const> inputs, Count count, DataType type, ReduceOp op);

/// out = in * scalar, which is given as the bits of one element. `out` may be `in`.
void multiply(void* out, const void* in, Count count, DataType type, std::uint64_t scalar_bits);

/// Divides integers in place, rounding towards zero.
void divide(void* data, Count count, DataType type, int divisor);

/// 1 / divisor, as the bits of one element of a floating-point type.
std::uint64_t reciprocal_bits(DataType type, int divisor);

}  // namespace shakedown::cpu
