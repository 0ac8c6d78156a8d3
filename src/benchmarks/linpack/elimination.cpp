#include "benchmarks/linpack/elimination.hpp"

#include <algorithm>

namespace shakedown::linpack {
namespace {

/// Each step updates the remaining columns in two parts, so that the bulk lane never runs dry:
///
///   urgent  | fetch right | fetch left   | look ahead, next panel | fetch right | ...
///   bulk  ... update left | update right        | update left                   | ...
///
/// The border between the parts only moves right, so a step's right part needs nothing of the last left one.
class Elimination {
 public:
  Elimination(System& system, const Rank& rank)
      : system_{system},
        rank_{rank},
        urgent_{rank.engine.urgent},
        bulk_{rank.schedule.tuning().shapes.overlaps ? rank.engine.bulk : rank.engine.urgent},
        // Products of 16-bit factors cannot share a GPU, so mixed precision has them all in one lane.
        ahead_{rank.schedule.problem().mixed ? bulk_ : urgent_},
        upper_fetched_{rank.engine.device.make_event()},
        looked_ahead_{rank.engine.device.make_event()},
        right_updated_{rank.engine.device.make_event()},
        left_updated_{rank.engine.device.make_event()} {}

  void run(std::span<const Step> steps, const OnStep& on_step) {
    const Axis columns = rank_.schedule.column_axis(rank_.grid.me.column);
    system_.make_panel(steps.front(), 0);
    for (std::size_t k = 0; k < steps.size(); ++k) {
      system_.begin_step(steps[k], k);
      const bool last = k + 1 == steps.size();
      const Range next = columns.local({steps[k].columns.end, steps[last ? k : k + 1].columns.end});
      const Range right = right_part(next);

      fetch_upper(right, *right_updated_);
      update(right, *right_updated_);
      fetch_upper({next.begin, right.begin}, *left_updated_);
      system_.update(next, Phase::look_ahead_update, ahead_);
      ahead_.stream->record(*looked_ahead_);
      update({next.end, right.begin}, *left_updated_);
      on_step(steps[k == 0 ? 0 : k - 1].columns.begin);  // the last step's update may still run

      urgent_.stream->wait(last ? *left_updated_ : *looked_ahead_);
      if (!last) system_.make_panel(steps[k + 1], k + 1);
    }
  }

 private:
  Range right_part(Range next) {
    const Count end = system_.columns();
    const auto share =
        static_cast<Count>(rank_.schedule.tuning().split * static_cast<double>(end - next.end));
    border_ = std::clamp(next.end + round_up(end - next.end - share, tile_columns), border_, end);
    return {border_, end};
  }

  /// It starts once `updated` is reached, and the bulk lane waits for it. An empty part still passes that on.
  void fetch_upper(Range columns, const Event& updated) {
    urgent_.stream->wait(updated);
    system_.fetch_upper(columns);
    urgent_.stream->record(*upper_fetched_);
    bulk_.stream->wait(*upper_fetched_);
  }

  void update(Range columns, Event& updated) {
    system_.update(columns, Phase::update, bulk_);
    bulk_.stream->record(updated);
  }

  System& system_;
  const Rank& rank_;
  const Lane& urgent_;
  const Lane& bulk_;
  const Lane& ahead_;
  std::unique_ptr<Event> upper_fetched_;
  std::unique_ptr<Event> looked_ahead_;
  std::unique_ptr<Event> right_updated_;
  std::unique_ptr<Event> left_updated_;
  Count border_ = 0;
};

}  // namespace

void eliminate(System& system, const Rank& rank, std::span<const Step> steps, const OnStep& on_step) {
  Elimination{system, rank}.run(steps, on_step);
}

}  // namespace shakedown::linpack
