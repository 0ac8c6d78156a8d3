#include "benchmarks/linpack/panel.hpp"

#include <vector>

namespace shakedown::linpack {
namespace {

constexpr Count value_bytes = sizeof(double);

/// Columns to be factored: as in Panel, with this rank's rows, or those of a whole grid column.
struct Share {
  MatrixView top;
  Count* pivots = nullptr;
  MatrixView lower;
  Count first_id = 0;
  Comm* comm = nullptr;  ///< to the other rows, if there are any
};

/// One message to each peer: that is one hop, where an all-gather takes several.
class SwapWithPeers {
 public:
  /// `slots` has `bytes` for each rank.
  SwapWithPeers(Comm* comm, const void* mine, void* slots, Count bytes) : comm_{comm} {
    for (int peer = 0; comm != nullptr && peer < comm->size(); ++peer) {
      if (peer == comm->rank()) continue;
      sends_.push_back({mine, bytes, peer});
      receives_.push_back({static_cast<std::byte*>(slots) + peer * bytes, bytes, peer});
    }
  }

  void enqueue(Stream& stream) const {
    if (comm_ != nullptr) comm_->exchange(sends_, receives_, stream);
  }

 private:
  Comm* comm_;
  std::vector<Send> sends_;
  std::vector<Receive> receives_;
};

class PanelFactoring {
 public:
  PanelFactoring(const Share& share, StripMethod method, const Workspace& work, const Lane& lane)
      : share_{share},
        method_{method},
        gathers_{method.whole && share.comm != nullptr},
        leaf_width_{gathers_ ? work.schedule.tuning().shapes.gathered_columns : method.width},
        work_{work},
        lane_{lane},
        linalg_{*lane.linalg} {}

  void factor(Range columns) {
    if (columns.size() <= leaf_width_) return factor_leaf(columns);
    const Count middle = columns.begin + first_of_two(columns.size(), leaf_width_);
    const Range left{columns.begin, middle};
    const Range right{middle, columns.end};
    factor(left);
    const MatrixView u12 = share_.top.block(left, right);
    linalg_.solve_unit_lower(share_.top.block(left, left), u12);
    // Retired rows are updated too: nobody reads them again, and the product stays one rectangle.
    linalg_.subtract_product(share_.lower.columns_in(right), share_.lower.columns_in(left), u12);
    factor(right);
  }

 private:
  void factor_leaf(Range columns) {
    const Strip mine{.values = share_.lower.at(0, columns.begin),
                     .rows = share_.lower.stride,
                     .width = columns.size(),
                     .first_id = share_.first_id,
                     .live = work_.live,
                     .pivots = share_.pivots + columns.begin,
                     .upper = share_.top.block(columns, columns)};
    if (gathers_) {
      gather_and_factor(mine);
    } else if (method_.whole) {
      linalg_.factor_strip(mine);
    } else {
      agree_column_by_column(mine);
    }
    linalg_.collect_pivot_rows(share_.lower, share_.first_id, share_.pivots, columns, share_.top);
    if (share_.comm == nullptr) return;
    // Each row is zero on all ranks but one, so the sum is exact.
    double* const rows = share_.top.at(columns.begin, 0);
    share_.comm->all_reduce({rows, rows, columns.size() * share_.top.stride}, {}, *lane_.stream);
  }

  /// One message for several strips; then all ranks do the same work, and so choose the same pivots.
  void gather_and_factor(const Strip& mine) {
    const Count values = mine.rows * mine.width;
    SwapWithPeers{share_.comm, mine.values, work_.pieces, values * value_bytes}.enqueue(*lane_.stream);
    const Count rows = mine.rows * work_.rows.ranks;
    const MatrixView whole{work_.joined_pieces, rows, mine.width, rows, Order::by_columns};
    // Transposed, so that what is copied as a row is one run of memory.
    const auto piece = [&](int rank) {
      return MatrixView{rank == work_.rows.me ? mine.values : work_.pieces + rank * values, mine.width,
                        mine.rows, mine.rows};
    };
    const auto place = [&](int rank) {
      return whole.rows_in({rank * mine.rows, (rank + 1) * mine.rows}).transposed();
    };
    for (int rank = 0; rank < work_.rows.ranks; ++rank)
      linalg_.copy_rows(piece(rank), nullptr, place(rank), nullptr, mine.width);
    PanelFactoring{{mine.upper, mine.pivots, whole}, method_, work_, lane_}.factor({0, mine.width});
    linalg_.copy_rows(place(work_.rows.me), nullptr, piece(work_.rows.me), nullptr, mine.width);
  }

  /// One short message for each column, whatever the height. The host does not wait for any of them.
  void agree_column_by_column(const Strip& mine) {
    Offer* const own = work_.offers + work_.rows.me;
    const SwapWithPeers swap{share_.comm, own, work_.offers, sizeof(Offer)};
    for (Count column = 0; column <= mine.width; ++column) {
      linalg_.step_strip(mine, column, work_.offers, work_.rows.ranks, own);
      if (column < mine.width) swap.enqueue(*lane_.stream);
    }
  }

  Share share_;
  StripMethod method_;
  bool gathers_;
  Count leaf_width_;
  const Workspace& work_;
  const Lane& lane_;
  Linalg& linalg_;
};

}  // namespace

void gather_panel(const Panel& panel, const Workspace& work, const Grid& grid, const Lane& lane) {
  const auto [columns, owner] = panel.step;
  std::vector<Send> sends;
  std::vector<Receive> receives;
  for (const Segment& segment : segments(work.columns, columns)) {
    const MatrixView place = panel.lower.columns_in(segment.indices.within(columns));
    const Count bytes = place.columns * place.stride * value_bytes;
    if (segment.owner == grid.me.column) {
      lane.linalg->copy(work.remaining(panel, work.columns.local(segment.indices)), place);
      if (owner != grid.me.column) sends.push_back({place.data, bytes, owner});
    } else if (owner == grid.me.column) {
      receives.push_back({place.data, bytes, segment.owner});
    }
  }
  if (!sends.empty() || !receives.empty()) grid.along_row->exchange(sends, receives, *lane.stream);
}

void factor_panel(const Panel& panel, const Workspace& work, const Grid& grid, const Lane& lane) {
  const Count stride = panel.lower.stride;
  const Range remaining{panel.step.columns.begin, work.schedule.problem().n};
  lane.stream->fill(work.live, std::byte{0}, work.rows.ranks * stride);
  for (int row = 0; row < work.rows.ranks; ++row) {
    lane.stream->fill(work.live + row * stride, std::byte{1}, work.rows.seen_by(row).local(remaining).size());
  }
  const Share share{panel.top, panel.pivots, panel.lower, grid.me.row * stride, grid.along_column.get()};
  PanelFactoring{share, strip_method(work.schedule, stride), work, lane}.factor({0, panel.top.columns});
}

void broadcast_panel(const Panel& panel, const Grid& grid, const Lane& lane) {
  if (!grid.along_row) return;
  // A GPU waits inside a collective, on as many multiprocessors as the message is worth. So the wait for the
  // owner is spent in a tiny one, and the update keeps the rest.
  grid.along_row->broadcast({panel.top.data, panel.top.data, 1}, panel.step.owner, *lane.stream);
  grid.along_row->broadcast({panel.top.data, panel.top.data, panel.values}, panel.step.owner, *lane.stream);
}

}  // namespace shakedown::linpack
