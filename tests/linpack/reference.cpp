#include "linpack/reference.hpp"

#include <f77blas.h>

#include <algorithm>
#include <cmath>

#include "worker/world/members.hpp"

namespace shakedown::linpack::test {

std::vector<double> plain_system(Count n, std::optional<Mixed> mixed) {
  const bool dominant = mixed && mixed->matrix == MixedMatrix::dominant;
  std::vector<double> system(n * (n + 1));
  std::uint64_t state = mixed ? 42 : 100;
  for (double& entry : system) {
    state = state * 6364136223846793005U + 1;
    entry = mixed ? std::ldexp(static_cast<double>(static_cast<std::int64_t>(state)), -64)
                  : 0.5 - std::ldexp(static_cast<double>(state), -64);
    if (dominant) entry *= 1e-4;
  }
  for (Count i = 0; mixed && i < n; ++i) {
    double rest = 0;
    for (Count j = 0; dominant && j < n; ++j) rest += j == i ? 0 : std::abs(system[i + j * n]);
    system[i + i * n] = dominant ? rest : system[i + i * n] + std::sqrt(n);
  }
  return system;
}

std::vector<double> lapack_solution(Count n, std::optional<Mixed> mixed) {
  std::vector<double> system = plain_system(n, mixed);
  std::vector<blasint> pivots(n);
  auto order = static_cast<blasint>(n);
  blasint one = 1;
  blasint info = 0;
  dgesv_(&order, &one, system.data(), &order, pivots.data(), &system[n * n], &order, &info);
  if (info != 0) throw InternalError{"dgesv returned {}", info};
  return {system.end() - n, system.end()};
}

double plain_residual(const std::vector<double>& x, std::optional<Mixed> mixed) {
  const Count n = std::ssize(x);
  const std::vector<double> system = plain_system(n, mixed);
  std::vector<long double> remainder(system.end() - n, system.end());
  std::vector<long double> row_sums(n);
  const auto norm = [](const auto& values) {
    return static_cast<double>(
        std::abs(std::ranges::max(values, {}, [](auto value) { return std::abs(value); })));
  };
  const double b = norm(remainder);
  for (Count j = 0; j < n; ++j) {
    for (Count i = 0; i < n; ++i) {
      remainder[i] -= static_cast<long double>(system[i + j * n]) * x[j];
      row_sums[i] += std::abs(system[i + j * n]);
    }
  }
  return norm(remainder) / (0x1p-53 * (norm(row_sums) * norm(x) + b) * static_cast<double>(n));
}

double relative_difference(const std::vector<double>& x, const std::vector<double>& reference) {
  double difference = 0;
  double size = 0;
  for (std::size_t i = 0; i < reference.size(); ++i) {
    difference = std::hypot(difference, x.at(i) - reference[i]);
    size = std::hypot(size, reference[i]);
  }
  return difference / size;
}

std::vector<Solved> solve_on_threads(Backend& backend, const LinalgFactory& make_linalg,
                                     const std::vector<Trial>& trials) {
  const GridMap map{.p = trials.front().problem.p, .q = trials.front().problem.q};
  const int ranks = map.p * map.q;
  std::vector<Solved> solved;
  solved.reserve(trials.size());
  for (const Trial& trial : trials) solved.push_back({.x = std::vector<double>(trial.problem.n)});

  world::run_threads(ranks, [&](World& world) {
    const auto device = backend.open({.ranks_in_process = ranks, .ranks_on_host = ranks});
    Engine engine{*device, make_linalg};
    const LinalgShapes shapes = common_shapes(world, engine);
    const std::optional<Grid> grid = connect_grid(world, backend, engine, map);
    for (std::size_t index = 0; index < trials.size(); ++index) {
      Tuning tuning{.shapes = shapes};
      trials[index].tune(tuning);
      const Schedule schedule{trials[index].problem, tuning};
      const Outcome outcome = Solver{world, engine, grid, schedule}.solve({});
      if (world.leads()) solved[index].outcome = outcome;
      if (!grid || grid->me.row != map.p - 1) continue;
      for (Count local = 0; local < std::ssize(outcome.my_solution); ++local) {
        solved[index].x[schedule.column_axis(grid->me.column).global(local)] = outcome.my_solution[local];
      }
    }
  });
  return solved;
}

std::function<void(Tuning&)> changing_method(Count n) {
  return [=](Tuning& tuning) {
    narrow(48, Offer::widest, 0.3, true)(tuning);
    tuning.shapes.gathered_rows = n / 3;
  };
}

std::function<void(Tuning&)> narrow(Count panel, Count strip, double split, bool whole_strips) {
  return [=](Tuning& tuning) {
    tuning.shapes.widest_panel = panel;
    tuning.shapes.narrowest_panel = panel;
    tuning.shapes.widest_strip = strip;
    tuning.shapes.gathered_columns = 2 * strip + 1;
    tuning.shapes.staging_bytes = 48 * panel * Count{sizeof(double)};
    if (!whole_strips) tuning.shapes.strip_rows = 0;
    tuning.shapes.overlaps = true;
    tuning.shapes.mixed.widest_panel = panel;
    tuning.shapes.mixed.inverted_order = strip;
    tuning.shapes.mixed.staged_columns = 48;
    tuning.split = split;
  };
}

}  // namespace shakedown::linpack::test
