// One GPU plays the first rank of a grid, through the real solver, and a stand-in plays the rest.
// Usage: linpack_rank_bench [RUN...]. A run is fp64 or mixed, and then settings, as in fp64,p=8,q=8,strata=6.
//   p, q, n, nb   the problem; by default one rank, and the largest N
//   strata        times a few steps in each of so many stretches of the solve, and not all of it
//   the names of read_tuning, to try other values than the solver's own

#include <iostream>
#include <map>

#include "backend/gpu/backend.hpp"
#include "backend/gpu/linalg/linalg.hpp"
#include "bench_main.hpp"
#include "benchmarks/linpack/elimination.hpp"
#include "benchmarks/linpack/sizing.hpp"
#include "peers.hpp"
#include "stand_in.hpp"

namespace shakedown::linpack::bench {
namespace {

class Settings {
 public:
  explicit Settings(std::string_view run) {
    const Words words = split(run, ',');
    mixed = to_precision(words.front());
    for (const std::string_view word : std::span{words}.subspan(1)) {
      const Words halves = split(word, '=');
      const std::optional<Count> value = halves.size() == 2 ? to_count(halves.back()) : std::nullopt;
      if (!value) throw UsageError{"{} is not NAME=NUMBER", quote(word)};
      values_[halves.front()] = *value;
    }
  }

  template <class T>
  void take(const std::string& name, T& value) {
    if (const auto node = values_.extract(name)) value = static_cast<T>(node.mapped());
  }
  void refuse_the_rest() const {
    if (!values_.empty()) throw UsageError{"there is no setting {}", quote(values_.begin()->first)};
  }

  std::optional<Mixed> mixed;

 private:
  std::map<std::string, Count> values_;
};

Tuning read_tuning(Settings& settings, const Problem& problem, const LinalgShapes& shapes) {
  Tuning tuning{shapes};
  double percent = 100 * default_split(problem);
  settings.take("split_percent", percent);
  tuning.split = percent / 100;
  settings.take("remaining_per_width", tuning.remaining_per_width);
  settings.take("spare_units", tuning.spare_units);
  settings.take("widest_panel",
                problem.mixed ? tuning.shapes.mixed.widest_panel : tuning.shapes.widest_panel);
  settings.take("widened_panel", tuning.shapes.widened_panel);
  settings.take("narrowest_panel", tuning.shapes.narrowest_panel);
  settings.take("widest_strip", tuning.shapes.widest_strip);
  settings.take("strip_rows", tuning.shapes.strip_rows);
  settings.take("gathered_rows", tuning.shapes.gathered_rows);
  settings.take("gathered_columns", tuning.shapes.gathered_columns);
  settings.take("staging_bytes", tuning.shapes.staging_bytes);
  settings.take("staged_columns", tuning.shapes.mixed.staged_columns);
  settings.take("overlaps", tuning.shapes.overlaps);
  return tuning;
}

class Player {
 public:
  Player(const Engine& engine, const Schedule& schedule)
      : stand_in_{engine, schedule},
        profile_{engine.device},
        rank_{schedule, stand_in_.grid(), engine, profile_},
        system_{make_system(rank_)},
        steps_{schedule.steps()} {}

  /// Mixed precision is timed without its refinement, which made-up factors would not let converge.
  double time_whole() {
    play(std::span{steps_}.last(std::min<std::size_t>(steps_.size(), 30)));  // loads the kernels
    const double seconds = play(steps_).back();
    const Stopwatch clock;
    if (!rank_.schedule.problem().mixed) system_->finish({});
    rank_.engine.urgent.stream->synchronize();
    return seconds + clock.seconds();
  }

  /// Each stretch of columns is taken to run at the rate of a few steps in its middle. One of them has this
  /// rank's panel, which is more than its share on a wide grid.
  double time_sample(Count strata) {
    const Count n = rank_.schedule.problem().n;
    const auto work_in = [&](Range columns) {
      return linpack_operations(n - columns.begin) - linpack_operations(n - columns.end);
    };
    const auto time_stratum = [&](Count stratum) {
      const Range columns{n * stratum / strata, n * (stratum + 1) / strata};
      const std::span<const Step> window = window_near(columns.begin + columns.size() / 2);
      play(window);  // times a panel, and loads the kernels, each of which would wait for the running update
      const std::vector<double> updated = play(window);
      return (updated[timed_steps] - updated[0]) * work_in(columns) /
             work_in({window[1].columns.begin, window[timed_steps].columns.end});
    };
    double seconds = 0;
    for (Count stratum = strata - 1; stratum >= 0; --stratum) seconds += time_stratum(stratum);
    return seconds;
  }

