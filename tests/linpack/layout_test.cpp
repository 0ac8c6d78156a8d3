// Index arithmetic: who holds what, how rows move, and what it takes.

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <set>

#include "benchmarks/linpack/burn_in.hpp"
#include "benchmarks/linpack/row_plan.hpp"
#include "benchmarks/linpack/sizing.hpp"
#include "benchmarks/linpack/system.hpp"
#include "benchmarks/linpack/upper_room.hpp"
#include "benchmarks/linpack/workspace.hpp"

namespace shakedown::linpack {
namespace {

class Layout : public testing::Test {
 protected:
  Count up_to(Count most) { return std::uniform_int_distribution<Count>{1, most}(random_); }
  Axis any_axis() { return {.block = up_to(9), .ranks = static_cast<int>(up_to(5))}; }

  std::mt19937_64 random_{11};
};

constexpr LinalgShapes large_gpu{.widest_panel = 2048,
                                 .widened_panel = 4096,
                                 .narrowest_panel = 256,
                                 .widest_strip = 64,
                                 .strip_rows = Count{132} * 512 * 8,
                                 .gathered_rows = 140'000,
                                 .staging_bytes = 64 * mebibyte,
                                 .ceiling_order = 16384,
                                 .mixed = {DataType::bfloat16, 6144, 128, 16384}};

TEST_F(Layout, AxisAgreesWithDealingOutOneByOne) {
  for (int round = 0; round < 200; ++round) {
    const Axis axis = any_axis();
    std::vector<Count> held(axis.ranks);
    for (Count index = 0; index < 100; ++index) {
      for (int rank = 0; rank < axis.ranks; ++rank) ASSERT_EQ(axis.seen_by(rank).local(index), held[rank]);
      const int owner = axis.owner(index);
      ASSERT_EQ(axis.seen_by(owner).global(held[owner]++), index);
    }
  }
}

TEST_F(Layout, MatrixEntriesDoNotDependOnTheGridEvenPastTwoToThe32) {
  const Count n = 3'000'000;
  const HplMatrix whole{n, {}, {}};
  const HplMatrix share{n, {256, 16, 15}, {256, 32, 7}};
  const auto entry = [](const HplMatrix& matrix, Count i, Count j) {
    return HplMatrix::entry(matrix.row_leap(i), matrix.column_state(j));
  };
  EXPECT_EQ(entry(share, 100'000, 90'000),
            entry(whole, share.rows.global(100'000), share.columns.global(90'000)));
  EXPECT_EQ(entry(whole, n, 2'000'000), entry(whole, 0, 2'000'001));
}

TEST_F(Layout, StepsCoverTheMatrixAndFitTheirBuffers) {
  for (int round = 0; round < 300; ++round) {
    const Problem problem{up_to(60'000), up_to(round % 2 == 0 ? 40 : 3000), static_cast<int>(up_to(5)),
                          static_cast<int>(up_to(5))};
    const Schedule schedule{problem, {.shapes = large_gpu}};
    Count next = 0;
    for (const auto [columns, owner] : schedule.steps()) {
      ASSERT_EQ(columns.begin, next);
      ASSERT_LE(columns.size(), schedule.widest());
      ASSERT_LE(schedule.panel_stride(columns.end), schedule.panel_stride(columns.begin));
      const std::vector<Segment> parts = segments(schedule.column_axis(0), columns);
      ASSERT_NE(std::ranges::find(parts, owner, &Segment::owner), parts.end());
      for (const Segment& segment : parts) {
        ASSERT_EQ(segment.indices.begin, next);
        ASSERT_EQ(schedule.column_axis(segment.owner).local(segment.indices).size(), segment.indices.size());
        next = segment.indices.end;
      }
    }
    ASSERT_EQ(next, problem.n);
  }
}

/// Carries out every rank's plan on rows that are just their ids, and returns those left below the top.
std::multiset<Count> rows_left(const std::vector<RowPlan>& plans, const Axis& axis, Range columns, Count n,
                               Count stride) {
  std::map<std::pair<int, int>, std::vector<Count>> mail;
  for (int rank = 0; rank < axis.ranks; ++rank) {
    auto row = plans[rank].crossing_rows.begin();
    for (const auto [peer, count] : plans[rank].crossings) {
      for (Count i = 0; plans[rank].leaving && i < count; ++i)
        mail[{rank, peer}].push_back(rank * stride + *row++);
    }
  }
  std::multiset<Count> left;
  for (int rank = 0; rank < axis.ranks; ++rank) {
    const RowPlan& plan = plans[rank];
    std::vector<Count> rows(axis.seen_by(rank).local({columns.begin, n}).size());
    std::iota(rows.begin(), rows.end(), rank * stride);
    for (std::size_t i = 0; i < plan.holes.size(); ++i)
      rows.at(plan.holes[i]) = rows.at(plan.displaced.at(i));
    auto hole = plan.crossing_rows.begin();
    for (const auto [peer, count] : plan.crossings) {
      for (Count i = 0; !plan.leaving && i < count; ++i) rows.at(*hole++) = mail[{peer, rank}].at(i);
    }
    left.insert(rows.begin() + axis.seen_by(rank).local(columns).size(), rows.end());
  }
  return left;
}

TEST_F(Layout, APanelIsOneBlockWhereThatIsNearlyAsWide) {
  const auto first_widths = [](Count nb) {
    const Schedule schedule{{.n = 8000, .nb = nb, .q = 2}, {{.widest_panel = 256, .narrowest_panel = 64}}};
    return std::pair{schedule.steps().at(0).columns.size(), schedule.steps().at(1).columns.size()};
  };
  EXPECT_EQ(first_widths(192), std::pair(192L, 192L));
  for (const Count nb : {128, 200, 384}) EXPECT_EQ(first_widths(nb), std::pair(256L, 256L)) << nb;
}

TEST_F(Layout, RowPlansKeepEveryRowOnce) {
  constexpr Count stride = 64;
  for (int round = 0; round < 2000; ++round) {
    const Axis axis = any_axis();
    const Count n = up_to(stride);
    const Count first = up_to(n) - 1;
    const Range columns{first, first + up_to(n - first)};
    std::vector<Count> ids;
    for (int rank = 0; rank < axis.ranks; ++rank) {
      for (Count row = 0; row < axis.seen_by(rank).local({first, n}).size(); ++row)
        ids.push_back(rank * stride + row);
    }
    std::ranges::shuffle(ids, random_);
    const auto pivots = std::span{ids}.first(columns.size());

    std::vector<RowPlan> plans;
    for (int rank = 0; rank < axis.ranks; ++rank) {
      const RowPlan& plan = plans.emplace_back(plan_rows(pivots, stride, axis.seen_by(rank), columns, n));
      for (std::size_t i = 0; i < plan.my_pivot_rows.size(); ++i) {
        ASSERT_EQ(pivots[plan.pivot_numbers[plan.line_up[rank] + i]], rank * stride + plan.my_pivot_rows[i]);
      }
    }
    ASSERT_EQ(rows_left(plans, axis, columns, n, stride),
              std::multiset(ids.begin() + columns.size(), ids.end()));
  }
}

TEST_F(Layout, CyclesPutThePivotRowsOnTopAndLoseNoRow) {
  for (int round = 0; round < 500; ++round) {
    const Count n = up_to(40);
    const Count top = up_to(n);
    std::vector<Count> before(n);
    std::iota(before.begin(), before.end(), 0);
    std::vector<Count> pivots = before;
    std::ranges::shuffle(pivots, random_);
    pivots.resize(top);

    const RowCycles cycles = plan_cycles(pivots, plan_rows(pivots, n, {}, {0, top}, n));
    ASSERT_EQ(std::set(cycles.rows.begin(), cycles.rows.end()).size(), cycles.rows.size());
    std::vector<Count> after = before;
    for (std::size_t cycle = 0; cycle + 1 < cycles.starts.size(); ++cycle) {
      for (Count i = cycles.starts[cycle] + 1; i < cycles.starts[cycle + 1]; ++i)
        std::swap(after[cycles.rows[i - 1]], after[cycles.rows[i]]);
    }
    ASSERT_TRUE(std::equal(pivots.begin(), pivots.end(), after.begin()));
    ASSERT_TRUE(std::ranges::is_permutation(after, before));
  }
}

TEST_F(Layout, DamagedPivotsAreWrongData) {
  for (const std::vector<Count>& pivots : {std::vector<Count>{3, 3}, {-1, 0}, {0, 6}, {0, 1000}}) {
    EXPECT_THROW(plan_rows(pivots, 16, {2, 2, 0}, {0, 2}, 10), ErrorWith<ExitStatus::failed>);
  }
}

TEST_F(Layout, RanksFillTilesByColumnsOrTheGridByRows) {
  const auto picture = [](const GridMap& map) {
    std::string grid(static_cast<std::size_t>(map.p) * map.q, '?');
    for (int rank = 0; const auto place = position_of(rank, map); ++rank) {
      grid[place->row * map.q + place->column] = static_cast<char>('a' + rank);
    }
    return grid;
  };
  EXPECT_EQ(picture({2, 3, false}), "abcdef");
  EXPECT_EQ(picture({2, 3, true}), "acebdf");
  EXPECT_EQ(picture({4, 4, true, 2, 2}), "acikbdjlegmofhnp");
}

TEST_F(Layout, MemoryStaysWithinFourPercentAndAFixedSum) {
  for (int round = 0; round < 500; ++round) {
    const GridShape grid = squarest_grid(1 << (up_to(10) - 1));
    const Problem problem{up_to(static_cast<Count>(180'000 * std::sqrt(grid.ranks()))), 64 * up_to(8), grid.p,
                          grid.q};
    const double share = 8 * std::pow(problem.n, 2) / static_cast<double>(grid.ranks());
    // Of the 1.5 GiB that the manual promises, the driver and the libraries take up to 0.65.
    ASSERT_LE(bytes_per_rank(problem, large_gpu), 1.04 * share + 0.85 * gibibyte)
        << problem.n << " " << problem.nb << " " << grid.p << "x" << grid.q;
  }
}

TEST_F(Layout, PanelsWidenWithoutMoreMemory) {
  LinalgShapes unwidened = large_gpu;
  unwidened.widened_panel = 0;
  for (int round = 0; round < 100; ++round) {
    const Problem problem{70'000 + up_to(130'000), 512};
    ASSERT_GT(Schedule(problem, {large_gpu}).widest(), large_gpu.widest_panel);
    ASSERT_LE(bytes_per_rank(problem, large_gpu), bytes_per_rank(problem, unwidened) + mebibyte) << problem.n;
  }
}

TEST_F(Layout, AnEndingHasTheLastPanelsAndNeedsNoMoreMemory) {
  const auto widths_from_the_last = [](const Schedule& schedule) {
    std::vector<Count> widths;
    for (const Step& step : schedule.steps()) widths.push_back(step.columns.size());
    std::ranges::reverse(widths);
    return widths;
  };
  for (int round = 0; round < 300; ++round) {
    const GridShape grid = squarest_grid(1 << (up_to(5) - 1));
    Problem problem{up_to(round % 3 == 0 ? 2000 : 300'000), 32 * up_to(64), grid.p, grid.q};
    if (round % 2 == 0) problem.mixed = Mixed{};
    SCOPED_TRACE(text("{} {} {}x{}", problem.n, problem.nb, grid.p, grid.q));
    const Schedule whole{problem, {large_gpu}};
    const Schedule ending = whole.ending(problem.n / 2);
    ASSERT_GE(ending.problem().n, std::max<Count>(problem.n / 2, 1));
    ASSERT_LE(ending.problem().n, problem.n / 2 + whole.widest());
    std::vector<Count> last = widths_from_the_last(whole);
    last.resize(ending.steps().size());
    ASSERT_EQ(widths_from_the_last(ending), last);
    ASSERT_LE(system_bytes(ending, {0, 0}), system_bytes(whole, {0, 0}));
  }
}

TEST_F(Layout, MixedPrecisionNeedsHalfOfThat) {
  for (int round = 0; round < 500; ++round) {
    const GridShape grid = squarest_grid(1 << (up_to(10) - 1));
    const Problem problem{up_to(static_cast<Count>(250'000 * std::sqrt(grid.ranks()))), 64 * up_to(8), grid.p,
                          grid.q, Mixed{}};
    const double share = 4 * std::pow(problem.n, 2) / static_cast<double>(grid.ranks());
    // Of 2 GiB, the driver and the libraries take up to 0.7.
    ASSERT_LE(bytes_per_rank(problem, large_gpu), 1.04 * share + 1.3 * gibibyte)
        << problem.n << " " << problem.nb << " " << grid.p << "x" << grid.q;
  }
}

TEST_F(Layout, ARightPartMeetsNoLeftPartThatMayBeInUse) {
  for (int round = 0; round < 50; ++round) {
    const Schedule schedule{{up_to(500'000), 64 * up_to(8), 2, 4}, {large_gpu}};
    const Axis axis = schedule.column_axis(static_cast<int>(up_to(4)) - 1);
    const Count end = axis.local(schedule.problem().n) + 1;
    std::byte base{};
    Carver carver{&base};
    const UpperRoom room{schedule, axis, end, carver};
    const auto offset = [&](TypedPointer pointer) {
      return static_cast<std::byte*>(pointer.address) - &base;
    };
    Count border = 0;
    Count left_end = 0;
    for (const Step& step : schedule.steps()) {
      const Count first = axis.local(step.columns.end);
      border = std::min(std::max(border, first + up_to(end - first) / 4), end - 1);
      const TypedView right = room.part(step.columns.size(), {border, end});
      ASSERT_GE(offset(right.data), left_end);
      left_end = offset(room.part(step.columns.size(), {first, border}).at(right.rows, 0));
      ASSERT_GE(offset(right.data), left_end);
      ASSERT_LE(offset(right.at(right.rows, 0)), carver.used());
    }
  }
}

TEST_F(Layout, TheLargestOrderFitsAndTheNextDoesNot) {
  for (int round = 0; round < 100; ++round) {
    Problem problem{0, up_to(1000), static_cast<int>(up_to(8)), static_cast<int>(up_to(8))};
    const Count bytes = up_to(200) * gibibyte;
    problem.n = largest_fitting_order(problem, large_gpu, bytes);
    ASSERT_LE(bytes_per_rank(problem, large_gpu), bytes);
    ++problem.n;
    ASSERT_GT(bytes_per_rank(problem, large_gpu), bytes);
  }
}

TEST(BurnIn, GivesSpreadAndDrift) {
  BurnIn burn_in;
  burn_in.add(10, 110, true);
  EXPECT_FALSE(burn_in.summary().drift);
  burn_in.add(20, 100, false);
  burn_in.add(30, 90, true);
  const record::LinpackBurnIn summary = burn_in.summary();
  EXPECT_EQ(summary.solves, 3);
  EXPECT_EQ(summary.differing, 1);
  EXPECT_EQ(summary.min_gflops, 90);
  EXPECT_EQ(summary.max_gflops, 110);
  EXPECT_DOUBLE_EQ(summary.deviation.value_or(0), 0.1);
  EXPECT_DOUBLE_EQ(summary.drift.value_or(0), -0.2);
}

}  // namespace
}  // namespace shakedown::linpack
