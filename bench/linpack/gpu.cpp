// Our solvers on one GPU, against the vendor's LU and the GEMM ceiling in the same run.
// Usage: linpack_gpu_bench fp64|mixed [N...]; by default 45312 and the largest N.

#include <sys/resource.h>

#include <cmath>
#include <iostream>

#include "backend/gpu/backend.hpp"
#include "backend/gpu/linalg/linalg.hpp"
#include "bench_main.hpp"
#include "benchmarks/linpack/sizing.hpp"
#include "peers.hpp"
#include "vendor_lu.hpp"
#include "worker/world/members.hpp"

namespace shakedown::linpack::bench {
namespace {

constexpr Count usual_order = 45312;

double gibibytes(double bytes) { return bytes / gibibyte; }

/// Prints a line of the table. `vendor` is NaN if it has not solved this problem.
void compare(World& world, const Engine& engine, const Problem& problem, double gemm, double vendor) {
  const std::optional<Grid> grid{std::in_place};
  const Schedule schedule{problem, {common_shapes(world, engine), default_split(problem)}};
  warm_up(world, engine, grid, schedule);
  Solver solver{world, engine, grid, schedule};
  const Outcome outcome = solver.solve({});
  const double rate = linpack_operations(problem.n) / checked_seconds(outcome);
  // All that the card holds, the driver's and the libraries' memory too.
  const auto used = static_cast<double>(engine.device.info().memory_bytes - engine.device.free_bytes());
  const double values = 1.04 * std::pow(problem.n, 2);
  const double allowed = problem.mixed ? 4 * values + 2.0 * gibibyte : 8 * values + 1.5 * gibibyte;
  const std::string peer = std::isnan(vendor) ? "" : text("{:9.2f} {:6.2f}", vendor / 1e12, rate / vendor);
  std::cout << text("{:7} {:8.2f} {:7.1f}% {:16} {:9.4f} {:7.2f} of {:.2f}", problem.n, rate / 1e12,
                    100 * rate / gemm, peer, outcome.residual.value(), gibibytes(used), gibibytes(allowed));
  if (const auto& refinement = outcome.refinement) {
    std::cout << text("  {} matrix; LU alone {:.1f}; {} iteration(s), usual {}; residuals",
                      problem.mixed.value().matrix == MixedMatrix::dominant ? "dominant" : "shifted",
                      linpack_operations(problem.n) / refinement->lu_seconds / 1e12, refinement->iterations(),
                      refinement->usual_iterations);
    for (const auto& step : refinement->steps) std::cout << text(" {:.2g}", step.residual);
  }
  std::cout << '\n' << std::flush;
}

double show_ceiling(const Engine& engine, DataType factors, std::string_view name, double seconds) {
  const double rate = sustained_gemm_rate(engine, factors, seconds);
  std::cout << text("{} held for {} s: {:.2f} TFLOP/s\n", name, seconds, rate / 1e12);
  return rate;
}

void show_header() {
  std::cout << text("\n      N  TFLOP/s  of GEMM {:>9}  ratio  residual  GiB on the device\n",
                    vendor_lu_name());
}

void compare_fp64(World& world, const Engine& engine, const std::vector<Count>& orders) {
  const double dgemm = show_ceiling(engine, DataType::float64, "DGEMM", 10);
  show_header();
  for (const Count n : orders) {
    const double vendor = vendor_lu_rate(engine, n);
    for (int solves = n > usual_order ? 1 : 3; solves > 0; --solves) {
      compare(world, engine, {n, automatic_block}, dgemm, vendor);
    }
  }
  show_ceiling(engine, DataType::float64, "On the warm card, DGEMM", 10);
  std::cout << text("The solver's own DGEMM held for 10 s: {:.2f} TFLOP/s\n",
                    solver_dgemm_rate(engine, 10) / 1e12);
}

/// The vendor's solver keeps an FP64 matrix too, so it runs at the first order alone, and on one matrix.
void compare_mixed(World& world, const Engine& engine, const std::vector<Count>& orders) {
  double gemm = show_ceiling(engine, DataType::float16, "FP16 GEMM", 4);
  if (common_shapes(world, engine).mixed.updates == DataType::bfloat16) {
    gemm = show_ceiling(engine, DataType::bfloat16, "BF16 GEMM, which the solver uses,", 4);
  }
  const double vendor = vendor_mixed_rate(engine, orders.front());
  show_header();
  for (const Count n : orders) {
    for (const MixedMatrix matrix : {MixedMatrix::dominant, MixedMatrix::shifted}) {
      const bool is_vendors = n == orders.front() && matrix == MixedMatrix::shifted;
      compare(world, engine, {.n = n, .nb = automatic_block, .mixed = Mixed{matrix}}, gemm,
              is_vendors ? vendor : NAN);
    }
  }
}

void run_on(World& world, std::optional<Mixed> mixed, std::vector<Count> orders) {
  const auto device = gpu::make_backend({})->open({});
  const Engine engine{*device, gpu::make_linalg};
  if (orders.empty()) {
    const Count largest =
        largest_fitting_order({.nb = automatic_block, .mixed = mixed}, common_shapes(world, engine),
                              usable_bytes(device->free_bytes(), {}));
    orders = {std::min(usual_order, largest / 2), tidy_order(largest, automatic_block)};
  }
  std::cout << text("{}, {}\n", device->info().name, engine.urgent.linalg->library());
  (mixed ? compare_mixed : compare_fp64)(world, engine, orders);

  rusage usage{};
  if (getrusage(RUSAGE_SELF, &usage) != 0) throw InternalError{"cannot read the use of host memory"};
  std::cout << text("Host memory at its peak: {}\n", describe_bytes(usage.ru_maxrss * kibibyte));
}

void run(std::span<const std::string_view> arguments) {
  const std::optional<Mixed> mixed = to_precision(arguments.empty() ? "" : arguments.front());
  const std::vector<Count> orders = to_counts(arguments.subspan(1));
  if (!gpu::forbid_fp64_emulation()) throw InternalError{"cannot change the environment"};
  world::run_threads(1, [&](World& world) { run_on(world, mixed, orders); });
}

}  // namespace
}  // namespace shakedown::linpack::bench

int main(int count, char** arguments) {
  return shakedown::linpack::bench::bench_main({arguments, arguments + count},
                                               shakedown::linpack::bench::run);
}
