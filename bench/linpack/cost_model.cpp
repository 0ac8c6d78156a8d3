#include "cost_model.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace shakedown::linpack::bench {
namespace {

constexpr double value_bytes = sizeof(double);

double real(Count count) { return static_cast<double>(count); }

/// One grid column, by its tallest rank.
struct Clocks {
  double urgent = 0;
  double right_updated = 0;
  double left_updated = 0;

  /// Kernels of the urgent lane. What they take alone, they also take from an update that runs beside them.
  void compute(double alone, double crowding = 0) {
    const double busy_for = std::max({right_updated, left_updated, urgent}) - urgent;
    for (double* updated : {&right_updated, &left_updated}) {
      if (*updated > urgent) *updated += alone;
    }
    urgent += alone + std::min(crowding, busy_for);
  }
};

class Playthrough {
 public:
  Playthrough(const Schedule& schedule, const Rates& rates, const Network& network)
      : schedule_{schedule},
        problem_{schedule.problem()},
        rates_{rates},
        network_{network},
        clocks_(problem_.q) {}

  double run() {
    const std::vector<Step> steps = schedule_.steps();
    for (std::size_t k = 0; k < steps.size(); ++k) {
      factor_and_share(steps[k]);
      const Range panel = steps[k].columns;
      const Range next{panel.end, steps[std::min(k + 1, steps.size() - 1)].columns.end};
      for (int column = 0; column < problem_.q; ++column) update(column, panel, next);
    }
    return std::ranges::max(clocks_, {}, &Clocks::urgent).urgent + back_solve();
  }

 private:
  [[nodiscard]] double rows_from(Count first) const { return real(schedule_.panel_stride(first)); }

  void factor_and_share(const Step& step) {
    const double rows = rows_from(step.columns.begin);
    const double width = real(step.columns.size());
    Clocks& owner = clocks_[step.owner];
    double gathered = 0;
    for (const auto [columns, holder] : schedule_.segments(step.columns)) {
      if (holder == step.owner) continue;
      owner.urgent = std::max(owner.urgent, clocks_[holder].urgent);
      gathered += rows * real(columns.size()) * value_bytes;
    }
    if (gathered > 0) owner.urgent += network_.along_row.exchange(gathered, problem_.q);

    const StripMethod method = strip_method(schedule_, schedule_.panel_stride(step.columns.begin));
    const double strips = std::ceil(width / real(method.width));
    const double agreements = method.whole ? strips : width;
    const double messages = problem_.p > 1 ? agreements + strips : 0;
    // A message is one more kernel that has to find room.
    owner.compute(rows * width * width / rates_.triangular +
                      width * (method.whole ? rates_.whole_column : rates_.stepped_column),
                  width * (method.whole ? rates_.whole_crowding : rates_.stepped_crowding) +
                      messages * rates_.stepped_crowding);
    const Link& link = network_.along_column;
    const double strip_bytes = real(method.width) * value_bytes;  // in each row
    owner.urgent +=
        agreements * (method.whole ? link.collective(problem_.p * rows * strip_bytes, problem_.p)
                                   : link.exchange(real(problem_.p) * sizeof(Offer), problem_.p)) +
        strips * link.collective(width * strip_bytes, problem_.p);

    // A broadcast ends when its last rank has joined and got the data.
    const double shared = std::ranges::max(clocks_, {}, &Clocks::urgent).urgent +
                          network_.along_row.collective(0, problem_.q) +
                          network_.along_row.collective((rows + width) * width * value_bytes, problem_.q);
    const double compared = link.collective(problem_.p * width * value_bytes, problem_.p);
    for (Clocks& clock : clocks_) clock.urgent = shared + compared;
  }

  void update(int column, Range panel, Range next) {
    Clocks& clock = clocks_[column];
    const Axis axis = schedule_.column_axis(column);
    const double width = real(panel.size());
    const double ahead = real(axis.local(next).size());
    const double rest = real(axis.local({next.end, problem_.n + 1}).size());
    const double right = schedule_.tuning().split * rest;
    const auto product = [&](double columns) {
      return 2 * rows_from(panel.end) * columns * width / rates_.update;
    };

    const auto advance = [&](double columns, double bulk_columns, double& updated) {
      clock.urgent = std::max(clock.urgent, updated);
      const double portions = std::ceil(columns / real(schedule_.staged_columns()));
      if (portions > 0) {
        clock.urgent += portions * network_.along_column.exchange(
                                       exchanged_rows(panel) * columns / portions * value_bytes, problem_.p);
      }
      clock.compute(width * columns / rates_.moved + width * width * columns / rates_.triangular);
      updated = std::max({clock.urgent, clock.right_updated, clock.left_updated}) + product(bulk_columns);
      if (!schedule_.tuning().shapes.overlaps) clock.urgent = updated;
    };
    advance(right, right, clock.right_updated);
    advance(ahead + rest - right, rest - right, clock.left_updated);
    clock.compute(product(ahead));
  }

