#include "benchmarks/linpack/solver.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "benchmarks/linpack/elimination.hpp"

namespace shakedown::linpack {
namespace {

struct RankOutcome {
  double lu_seconds = 0;
  double seconds = 0;
  Norms norms;
  PhaseSeconds phases{};
};

}  // namespace

Solver::Solver(World& world, const Engine& engine, const std::optional<Grid>& grid, const Schedule& schedule)
    : world_{world}, engine_{engine}, schedule_{schedule}, profile_{engine.device} {
  world.progress("allocating the matrix");
  world.together([&] {
    if (grid) system_ = make_system(rank_.emplace(Rank{schedule_, *grid, engine, profile_}));
  });
}

void Solver::on_grid(const char* phase, const std::function<void(System&, const Rank&)>& step) {
  world_.progress(phase);
  if (!rank_) return;
  const ProfilerRange range{engine_.device, phase};
  world_.abort_on_error([&] {
    step(*system_, *rank_);
    engine_.urgent.stream->synchronize();
    engine_.bulk.stream->synchronize();
  });
}

Outcome Solver::solve(const SolveOptions& options) {
  const Problem& problem = schedule_.problem();
  profile_.restart(options.profile);
  on_grid("generating the matrix", [](System& system, const Rank&) { system.generate(); });

  world_.barrier();
  Outcome outcome{.started = std::time(nullptr)};
  RankOutcome mine;
  const Stopwatch clock;
  on_grid("factoring the matrix", [&](System& system, const Rank& rank) {
    eliminate(system, rank, schedule_.steps(), [&](Count columns) {
      world_.progress("factoring the matrix");
      if (options.on_progress) options.on_progress(columns, clock.seconds());
    });
  });
  mine.lu_seconds = clock.seconds();
  const char* const last_phase = problem.mixed ? "refining the solution" : "the back-solve";
  on_grid(last_phase, [&](System& system, const Rank& rank) {
    const RefinementGoal goal{options.threshold, [&] { world_.progress(last_phase); }};
    rank.timed(Phase::back_solve, [&] { outcome.refinement = system.finish(goal); });
  });
  mine.seconds = clock.seconds();

  on_grid("checking the solution", [&](System& system, const Rank&) {
    mine.phases = profile_.seconds();
    if (options.check) mine.norms = system.measure_residual();
    outcome.my_solution = system.solution();
    mine.norms.x = infinity_norm(outcome.my_solution);
  });

  const int ranks = problem.p * problem.q;
  std::vector<RankOutcome> all = world_.all_gather(mine);
  all.resize(ranks);
  Norms norms;
  PhaseSeconds phases{};
  for (const RankOutcome& theirs : all) {
    outcome.rank_seconds.push_back(theirs.seconds);
    norms.merge(theirs.norms);
    std::ranges::transform(phases, theirs.phases, phases.begin(),
                           [&](double sum, double seconds) { return sum + seconds / ranks; });
  }
  outcome.seconds = std::ranges::max(outcome.rank_seconds);
  if (outcome.refinement)
    outcome.refinement->lu_seconds = std::ranges::max(all, {}, &RankOutcome::lu_seconds).lu_seconds;
  outcome.finite = std::isfinite(norms.x);
  if (options.check) outcome.residual = norms.scaled_residual(problem.n);
  if (options.profile) outcome.phases = phases;
  return outcome;
}

std::optional<double> Solver::measure_product_rate(double seconds) {
  const Problem& problem = schedule_.problem();
  const Count order = schedule_.tuning().shapes.ceiling_order;
  const Count depth = schedule_.tuning().shapes.widest_panel;
  if (schedule_.row_axis(problem.p - 1).local(problem.n) < 2 * depth + order ||
      schedule_.column_axis(problem.q - 1).local(problem.n) < order) {
    return std::nullopt;
  }

  const char* const phase = problem.mixed ? "measuring GEMM" : "measuring DGEMM";
  on_grid(phase, [](System& system, const Rank&) { system.generate(); });
  world_.barrier();
  double rate = 0;
  on_grid(phase, [&](System& system, const Rank&) { rate = system.measure_product_rate(seconds); });
  const std::vector<double> rates = world_.all_gather(rate);
  return std::reduce(rates.begin(), rates.end());
}

void warm_up(World& world, const Engine& engine, const std::optional<Grid>& grid, const Schedule& schedule) {
  const ProfilerRange range{engine.device, "warming up"};
  // Libraries pick kernels by shape, and take some 4 ms to load one. Large updates hide that, and the small
  // ones at the end do not. So this is the end of the real solve: from just before panels narrow.
  const Problem& problem = schedule.problem();
  const Count narrowing =
      schedule.widest() * schedule.tuning().remaining_per_width * std::max(problem.p, problem.q);
  const Count order = std::min(problem.n / 2, narrowing + narrowing / 4);
  Solver{world, engine, grid, schedule.ending(order)}.solve({.check = false});
}

}  // namespace shakedown::linpack
