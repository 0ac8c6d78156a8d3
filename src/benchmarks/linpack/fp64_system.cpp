#include "benchmarks/linpack/fp64_system.hpp"

#include "benchmarks/linpack/panel.hpp"
#include "benchmarks/linpack/product_rate.hpp"
#include "benchmarks/linpack/row_exchange.hpp"
#include "benchmarks/linpack/substitution.hpp"

namespace shakedown::linpack {
namespace {

class Fp64System final : public System {
 public:
  explicit Fp64System(const Rank& rank)
      : rank_{rank},
        grid_{rank.grid},
        urgent_{rank.engine.urgent},
        work_{rank.engine.device, rank.schedule, rank.grid.me} {
    work_.clear(*urgent_.stream);
  }

  void generate() override {
    generate_matrix();
    pivots_agreed_ = true;
    spoil_solution();  // an earlier solve's answer must not stand in for this one's
  }

  [[nodiscard]] Count columns() const override { return work_.matrix.columns; }

  void make_panel(const Step& step, std::size_t number) override {
    const Panel panel = work_.panel(step, number);
    rank_.timed(Phase::panel_gather, [&] { gather_panel(panel, work_, grid_, urgent_); });
    if (step.owner == grid_.me.column) {
      rank_.timed(Phase::panel_factor, [&] { factor_panel(panel, work_, grid_, urgent_); });
    }
    rank_.timed(Phase::panel_broadcast, [&] { broadcast_panel(panel, grid_, urgent_); });
  }

  /// Also puts the rows of L21 where the matrix's rows are about to be, and U11 into the matrix.
  void begin_step(const Step& step, std::size_t number) override {
    panel_ = work_.panel(step, number);
    rows_ = std::make_unique<RowExchange>(panel_, work_, grid_, urgent_);
    pivots_agreed_ = pivots_agreed_ && rows_->pivots_agree();
    rank_.timed(Phase::row_exchange, [&] {
      rows_->displace(panel_.lower);
      for (const auto [columns, owner] : segments(work_.columns, step.columns)) {
        if (owner != grid_.me.column) continue;
        rows_->put_on_top(panel_.top.columns_in(columns.within(step.columns)),
                          work_.remaining(panel_, work_.columns.local(columns)), urgent_);
      }
    });
  }

  void fetch_upper(Range columns) override {
    part_ = columns;
    rank_.timed(Phase::row_exchange,
                [&] { rows_->exchange(work_.remaining(panel_, columns), upper(columns)); });
  }

  void update(Range columns, Phase phase, const Lane& lane) override {
    const MatrixView u12 = upper(columns);
    const MatrixView remaining = work_.remaining(panel_, columns);
    rank_.profile.time(Phase::triangular_solve, *lane.stream, [&] {
      lane.linalg->solve_unit_lower(panel_.top, u12);
      if (grid_.along_column) rows_->put_on_top(u12, remaining, lane);
    });
    const Count top = work_.rows.local(panel_.step.columns).size();
    rank_.profile.time(phase, *lane.stream, [&] {
      lane.linalg->subtract_product(remaining.rows_from(top), panel_.lower.rows_from(top), u12);
    });
  }

  std::optional<Refinement> finish(const RefinementGoal& /*goal*/) override {
    back_solve(work_, grid_, urgent_);
    if (!pivots_agreed_) spoil_solution();  // so that an unchecked solve fails too
    return std::nullopt;
  }

  Norms measure_residual() override {
    generate_matrix();
    return linpack::measure_residual(work_, grid_, urgent_);
  }

  std::vector<double> solution() override { return download_solution(work_, urgent_); }

  double measure_product_rate(double seconds) override {
    const Count order = work_.schedule.tuning().shapes.ceiling_order;
    const Count depth = work_.schedule.tuning().shapes.widest_panel;
    return time_products(urgent_, work_.matrix.block({0, 2 * depth + order}, {0, order}), depth, seconds);
  }

 private:
  /// All ones is a NaN.
  void spoil_solution() {
    urgent_.stream->fill(work_.solution, std::byte{0xff}, work_.matrix.columns * Count{sizeof(double)});
  }

  void generate_matrix() {
    urgent_.linalg->generate({work_.schedule.problem().n, work_.rows, work_.columns}, work_.matrix);
  }

  [[nodiscard]] MatrixView upper(Range columns) const {
    const Count width = panel_.top.rows;
    if (!grid_.along_column) return work_.remaining(panel_, columns).rows_in({0, width});
    return view_as<double>(work_.upper.part(width, part_)).columns_in(columns.within(part_));
  }

  Rank rank_;
  const Grid& grid_;
  const Lane& urgent_;
  Workspace work_;
  bool pivots_agreed_ = true;
  Panel panel_;
  Range part_;  ///< what was fetched last
  std::unique_ptr<RowExchange> rows_;
};

}  // namespace

std::unique_ptr<System> make_fp64_system(const Rank& rank) { return std::make_unique<Fp64System>(rank); }

}  // namespace shakedown::linpack
