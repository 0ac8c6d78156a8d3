#include "cuda_peers.hpp"

#include <cusolverDn.h>

#include <vector>

#include "backend/gpu/linalg/blas.hpp"
#include "backend/gpu/stream.hpp"
#include "linpack/schedule.hpp"

namespace shakedown::linpack::bench {
namespace {

void check(cusolverStatus_t status) {
  if (status != CUSOLVER_STATUS_SUCCESS)
    throw DeviceError{"cuSOLVER failed with status {}", static_cast<int>(status)};
}

struct DropSolver {
  void operator()(cusolverDnHandle_t handle) const noexcept { (void)cusolverDnDestroy(handle); }
};

Buffer<double> random_values(const Engine& engine, Count rows, Count columns) {
  Buffer<double> values{engine.device, rows * columns};
  engine.urgent.linalg->generate({rows, {}, {}}, {values.data(), rows, columns, columns});
  engine.urgent.stream->synchronize();
  return values;
}

double time_getrf(const Engine& engine, cusolverDnHandle_t solver, Count n) {
  const Buffer<double> a = random_values(engine, n, n);
  const Buffer<std::int64_t> pivots{engine.device, n};
  const Buffer<int> info{engine.device, 1};
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  check(cusolverDnXgetrf_bufferSize(solver, nullptr, n, n, CUDA_R_64F, a.data(), n, CUDA_R_64F, &device_bytes,
                                    &host_bytes));
  const Buffer<std::byte> device_work{engine.device, static_cast<Count>(device_bytes)};
  std::vector<std::byte> host_work(host_bytes);

  Stream& stream = *engine.urgent.stream;
  const Stopwatch clock;
  check(cusolverDnXgetrf(solver, nullptr, n, n, CUDA_R_64F, a.data(), n, pivots.data(), CUDA_R_64F,
                         device_work.data(), device_bytes, host_work.data(), host_bytes, info.data()));
  stream.synchronize();
  const double seconds = clock.seconds();

  int singular = -1;
  stream.copy(&singular, info.data(), info.bytes());
  stream.synchronize();
  if (singular != 0) throw DeviceError{"cuSOLVER's getrf returned info {}", singular};
  return seconds;
}

}  // namespace

double sustained_dgemm_rate(const Engine& engine, double seconds) {
  constexpr int order = 32768;
  constexpr int depth = 2048;
  const Buffer<double> factors = random_values(engine, Count{2} * depth, order);
  const Buffer<double> c = random_values(engine, order, order);
  Stream& stream = *engine.urgent.stream;
  const gpu::Blas library{stream};
  const auto multiply = [&] {
    gpu::check(gpu::blas::gemm(library.handle(), gpu::blas::plain, gpu::blas::transposed, order, order, depth,
                               -1, factors.data(), order, factors.data() + Count{depth} * order, order, 1,
                               c.data(), order));
    stream.synchronize();
  };
  multiply();
  const Stopwatch clock;
  int calls = 0;
  for (; clock.seconds() < seconds; ++calls) multiply();
  return 2.0 * calls * order * order * depth / clock.seconds();
}

double vendor_lu_rate(const Engine& engine, Count n) {
  gpu::RawStream stream = gpu::select(*engine.urgent.stream);
  cusolverDnHandle_t raw{};
  check(cusolverDnCreate(&raw));
  const std::unique_ptr<cusolverDnContext, DropSolver> solver{raw};
  check(cusolverDnSetStream(raw, stream));
  time_getrf(engine, raw, std::min<Count>(n, 8192));  // loads its kernels, as our own warm-up does
  return operations(n) / time_getrf(engine, raw, n);
}

}  // namespace shakedown::linpack::bench
