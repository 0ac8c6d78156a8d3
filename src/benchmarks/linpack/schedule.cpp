#include "benchmarks/linpack/schedule.hpp"

#include <algorithm>

namespace shakedown::linpack {
namespace {

/// Each segment of a panel is a message and a kernel launch.
constexpr Count most_segments = 32;
/// Kernels and their tiles are quickest with whole multiples of this.
constexpr Count width_multiple = 64;

Count distribution_block(const Problem& problem) {
  // One rank holds everything whatever NB is; the block then only paces the back-solve.
  constexpr Count lone_block = 512;
  return problem.p * problem.q == 1 ? lone_block : std::min(problem.nb, problem.n + 1);
}

}  // namespace

std::vector<Segment> segments(const Axis& axis, Range indices) {
  if (axis.ranks == 1) return {{indices, 0}};
  std::vector<Segment> parts;
  for (Count first = indices.begin; first < indices.end; first = parts.back().indices.end) {
    parts.push_back(
        {{first, std::min(indices.end, round_down(first, axis.block) + axis.block)}, axis.owner(first)});
  }
  return parts;
}

Schedule::Schedule(const Problem& problem, const Tuning& tuning)
    : problem_{problem},
      tuning_{tuning},
      whole_order_{problem.n},
      block_{distribution_block(problem)},
      widest_{most_for_a_panel(&Range::size)} {}

Schedule Schedule::ending(Count least_order) const {
  Schedule rest = *this;
  while (rest.problem_.n - rest.width_at(0) >= std::max<Count>(least_order, 1))
    rest.problem_.n -= rest.width_at(0);
  rest.widest_ = rest.most_for_a_panel(&Range::size);
  return rest;
}

Count Schedule::most_for_a_panel(const std::function<Count(Range)>& need) const {
  Count most = 0;
  for (Range columns; columns.end < problem_.n;) {
    columns = {columns.end, columns.end + width_at(columns.end)};
    most = std::max(most, need(columns));
  }
  return most;
}

DataType Schedule::factor_type() const {
  return problem_.mixed ? tuning_.shapes.mixed.updates : DataType::float64;
}

/// The widest panel whose buffers keep a rank within 104% of an even share of the matrix, plus a fixed sum.
Count Schedule::affordable_width(Count remaining) const {
  const auto n = static_cast<double>(whole_order_);
  const auto share =
      static_cast<double>(row_axis(0).local(whole_order_) * column_axis(0).local(whole_order_));
  const int ranks = problem_.p * problem_.q;
  // With peers, the communication library needs some of that sum.
  const double fixed_bytes = (ranks == 1 ? 640.0 : 256.0) * mebibyte;
  // Blocks so large that they deal unevenly cost their own memory; narrow panels would not win it back.
  const double spare_values = std::max(1.04 * n * n / ranks - share, 0.02 * n * n / ranks);
  const double spare_bytes = spare_values * (problem_.mixed ? sizeof(float) : sizeof(double)) + fixed_bytes;
  // Two panels, and the step's rows unless they stay in place. A rank may be a block ahead of its even part.
  const auto part = [&](int dealt_to) { return remaining / dealt_to + std::min(block_, remaining); };
  const Count values = 2 * part(problem_.p) + (problem_.p > 1 || problem_.mixed ? part(problem_.q) : 0);
  return static_cast<Count>(spare_bytes) / size_of(factor_type()) / std::max<Count>(values, 1);
}

/// A later panel may outgrow the first, as far as its fewer rows make up for its larger square. Not with
/// several grid rows: a deeper update holds a compute unit for longer, and their pivot search waits for one.
Count Schedule::widened(Count width, Count remaining) const {
  const Count most = tuning_.shapes.widened_panel;
  if (problem_.mixed || problem_.p > 1 || most <= width) return width;
  const Count first = std::min(tuning_.shapes.widest_panel, affordable_width(whole_order_));
  return std::clamp(first * whole_order_ / (remaining + most), width, most);
}

Count Schedule::width_at(Count first) const {
  const Count remaining = problem_.n - first;
  const Count narrowest = tuning_.shapes.narrowest_panel;
  const Count wanted = remaining / std::max(problem_.p, problem_.q) / tuning_.remaining_per_width;
  const Count widest = problem_.mixed ? tuning_.shapes.mixed.widest_panel : tuning_.shapes.widest_panel;
  const Count fitting = widened(std::min(widest, affordable_width(remaining)), remaining);
  Count width =
      std::max(narrowest, std::min(round_down(wanted, narrowest), round_down(fitting, width_multiple)));
  if (problem_.q > 1 || (problem_.mixed && problem_.p > 1)) width = std::min(width, most_segments * block_);
  // A panel that is one block need not be gathered, which is worth a slightly shallower product.
  const bool block_serves = block_ <= width && 4 * block_ >= 3 * width && block_ % narrowest == 0;
  if (problem_.q > 1 && !problem_.mixed && block_serves && (whole_order_ - remaining) % block_ == 0)
    width = block_;
  return std::min(width, remaining);
}

std::vector<Step> Schedule::steps() const {
  std::vector<Step> steps;
  std::vector<Count> factored(problem_.q);  // columns so far, by grid column
  for (Count first = 0; first < problem_.n; first = steps.back().columns.end) {
    const Range columns{first, first + width_at(first)};
    // Of the grid columns that hold part of the panel, the one that has had the least to do.
    const std::vector<Segment> parts = segments(column_axis(0), columns);
    const int owner =
        std::ranges::min(parts, {}, [&](const Segment& part) { return factored[part.owner]; }).owner;
    factored[owner] += columns.size();
    steps.push_back({columns, owner});
  }
  return steps;
}

Count Schedule::panel_stride(Count first) const {
  Count tallest = 0;
  for (int row = 0; row < problem_.p; ++row) {
    tallest = std::max(tallest, row_axis(row).local({first, problem_.n}).size());
  }
  return padded(tallest);
}

bool Schedule::has_whole_strips(Count stride) const {
  const Count rows = problem_.p * stride;
  return rows <= tuning_.shapes.strip_rows && rows - stride <= tuning_.shapes.gathered_rows;
}

Count Schedule::staged_columns() const {
  const Count fitting = tuning_.shapes.staging_bytes / Count{sizeof(double)} / widest();
  return std::clamp<Count>(round_down(fitting, 16), 16, padded(column_axis(0).local(problem_.n + 1)));
}

}  // namespace shakedown::linpack