  /// The most rows that a rank sends: its pivot rows to each other rank, and the top rows that it has no
  /// holes for. Pivots are taken to fall evenly.
  [[nodiscard]] double exchanged_rows(Range panel) const {
    const double pivots = real(panel.size()) / problem_.p;
    const Axis first = schedule_.row_axis(schedule_.row_axis(0).owner(panel.begin));
    return pivots * (problem_.p - 1) + std::max(real(first.local(panel).size()) - pivots, 0.0);
  }

  /// One grid row at a time reads its part of U once, where a row exchange reads and writes three times.
  [[nodiscard]] double back_solve() const {
    const double n = real(problem_.n);
    const double block = real(schedule_.row_axis(0).block);
    return n * n / 2 / problem_.q / (6 * rates_.moved) +
           n / block *
               (network_.along_row.collective(block * value_bytes, problem_.q) +
                network_.along_column.collective(block * value_bytes, problem_.p));
  }

  const Schedule& schedule_;
  const Problem& problem_;
  const Rates& rates_;
  const Network& network_;
  std::vector<Clocks> clocks_;
};

}  // namespace

double Link::exchange(double bytes, int ranks) const { return ranks == 1 ? 0 : latency + bytes / bandwidth; }

double Link::collective(double bytes, int ranks) const {
  return ranks == 1 ? 0 : latency * std::ceil(std::log2(ranks)) + bytes / bandwidth;
}

Rates measure_rates(World& world, const Engine& engine, Count n, Count widest_panel) {
  const std::optional<Grid> grid{std::in_place};
  const auto schedule_for = [&](bool whole, bool overlap) {
    Tuning tuning{.shapes = common_shapes(world, engine)};
    tuning.shapes.widest_panel = widest_panel;
    tuning.shapes.overlaps = overlap;
    if (!whole) tuning.shapes.strip_values = 0;
    return Schedule{{n, n}, tuning};
  };
  const auto profile = [&](bool whole, bool overlap) {
    const Outcome outcome =
        Solver{world, engine, grid, schedule_for(whole, overlap)}.solve({.profile = true});
    return
        [phases = outcome.phases.value()](Phase phase) { return phases.at(static_cast<std::size_t>(phase)); };
  };
  warm_up(world, engine, grid, schedule_for(true, true));

  double updated = 0;
  double solved = 0;
  double factored = 0;
  double moved = 0;
  for (const auto [columns, owner] : schedule_for(true, false).steps()) {
    const double width = real(columns.size());
    const double rest = real(n - columns.end);
    updated += 2 * rest * rest * width;
    solved += rest * width * width;
    factored += (rest + width) * width * width;
    moved += rest * width;
  }

  const auto alone = profile(true, false);
  Rates rates{.update = updated / (alone(Phase::update) + alone(Phase::look_ahead_update)),
              .triangular = solved / alone(Phase::triangular_solve),
              .moved = moved / (alone(Phase::row_exchange) + alone(Phase::panel_gather))};
  const auto per_column = [&](double seconds, double less) {
    return std::max(seconds - less, 0.0) / real(n);
  };
  const double whole = alone(Phase::panel_factor);
  const double stepped = profile(false, false)(Phase::panel_factor);
  rates.whole_column = per_column(whole, factored / rates.triangular);
  rates.stepped_column = per_column(stepped, factored / rates.triangular);
  rates.whole_crowding = per_column(profile(true, true)(Phase::panel_factor), whole);
  rates.stepped_crowding = per_column(profile(false, true)(Phase::panel_factor), stepped);
  return rates;
}

double predict_seconds(const Schedule& schedule, const Rates& rates, const Network& network) {
  return Playthrough{schedule, rates, network}.run();
}

}  // namespace shakedown::linpack::bench