 private:
  static constexpr std::size_t timed_steps = 4;

  [[nodiscard]] std::span<const Step> window_near(Count column) const {
    std::span<const Step> best;
    const auto distance = [&](std::span<const Step> window) {
      return std::abs(window[2].columns.begin - column);
    };
    for (std::size_t first = 0; first + timed_steps + 2 <= steps_.size(); ++first) {
      const auto window = std::span{steps_}.subspan(first, timed_steps + 2);
      if (window[2].owner == 0 && (best.empty() || distance(window) < distance(best))) best = window;
    }
    if (best.empty()) throw UsageError{"the solve has too few steps for a sample"};
    return best;
  }

  /// The seconds after which each step's update had ended.
  std::vector<double> play(std::span<const Step> steps) {
    const Engine& engine = rank_.engine;
    Stream& bulk = *(rank_.schedule.tuning().shapes.overlaps ? engine.bulk : engine.urgent).stream;
    system_->generate();
    stand_in_.expect(steps);
    std::vector<std::unique_ptr<Event>> marks;
    const auto mark = [&](Stream& stream) { stream.record(*marks.emplace_back(engine.device.make_event())); };
    mark(*engine.urgent.stream);
    eliminate(*system_, rank_, steps, [&](Count) {
      mark(bulk);
      stand_in_.begin_panel();
    });
    engine.urgent.stream->synchronize();
    bulk.synchronize();
    stand_in_.require_finite_data();
    std::vector<double> times;
    for (const auto& later : std::span{marks}.subspan(1))
      times.push_back(later->seconds_since(*marks.front()));
    return times;
  }

  StandIn stand_in_;
  Profile profile_;
  Rank rank_;
  std::unique_ptr<System> system_;
  std::vector<Step> steps_;
};

void run(std::span<const std::string_view> arguments) {
  static constexpr std::array<std::string_view, 8> usual{
      "fp64,p=2,q=4",  "fp64,p=2,q=4,strata=6",  "fp64,p=8,q=8,strata=6",  "fp64,p=16,q=32,strata=6",
      "mixed,p=2,q=4", "mixed,p=2,q=4,strata=6", "mixed,p=8,q=8,strata=6", "mixed,p=16,q=32,strata=6"};
  if (!gpu::forbid_fp64_emulation()) throw InternalError{"cannot change the environment"};
  const auto device = gpu::make_backend({})->open({});
  const Engine engine{*device, gpu::make_linalg};
  const Count free_bytes = device->free_bytes();
  std::map<DataType, double> ceilings;
  std::cout << text("{}. Ranks other than the first are simulated.\n", device->info().name)
            << "       N  panel  seconds  TFLOP/s a GPU    GEMM  share  run\n";
  for (const std::string_view words : arguments.empty() ? usual : arguments) {
    Settings settings{words};
    Problem problem{.nb = automatic_block, .mixed = settings.mixed};
    settings.take("p", problem.p);
    settings.take("q", problem.q);
    settings.take("nb", problem.nb);
    const Tuning tuning = read_tuning(settings, problem, engine.urgent.linalg->shapes());
    const Count usable = usable_bytes(free_bytes, {problem.p, problem.q});
    problem.n = tidy_order(largest_fitting_order(problem, tuning.shapes, usable), problem.nb);
    settings.take("n", problem.n);
    Count strata = 0;
    settings.take("strata", strata);
    settings.refuse_the_rest();

    const Schedule schedule{problem, tuning};
    double& ceiling = ceilings[schedule.factor_type()];
    if (ceiling == 0) ceiling = sustained_gemm_rate(engine, schedule.factor_type(), 4);
    Player player{engine, schedule};
    const double seconds = strata > 0 ? player.time_sample(strata) : player.time_whole();
    const double rate = linpack_operations(problem.n) / seconds / (problem.p * problem.q);
    std::cout << text("{:8} {:6} {:8.3f} {:14.2f} {:7.2f} {:5.1f}%  {}{}\n", problem.n, schedule.widest(),
                      seconds, rate / 1e12, ceiling / 1e12, 100 * rate / ceiling, words,
                      problem.mixed || strata > 0 ? " (the LU alone)" : "")
              << std::flush;
  }
}

}  // namespace
}  // namespace shakedown::linpack::bench

int main(int count, char** arguments) {
  return shakedown::linpack::bench::bench_main({arguments, arguments + count},
                                               shakedown::linpack::bench::run);
}
