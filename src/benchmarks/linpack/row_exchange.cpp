#include "benchmarks/linpack/row_exchange.hpp"

#include <algorithm>

namespace shakedown::linpack {
namespace {

Count bytes_of(MatrixView rows) { return rows.rows * rows.stride * Count{sizeof(double)}; }

bool are_alike(std::span<const Count> lists, Count length) {
  return std::equal(lists.begin() + length, lists.end(), lists.begin());
}

}  // namespace

RowExchange::RowExchange(const Panel& panel, const Workspace& work, const Grid& grid, const Lane& lane)
    : work_{work}, comm_{grid.along_column.get()}, stream_{*lane.stream}, linalg_{*lane.linalg} {
  const Range columns = panel.step.columns;
  Count* const host = work.host_lists.data();
  const Count all_pivots = work.rows.ranks * columns.size();
  if (comm_ != nullptr)
    comm_->all_gather({panel.pivots, panel.row_lists, columns.size(), DataType::int64}, stream_);
  stream_.copy(host, comm_ != nullptr ? panel.row_lists : panel.pivots, all_pivots * Count{sizeof(Count)});
  stream_.synchronize();
  // Each rank of a grid column chose the pivots itself, or got them over a link of its own. All go by the
  // first one's, or else wrong data would change the sizes of messages, and pass for a hang.
  pivots_agree_ = are_alike({host, host + all_pivots}, columns.size());
  const std::span<const Count> pivots{host, host + columns.size()};
  plan_ = plan_rows(pivots, panel.lower.stride, work.rows, columns, work.schedule.problem().n);

  Count used = 0;
  const auto append = [&](const std::vector<Count>& list) {
    const List placed{panel.row_lists + used, std::ssize(list)};
    std::ranges::copy(list, host + used);
    used += placed.size;
    return placed;
  };
  if (comm_ == nullptr) {
    const RowCycles cycles = plan_cycles(pivots, plan_);
    cycled_ = append(cycles.rows);
    cycle_starts_ = append(cycles.starts);
  } else {
    pivot_numbers_ = append(plan_.pivot_numbers);
    my_pivot_rows_ = append(plan_.my_pivot_rows);
    displaced_ = append(plan_.displaced);
    holes_ = append(plan_.holes);
    crossing_rows_ = append(plan_.crossing_rows);
  }
  my_top_numbers_ = append(plan_.my_top_numbers);
  stream_.copy(panel.row_lists, host, used * Count{sizeof(Count)});
}

void RowExchange::displace(MatrixView rows) { move(rows, nullptr); }

void RowExchange::exchange(MatrixView rows, MatrixView pivot_rows) { move(rows, &pivot_rows); }

void RowExchange::put_on_top(MatrixView pivot_rows, MatrixView rows, const Lane& lane) const {
  lane.linalg->copy_rows(pivot_rows, my_top_numbers_.rows, rows, nullptr, my_top_numbers_.size);
}

void RowExchange::move(MatrixView rows, const MatrixView* pivot_rows) {
  if (comm_ == nullptr)
    return linalg_.cycle_rows(rows, cycled_.rows, cycle_starts_.rows, cycle_starts_.size - 1);
  const Count most = work_.schedule.staged_columns();
  for (Count first = 0; first < rows.columns; first += most) {
    const Range portion{first, std::min(first + most, rows.columns)};
    move_portion(rows.columns_in(portion), pivot_rows != nullptr);
    if (pivot_rows == nullptr) continue;
    linalg_.copy_rows(staged(0, pivot_numbers_.size, portion.size()), nullptr,
                      pivot_rows->columns_in(portion), pivot_numbers_.rows, pivot_numbers_.size);
  }
}

/// Leaves the pivot rows lined up in the staging buffer.
void RowExchange::move_portion(MatrixView rows, bool with_pivot_rows) {
  const MatrixView lined_up = staged(0, with_pivot_rows ? pivot_numbers_.size : 0, rows.columns);
  const MatrixView crossing = staged(lined_up.rows, crossing_rows_.size, rows.columns);
  if (with_pivot_rows) {
    linalg_.copy_rows(rows, my_pivot_rows_.rows, lined_up.rows_from(plan_.line_up[work_.rows.me]), nullptr,
                      my_pivot_rows_.size);
  }
  if (plan_.leaving) linalg_.copy_rows(rows, crossing_rows_.rows, crossing, nullptr, crossing.rows);
  transfer(lined_up, crossing);
  if (!plan_.leaving) linalg_.copy_rows(crossing, nullptr, rows, crossing_rows_.rows, crossing.rows);
  linalg_.copy_rows(rows, displaced_.rows, rows, holes_.rows, holes_.size);
}

void RowExchange::transfer(MatrixView lined_up, MatrixView crossing) {
  std::vector<Send> sends;
  std::vector<Receive> receives;
  const auto share_of = [&](int rank) {
    return lined_up.rows_in({plan_.line_up[rank], plan_.line_up[rank + 1]});
  };
  for (int peer = 0; peer < comm_->size() && !lined_up.empty(); ++peer) {
    if (peer == comm_->rank()) continue;
    sends.push_back({share_of(comm_->rank()).data, bytes_of(share_of(comm_->rank())), peer});
    receives.push_back({share_of(peer).data, bytes_of(share_of(peer)), peer});
  }
  Count first = 0;
  for (const auto [peer, count] : plan_.crossings) {
    const MatrixView part = crossing.rows_in({first, first + count});
    first += count;
    if (plan_.leaving) {
      sends.push_back({part.data, bytes_of(part), peer});
    } else {
      receives.push_back({part.data, bytes_of(part), peer});
    }
  }
  if (!sends.empty() || !receives.empty()) comm_->exchange(sends, receives, stream_);
}

MatrixView RowExchange::staged(Count first_row, Count rows, Count columns) const {
  const Count stride = round_up(columns, 16);
  return {work_.staging + first_row * stride, rows, columns, stride};
}

}  // namespace shakedown::linpack
