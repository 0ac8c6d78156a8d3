#include "benchmarks/linpack/workspace.hpp"

#include <algorithm>

namespace shakedown::linpack {
namespace {

/// Room for the six lists of a RowPlan, or for the pivots of every grid row.
Count list_entries(const Schedule& schedule) { return std::max(6, schedule.problem().p) * schedule.widest(); }

Count panel_values(Count width, Count stride) { return (width + 1) * padded(width) + width * stride; }

}  // namespace

StripMethod strip_method(const Schedule& schedule, Count panel_stride) {
  const LinalgShapes& shapes = schedule.tuning().shapes;
  const bool whole = schedule.has_whole_strips(panel_stride);
  return {.width = whole ? shapes.widest_strip : std::min(shapes.widest_strip, Offer::widest),
          .whole = whole};
}

Workspace::Workspace(const Schedule& plan, GridPosition me)
    : schedule{plan}, rows{plan.row_axis(me.row)}, columns{plan.column_axis(me.column)} {}

Workspace::Workspace(Device& device, const Schedule& plan, GridPosition me) : Workspace{plan, me} {
  memory_ = Buffer<std::byte>{device, lay_out(nullptr)};
  lay_out(memory_.data());
  host_lists = Buffer<Count>{device, list_entries(plan), MemoryKind::pinned};
  host_values = Buffer<double>{device, std::max(matrix.columns, 3 * matrix.rows), MemoryKind::pinned};
}

Count Workspace::bytes_for(const Schedule& schedule, GridPosition me) {
  return Workspace{schedule, me}.lay_out(nullptr);
}

Count Workspace::lay_out(std::byte* base) {
  const Count n = schedule.problem().n;
  const int p = schedule.problem().p;
  const Count my_rows = rows.local(n) + 1;
  const Count my_columns = round_up(columns.local(n + 1), 2);
  const Count stride = padded(my_columns);
  const Count all_rows = p * schedule.panel_stride(0);
  const LinalgShapes& shapes = schedule.tuning().shapes;

  Carver carver{base};
  matrix = {carver.take<double>(my_rows * stride), my_rows, my_columns, stride};
  const Count panel = schedule.most_for_a_panel(
      [&](Range step) { return panel_values(step.size(), schedule.panel_stride(step.begin)); });
  for (double*& run : panels_) run = carver.take<double>(panel);
  if (p > 1) {
    staging = carver.take<double>(2 * schedule.widest() * schedule.staged_columns());
    upper = {schedule, columns, my_columns, carver};
    const Count gathered = std::min(all_rows, shapes.gathered_rows * p / (p - 1)) * shapes.gathered_columns;
    pieces = carver.take<double>(gathered);
    joined_pieces = carver.take<double>(gathered);
  }
  live = carver.take<std::uint8_t>(all_rows);
  offers = carver.take<Offer>(p);
  for (Count*& lists : row_lists_) lists = carver.take<Count>(list_entries(schedule));
  solution = carver.take<double>(my_columns);
  row_values = carver.take<double>(3 * my_rows);
  return carver.used();
}

MatrixView Workspace::remaining(const Panel& panel, Range local_columns) const {
  const Count first = rows.local(panel.step.columns.begin);
  return matrix.block({first, first + panel.lower.rows}, local_columns);
}

Panel Workspace::panel(const Step& step, std::size_t step_number) const {
  const Count width = step.columns.size();
  const Count stride = schedule.panel_stride(step.columns.begin);
  const Count my_rows = round_up(rows.local({step.columns.begin, schedule.problem().n}).size(), 2);
  double* const run = panels_.at(step_number % 2);
  double* const after_top = run + width * padded(width);
  return {.step = step,
          .top = {run, width, width, padded(width)},
          .pivots = reinterpret_cast<Count*>(after_top),
          .lower = {after_top + padded(width), my_rows, width, stride, Order::by_columns},
          .values = panel_values(width, stride),
          .row_lists = row_lists_.at(step_number % 2)};
}

}  // namespace shakedown::linpack
