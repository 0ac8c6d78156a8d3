#include "benchmarks/linpack/row_plan.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace shakedown::linpack {
namespace {

struct Choice {
  Count id = 0;
  Count number = 0;
};

[[noreturn]] void refuse(Range columns) {
  throw ErrorWith<ExitStatus::failed>{"wrong data: the pivots of columns {} to {} are damaged", columns.begin,
                                      columns.end - 1};
}

/// Pairs ranks that have rows to spare (a positive surplus) with those that lack some, in rank order.
std::vector<Crossing> crossings_of(int me, std::vector<Count> surplus) {
  std::vector<Crossing> mine;
  int taker = 0;
  for (int giver = 0; giver < std::ssize(surplus); ++giver) {
    while (surplus[giver] > 0) {
      while (surplus[taker] >= 0) ++taker;
      const Count rows = std::min(surplus[giver], -surplus[taker]);
      surplus[giver] -= rows;
      surplus[taker] += rows;
      if (me == giver || me == taker) mine.push_back({me == giver ? taker : giver, rows});
    }
  }
  return mine;
}

/// Fills in what follows from my_pivot_rows, which is sorted, for a rank with `top` top rows.
void plan_displacement(RowPlan& plan, Count top) {
  const std::vector<Count>& chosen = plan.my_pivot_rows;
  for (Count row = 0; row < top; ++row) {
    if (!std::ranges::binary_search(chosen, row)) plan.displaced.push_back(row);
  }
  plan.holes.assign(std::ranges::lower_bound(chosen, top), chosen.end());

  plan.leaving = plan.displaced.size() > plan.holes.size();
  std::vector<Count>& longer = plan.leaving ? plan.displaced : plan.holes;
  const Count paired = std::min(std::ssize(plan.displaced), std::ssize(plan.holes));
  plan.crossing_rows.assign(longer.begin() + paired, longer.end());
  longer.resize(paired);
}

}  // namespace

RowPlan plan_rows(std::span<const Count> pivots, Count stride, const Axis& rows, Range columns, Count n) {
  std::vector<Choice> choices;
  for (const Count id : pivots) choices.push_back({id, std::ssize(choices)});
  std::ranges::sort(choices, {}, &Choice::id);
  if (std::ranges::adjacent_find(choices, {}, &Choice::id) != choices.end()) refuse(columns);

  RowPlan plan{.line_up = {0}};
  std::vector<Count> surplus;
  auto choice = choices.begin();
  for (int rank = 0; rank < rows.ranks; ++rank) {
    const Axis theirs = rows.seen_by(rank);
    const Range ids{rank * stride, rank * stride + theirs.local({columns.begin, n}).size()};
    for (; choice != choices.end() && ids.holds(choice->id); ++choice) {
      plan.pivot_numbers.push_back(choice->number);
      if (rank == rows.me) plan.my_pivot_rows.push_back(choice->id - ids.begin);
    }
    plan.line_up.push_back(std::ssize(plan.pivot_numbers));
    surplus.push_back(theirs.local(columns).size() - (plan.line_up[rank + 1] - plan.line_up[rank]));
  }
  if (choice != choices.end()) refuse(columns);

  const Range top = rows.local(columns);
  plan_displacement(plan, top.size());
  plan.crossings = crossings_of(rows.me, surplus);
  for (Count row = top.begin; row < top.end; ++row) {
    plan.my_top_numbers.push_back(rows.global(row) - columns.begin);
  }
  return plan;
}

RowCycles plan_cycles(std::span<const Count> pivots, const RowPlan& plan) {
  RowCycles cycles;
  const Count top = std::ssize(pivots);
  std::vector<bool> placed(top);
  const auto follow = [&](Count row) {
    if (placed[row]) return;
    for (; row < top && !placed[row]; row = pivots[row]) {
      placed[row] = true;
      cycles.rows.push_back(row);
    }
    if (row >= top) cycles.rows.push_back(row);
    cycles.starts.push_back(std::ssize(cycles.rows));
  };
  // From a displaced row, the pivots lead to a hole. The top rows that remain only change places.
  for (const Count row : plan.displaced) follow(row);
  for (Count row = 0; row < top; ++row) follow(row);
  return cycles;
}

}  // namespace shakedown::linpack
