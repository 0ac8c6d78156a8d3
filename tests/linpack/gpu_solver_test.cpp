#include <gtest/gtest.h>

#include "backend/gpu/backend.hpp"
#include "backend/gpu/linalg/linalg.hpp"
#include "linpack/expectations.hpp"
#include "support/skip.hpp"

namespace shakedown::linpack::test {
namespace {

class GpuSolver : public testing::Test {
 protected:
  void SetUp() override { SKIP_WITHOUT_GPU(); }

  std::unique_ptr<Backend> backend_ = gpu::make_backend({});
};

TEST_F(GpuSolver, SolvesAsLapackDoes) {
  std::vector<Trial> trials{{{1, 1}}, {{2, 3}}, {{37, 8}}, {{37, 64}}, {{37, 1}}, {{513, 64}}, {{1100, 384}}};
  for (const Count strip : {3, 8, 13, 16, 41, 64}) {
    for (const bool whole : {true, false}) trials.push_back({{601, 32}, narrow(200, strip, 0.5, whole)});
  }
  expect_as_lapack(*backend_, gpu::make_linalg, trials);
}

TEST_F(GpuSolver, RefinesMixedPrecisionToLapacksAnswer) {
  std::vector<Trial> trials;
  for (const MixedMatrix matrix : {MixedMatrix::shifted, MixedMatrix::dominant}) {
    for (const Count n : {9, 129, 601, 4500}) trials.push_back({{n, 64, 1, 1, Mixed{matrix}}});
    trials.push_back({{601, 32, 1, 1, Mixed{matrix}}, narrow(75, 13, 0.5, true)});
    trials.push_back({{2100, 32, 1, 1, Mixed{matrix}},
                      [](Tuning& tuning) { tuning.shapes.mixed.updates = DataType::float16; }});
  }
  expect_as_lapack(*backend_, gpu::make_linalg, trials);
}

TEST_F(GpuSolver, ResidualIsWithinTenTimesLapacks) {
  expect_residual_near_lapacks(*backend_, gpu::make_linalg, 6000);
}

TEST_F(GpuSolver, NeverPassesADamagedMatrix) { expect_damage_is_caught(*backend_, gpu::make_linalg, 1, 1); }

}  // namespace
}  // namespace shakedown::linpack::test
