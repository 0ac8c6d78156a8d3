#include "benchmarks/linpack/runner.hpp"

#include <algorithm>
#include <cmath>
#include <iostream>
#include <ranges>
#include <utility>

#include "base/words.hpp"
#include "benchmarks/linpack/product_rate.hpp"
#include "benchmarks/linpack/result_writer.hpp"
#include "benchmarks/linpack/sizing.hpp"

namespace shakedown::linpack {
namespace {

class Runner {
 public:
  Runner(Request request, const worker::Context& context, Engine& engine, Stopwatch age)
      : request_{std::move(request)},
        context_{context},
        world_{context.world},
        engine_{engine},
        age_{age},
        shapes_{common_shapes(world_, engine)},
        library_{engine.urgent.linalg->library()} {}

  void run() {
    size_problems();
    if (request_.dry_run) {
      if (world_.leads()) std::cout << request_.sweep.describe(request_.repeats);
      return;
    }
    world_.together([&] {
      if (world_.leads()) writer_.emplace(request_, remarks(), context_.recorder, world_.members(), age_);
    });
    const Count runs = request_.sweep.runs();
    const Count runs_per_grid = runs / std::ssize(request_.maps);
    for (Count index = 0; index < runs; ++index) {
      use_grid(request_.maps[index / runs_per_grid]);
      measure(request_.sweep.run(index));
    }
    write_results([](ResultWriter& writer) { writer.finish(); });
  }

 private:
  /// All members call; a report that cannot be written ends the job.
  void write_results(const std::function<void(ResultWriter&)>& write) {
    world_.together([&] {
      if (writer_) write(*writer_);
    });
  }

  /// All members call. The least on any rank of the grid; an idle rank needs none.
  Count free_bytes(GridShape grid) {
    const std::vector<Count> all = world_.all_gather(engine_.device.free_bytes());
    return std::ranges::min(all | std::views::take(grid.ranks()));
  }

  void check_fit(GridShape grid, std::span<const Count> blocks, Count n) {
    const Count free = free_bytes(grid);
    world_.together([&] {
      for (const Count nb : blocks)
        require_fit(request_.sweep.problem(n, nb, grid), shapes_, free, request_.sweep.orders_origin);
    });
  }

  void size_problems() {
    Sweep& sweep = request_.sweep;
    // The communication library's buffers take gigabytes where a rank has many peers.
    use_grid(request_.maps.front());
    if (request_.automatic) sweep.orders = {choose_order(*request_.automatic, sweep.grids.front())};
    for (const GridShape grid : sweep.grids) check_fit(grid, sweep.blocks, std::ranges::max(sweep.orders));
  }

  Count choose_order(const AutomaticOrder& automatic, GridShape grid) {
    Problem problem = request_.sweep.problem(largest_order, request_.sweep.blocks.front(), grid);
    if (automatic.seconds) {
      constexpr double efficiency = 0.9;
      const double affordable =
          *automatic.seconds * efficiency * probe_product_rate(world_, engine_, grid.ranks());
      problem.n = static_cast<Count>(std::cbrt(1.5 * affordable));
    }
    const auto shrink_to_fit = [&] {
      const double bytes = automatic.memory_share * static_cast<double>(usable_bytes(free_bytes(grid), grid));
      const Count fitting = largest_fitting_order(problem, shapes_, static_cast<Count>(bytes));
      problem.n = tidy_order(std::max<Count>(std::min(problem.n, fitting), 1), problem.nb);
    };
    shrink_to_fit();
    // Libraries take more when a kernel or a collective first runs. On CPUs that would hold up a dry run for
    // long.
    if (!request_.dry_run || context_.backend.gpu_count()) {
      warm_up_for(schedule_for(problem));
      shrink_to_fit();
    }
    return problem.n;
  }

  void warm_up_for(const Schedule& schedule) {
    const std::pair sizes{schedule.problem().n, schedule.problem().nb};
    if (std::exchange(warmed_sizes_, sizes) != sizes) warm_up(world_, engine_, grid_, schedule);
  }

