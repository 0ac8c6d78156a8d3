#pragma once

#include <sched.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <thread>
#include <vector>

#include "platform/matrix_view.hpp"

namespace shakedown::cpu {

/// A rank's cores. OpenBLAS's own threads would not do: all ranks of a process would queue for one pool,
/// and it has none for moving rows.
class Cores {
 public:
  using Body = std::function<void(Range rows, Range columns)>;

  explicit Cores(int count) : count_{count} {}
  [[nodiscard]] int count() const { return count_; }

  /// Runs `body` on tiles that cover rows x columns, one for each core that is worth starting for entries of
  /// `cost` operations. Square tiles read the least of a product's factors.
  void share(Count rows, Count columns, Count cost, const Body& body) const {
    constexpr double worth_a_thread = 4e6;  // operations: 0.1 ms, a few times what starting one takes
    const double work = static_cast<double>(rows * columns) * static_cast<double>(cost);
    const auto parts = static_cast<Count>(std::clamp<double>(work / worth_a_thread, 1, count_));
    const double square =
        std::sqrt(static_cast<double>(parts * rows) / static_cast<double>(std::max<Count>(columns, 1)));
    Count down = std::clamp<Count>(std::lround(square), 1, parts);
    while (parts % down != 0) ++down;

    const auto piece = [](Count size, Count index, Count pieces) {
      return Range{size * index / pieces, size * (index + 1) / pieces};
    };
    const auto run = [&](Count part) {
      const Range tile_rows = piece(rows, part % down, down);
      const Range tile_columns = piece(columns, part / down, parts / down);
      if (!tile_rows.empty() && !tile_columns.empty()) body(tile_rows, tile_columns);
    };
    const int here = sched_getcpu();
    const auto help = [&](Count part) {
      leave_core(here);
      run(part);
    };
    std::vector<std::jthread> helpers;
    for (Count part = 1; part < parts; ++part) helpers.emplace_back(help, part);
    if (parts > 1) std::this_thread::yield();  // so that a helper that is queued behind us can leave
    run(0);
  }

 private:
  /// The kernel may leave a short-lived thread on its parent's core for all its life. If this is refused,
  /// only speed suffers.
  static void leave_core(int core) {
    cpu_set_t others{};
    if (core < 0 || sched_getaffinity(0, sizeof(others), &others) != 0) return;
    CPU_CLR(core, &others);
    (void)sched_setaffinity(0, sizeof(others), &others);
  }

  int count_;
};

}  // namespace shakedown::cpu
