#include <gtest/gtest.h>

#include <random>

#include "backend/cpu/backend.hpp"
#include "backend/cpu/linalg/linalg.hpp"
#include "linpack/expectations.hpp"
#include "platform/linalg_decorator.hpp"

namespace shakedown::linpack::test {
namespace {

class EveryGrid : public testing::TestWithParam<std::tuple<int, int>> {
 protected:
  static Problem problem(Count n, Count nb) {
    return {n, nb, std::get<0>(GetParam()), std::get<1>(GetParam())};
  }
};

TEST_P(EveryGrid, SolvesRaggedSizesAsLapackDoes) {
  expect_as_lapack(*cpu::make_backend({}), cpu::make_linalg,
                   {{problem(37, 8)},
                    {problem(37, 64)},
                    {problem(37, 1)},
                    {problem(1, 1)},
                    {problem(2, 3)},
                    {problem(64, 16)},
                    {problem(301, 24)}});
}

TEST_P(EveryGrid, SolvesWithAnyPanelWidthAndStripMethod) {
  std::mt19937 random{static_cast<unsigned>(problem(0, 0).p * 10 + problem(0, 0).q)};
  const auto up_to = [&](Count most) { return std::uniform_int_distribution<Count>{1, most}(random); };
  std::vector<Trial> trials;
  trials.reserve(14);
  trials.push_back({problem(900, 24), [](Tuning& tuning) {
                      narrow(64, 8, 0.3, true)(tuning);
                      tuning.shapes.widened_panel = 128;
                      tuning.shapes.narrowest_panel = 8;
                      tuning.remaining_per_width = 1;
                    }});
  trials.push_back({problem(240, 10), changing_method(240)});
  for (int i = 0; i < 12; ++i) {
    const Problem shape{problem(up_to(90), up_to(20))};
    const Count panel = up_to(40);
    trials.push_back({shape, narrow(panel, up_to(Offer::widest), 0.25 * (i % 5), i % 2 == 0)});
  }
  expect_as_lapack(*cpu::make_backend({}), cpu::make_linalg, trials);
}

TEST_P(EveryGrid, RefinesMixedPrecisionToLapacksAnswer) {
  std::mt19937 random{static_cast<unsigned>(problem(0, 0).p * 10 + problem(0, 0).q)};
  const auto up_to = [&](Count most) { return std::uniform_int_distribution<Count>{1, most}(random); };
  std::vector<Trial> trials{{problem(1, 1)}, {problem(37, 1)}, {problem(2, 3)}, {problem(301, 24)}};
  for (int i = 0; i < 8; ++i) {
    const Problem shape{problem(8 + up_to(150), up_to(20))};
    const Count panel = up_to(40);
    trials.push_back({shape, narrow(panel, up_to(16), 0.25 * (i % 5), true)});
  }
  for (std::size_t i = 0; i < trials.size(); ++i) {
    trials[i].problem.mixed = Mixed{i % 2 == 0 ? MixedMatrix::shifted : MixedMatrix::dominant};
  }
  expect_as_lapack(*cpu::make_backend({}), cpu::make_linalg, trials);
}

INSTANTIATE_TEST_SUITE_P(UpTo3x3, EveryGrid, testing::Combine(testing::Range(1, 4), testing::Range(1, 4)));

class DelayedStreams : public testing::TestWithParam<std::pair<int, int>> {};

// A missing wait between the streams would change the answer. The split needs over 128 columns on a rank.
TEST_P(DelayedStreams, GiveTheSameBits) {
  const auto [p, q] = GetParam();
  const std::vector<Trial> trials{
      {{Count{280} * q, 24, p, q}, narrow(40, Offer::widest, 0.5, true)},
      {{Count{280} * q, 24, p, q, Mixed{}}, narrow(40, Offer::widest, 0.5, true)}};
  const auto calm = solve_on_threads(*cpu::make_backend({}), cpu::make_linalg, trials);
  for (const Solved& solved : calm) ASSERT_LT(solved.outcome.residual, 16);
  for (const std::uint64_t seed : {1, 2}) {
    const auto backend =
        cpu::make_backend({}, {.jitter = {.seed = seed, .longest = std::chrono::microseconds{300}}});
    const auto delayed = solve_on_threads(*backend, cpu::make_linalg, trials);
    for (std::size_t i = 0; i < trials.size(); ++i) EXPECT_EQ(delayed[i].x, calm[i].x) << i;
  }
}

INSTANTIATE_TEST_SUITE_P(Grids, DelayedStreams,
                         testing::Values(std::pair{1, 1}, std::pair{1, 2}, std::pair{2, 1}, std::pair{2, 2},
                                         std::pair{3, 2}));

TEST(Solver, ResidualIsWithinTenTimesLapacks) {
  expect_residual_near_lapacks(*cpu::make_backend({}), cpu::make_linalg, 1200);
}

/// Makes one grid row's first pivot another row that might have been chosen.
class Dissenting final : public LinalgDecorator {
 public:
  Dissenting(Device& device, Stream& stream)
      : LinalgDecorator{cpu::make_linalg(device, stream)}, stream_{stream} {}

