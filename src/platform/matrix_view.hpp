#pragma once

#include <cstdint>

#include "base/units.hpp"

namespace shakedown {

/// The half-open interval [begin, end).
struct Range {
  Count begin = 0;
  Count end = 0;
  [[nodiscard]] constexpr Count size() const { return end - begin; }
  [[nodiscard]] constexpr bool empty() const { return end <= begin; }
  [[nodiscard]] constexpr bool holds(Count index) const { return begin <= index && index < end; }
};

enum class Order : std::uint8_t { by_rows, by_columns };

/// A window on FP64 values in device memory.
struct MatrixView {
  double* data = nullptr;
  Count rows = 0;
  Count columns = 0;
  Count stride = 1;  ///< values from one row to the next, or from one column to the next
  Order order = Order::by_rows;

  /// `size` consecutive values as one column.
  static constexpr MatrixView vector(double* data, Count size) {
    return {data, size, 1, size > 0 ? size : 1, Order::by_columns};
  }

  [[nodiscard]] constexpr bool empty() const { return rows == 0 || columns == 0; }
  [[nodiscard]] constexpr double* at(Count row, Count column) const {
    return data + (order == Order::by_rows ? row * stride + column : column * stride + row);
  }
  [[nodiscard]] constexpr MatrixView block(Range row_range, Range column_range) const {
    return {at(row_range.begin, column_range.begin), row_range.size(), column_range.size(), stride, order};
  }
  [[nodiscard]] constexpr MatrixView rows_in(Range range) const { return block(range, {0, columns}); }
  [[nodiscard]] constexpr MatrixView rows_from(Count first) const { return rows_in({first, rows}); }
  [[nodiscard]] constexpr MatrixView columns_in(Range range) const { return block({0, rows}, range); }
  [[nodiscard]] constexpr MatrixView transposed() const {
    return {data, columns, rows, stride, order == Order::by_rows ? Order::by_columns : Order::by_rows};
  }
};

}  // namespace shakedown