  [[nodiscard]] Schedule schedule_for(const Problem& problem) const {
    return {problem, {.shapes = shapes_, .split = request_.split.value_or(default_split(problem))}};
  }

  [[nodiscard]] std::vector<std::string> remarks() const {
    std::vector<std::string> lines{
        text("Rank 0 of {} runs on {}, with {}.", world_.members(), engine_.device.info().name, library_)};
    append(lines, describe_method(request_.sweep.mixed, shapes_));
    if (!shapes_.overlaps)
      lines.emplace_back("A rank has several cores, so its phases take turns and do not overlap.");
    lines.insert(lines.end(), context_.notices.begin(), context_.notices.end());
    return lines;
  }

  void use_grid(const GridMap& map) {
    if (map == map_) return;
    world_.progress("closing the grid");
    grid_.reset();
    grid_ = connect_grid(world_, context_.backend, engine_, map);
    map_ = map;
    warmed_sizes_ = {};
    product_rate_.reset();
  }

  void measure(const Run& run) {
    const Schedule schedule = schedule_for(run.problem);
    std::optional<Solver> solver;
    for (Count repeat = 0; repeat < request_.repeats; ++repeat) {
      if (writer_) writer_->begin_result(run, schedule, library_);
      warm_up_for(schedule);
      if (!solver) {
        // Again, now that the libraries have taken their share.
        check_fit({run.problem.p, run.problem.q}, {&run.problem.nb, 1}, run.problem.n);
        solver.emplace(world_, engine_, grid_, schedule);
      }
      solve_for_one_result(*solver);
      if (writer_) writer_->end_result();
    }
  }

  /// One solve, or a burn-in's worth.
  void solve_for_one_result(Solver& solver) {
    struct Status {
      bool same_solution = true;
      bool time_left = false;
    };
    const Sweep& sweep = request_.sweep;
    // Under a looser threshold, or none, the refinement would stop early and flatter the machine.
    const double refined_to =
        std::min(sweep.checks() ? sweep.threshold : HUGE_VAL, record::standard_threshold);
    const Stopwatch age;
    std::optional<std::vector<double>> first;
    for (bool more = true; more;) {
      const Outcome outcome = solver.solve({.check = sweep.checks(),
                                            .threshold = refined_to,
                                            .profile = request_.profile,
                                            .on_progress = writer_ ? writer_->begin_solve() : nullptr});
      // After the solve, which should not start on a device that this has heated.
      if (!product_rate_) product_rate_ = solver.measure_product_rate(std::min(outcome.seconds / 2, 2.0));

      // A burn-in has two solves at least, or it would compare nothing.
      const bool time_left =
          request_.burn_in_seconds && (!first || age.seconds() < *request_.burn_in_seconds);
      if (!first) first = outcome.my_solution;
      const bool same =
          std::ranges::equal(std::as_bytes(std::span{*first}), std::as_bytes(std::span{outcome.my_solution}));
      const std::vector<Status> all = world_.all_gather(Status{same, time_left});
      more = all.front().time_left;
      write_results([&](ResultWriter& writer) {
        writer.end_solve(outcome, std::ranges::all_of(all, &Status::same_solution), product_rate_);
      });
    }
  }

  Request request_;
  const worker::Context& context_;
  World& world_;
  Engine& engine_;
  Stopwatch age_;
  LinalgShapes shapes_;
  std::string library_;
  std::optional<ResultWriter> writer_;

  std::optional<GridMap> map_;
  std::optional<Grid> grid_;
  std::pair<Count, Count> warmed_sizes_;  ///< N and NB, which decide the shapes on one grid
  std::optional<double> product_rate_;
};

}  // namespace

void run_solves(Request request, const worker::Context& context) {
  const Stopwatch age;
  context.world.progress("starting the BLAS library");
  std::optional<Engine> engine;
  context.world.together([&] { engine.emplace(*context.devices.front(), context.linked.make_linalg); });
  if (engine) Runner{std::move(request), context, *engine, age}.run();
}

}  // namespace shakedown::linpack