  void generate(const HplMatrix& matrix, MatrixView share) override {
    LinalgDecorator::generate(matrix, share);
    dissents_ = matrix.rows.me == 1;
  }
  void factor_strip(const Strip& strip) override {
    LinalgDecorator::factor_strip(strip);
    if (std::exchange(dissents_, false)) stream_.call([=] { strip.pivots[0] ^= 1; });
  }

 private:
  Stream& stream_;
  bool dissents_ = false;
};

TEST(Solver, CallsDifferentPivotsWrongDataAndNotAHang) {
  const LinalgFactory dissenting = [](Device& device, Stream& stream) {
    return std::make_unique<Dissenting>(device, stream);
  };
  const std::vector<Trial> trials{{{100, 8, 2, 1}}};
  EXPECT_FALSE(solve_on_threads(*cpu::make_backend({}), dissenting, trials).front().outcome.finite);
}

/// Changes the FP32 matrix of the last rank, and not the FP64 one that it stands for.
class WrongFactors final : public LinalgDecorator {
 public:
  using Damage = std::function<void(View<float*>)>;

  WrongFactors(Device& device, Stream& stream, Damage damage)
      : LinalgDecorator{cpu::make_linalg(device, stream)}, stream_{stream}, damage_{std::move(damage)} {}

  void generate_rounded(const MxpMatrix& matrix, const double* diagonal, TypedView share) override {
    LinalgDecorator::generate_rounded(matrix, diagonal, share);
    if (matrix.rows.me == 1 && matrix.columns.me == 1)
      stream_.call([=, this] { damage_(view_as<float>(share)); });
  }

 private:
  Stream& stream_;
  Damage damage_;
};

Outcome solve_with(const WrongFactors::Damage& damage) {
  const LinalgFactory wrong = [&](Device& device, Stream& stream) {
    return std::make_unique<WrongFactors>(device, stream, damage);
  };
  return solve_on_threads(*cpu::make_backend({}), wrong, {{{400, 16, 2, 2, Mixed{}}}}).front().outcome;
}

TEST(MixedSolver, AWrongFactorCostsMoreIterationsThanUsual) {
  const Outcome outcome = solve_with([](View<float*> share) {
    *share.at(17, 23) *= -1;
    *share.at(90, 90) *= -1;
  });
  const Refinement refinement = outcome.refinement.value_or(Refinement{});
  EXPECT_LT(outcome.residual.value_or(NAN), 16);
  EXPECT_GT(refinement.iterations(), refinement.usual_iterations);
  // What GMRES tracks is what the check then measures.
  EXPECT_NEAR(refinement.steps.back().residual, outcome.residual.value_or(NAN), 0.01);
}

TEST(MixedSolver, GivesUpAfterFiftyIterations) {
  const Outcome outcome = solve_with([](View<float*> share) {
    for (Count i = 0; i < 190; ++i) *share.at(i, i) = 0.3F;
  });
  const Refinement refinement = outcome.refinement.value_or(Refinement{.converged = true});
  EXPECT_FALSE(refinement.converged);
  EXPECT_EQ(refinement.iterations(), 50);
  EXPECT_GT(outcome.residual, 16);
}

TEST(MixedSolver, NeverPassesAnOverflowOrANaN) {
  for (const float value : {HUGE_VALF, NAN}) {
    const Outcome outcome = solve_with([=](View<float*> share) { *share.at(170, 23) = value; });
    EXPECT_FALSE(outcome.finite);
    EXPECT_TRUE(std::isnan(outcome.residual.value_or(0)));
  }
}

TEST(Solver, NeverPassesADamagedMatrix) {
  expect_damage_is_caught(*cpu::make_backend({}), cpu::make_linalg, 2, 2);
}

}  // namespace
}  // namespace shakedown::linpack::test
