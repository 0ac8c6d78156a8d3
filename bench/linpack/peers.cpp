#include "peers.hpp"

#include <cmath>

#include "backend/gpu/linalg/blas.hpp"
#include "benchmarks/linpack/product_rate.hpp"
#include "benchmarks/linpack/schedule.hpp"
#include "vendor_lu.hpp"

namespace shakedown::linpack::bench {
namespace {

Buffer<double> random_values(const Engine& engine, Count rows, Count columns) {
  Buffer<double> values{engine.device, rows * columns};
  engine.urgent.linalg->generate({rows, {}, {}}, {values.data(), rows, columns, columns});
  engine.urgent.stream->synchronize();
  return values;
}

/// `solve` is given the matrix and room for LAPACK's info, and returns its time.
double vendor_rate(const Engine& engine, Count n, const std::function<double(double*, Count, int*)>& solve) {
  const Buffer<int> info{engine.device, 1};
  double seconds = 0;
  // The small one loads its kernels, as our own warm-up does.
  for (const Count order : {std::min<Count>(n, 8192), n}) {
    seconds = solve(random_values(engine, order, order).data(), order, info.data());
    int singular = -1;
    engine.urgent.stream->copy(&singular, info.data(), info.bytes());
    engine.urgent.stream->synchronize();
    if (singular != 0) throw DeviceError{"{} returned info {}", vendor_lu_name(), singular};
  }
  return linpack_operations(n) / seconds;
}

constexpr int gemm_order = 32768;
constexpr int dgemm_depth = 2048;

double dgemm_rate(const Engine& engine, double seconds) {
  constexpr int order = gemm_order;
  constexpr int depth = dgemm_depth;
  const Buffer<double> factors = random_values(engine, Count{2} * depth, order);
  const Buffer<double> c = random_values(engine, order, order);
  const gpu::Blas library{*engine.urgent.stream};
  return 2.0 * order * order * depth * calls_per_second(*engine.urgent.stream, seconds, [&] {
           gpu::check(gpu::blas::gemm(library.handle(), gpu::blas::plain, gpu::blas::transposed, order, order,
                                      depth, -1, factors.data(), order, factors.data() + Count{depth} * order,
                                      order, 1, c.data(), order));
         });
}

double narrow_gemm_rate(const Engine& engine, DataType type, double seconds) {
  constexpr Count order = gemm_order;
  constexpr Count depth = 4096;
  Linalg& linalg = *engine.urgent.linalg;
  const Buffer<float> sums{engine.device, order * order};
  const Buffer<std::byte> narrow{engine.device, 2 * depth * order * size_of(type)};
  const TypedView c{{sums.data()}, order, order, order};
  const TypedView factors{{narrow.data(), type}, 2 * depth, order, order};
  const Buffer<double> diagonal = random_values(engine, 1, order);
  linalg.generate_rounded({.n = order}, diagonal.data(), c);
  linalg.convert(c.rows_in({0, 2 * depth}), factors, 1);
  const Product product{c, factors.rows_from(depth).transposed(), factors.rows_in({0, depth}), -1, 1};
  return 2.0 * order * order * depth *
         calls_per_second(*engine.urgent.stream, seconds, [&] { linalg.multiply(product); });
}

}  // namespace

double sustained_gemm_rate(const Engine& engine, DataType factors, double seconds) {
  return factors == DataType::float64 ? dgemm_rate(engine, seconds)
                                      : narrow_gemm_rate(engine, factors, seconds);
}

double solver_dgemm_rate(const Engine& engine, double seconds) {
  constexpr Count rows = 2 * dgemm_depth + gemm_order;
  const Buffer<double> values = random_values(engine, rows, gemm_order);
  return time_products(engine.urgent, {values.data(), rows, gemm_order, gemm_order}, dgemm_depth, seconds);
}

double vendor_lu_rate(const Engine& engine, Count n) {
  const auto library = make_vendor_lu(engine.device, *engine.urgent.stream);
  return vendor_rate(engine, n, [&](double* a, Count order, int* info) {
    return library->seconds_to_factor(a, order, info);
  });
}

double vendor_mixed_rate(const Engine& engine, Count n) {
  Stream& stream = *engine.urgent.stream;
  const auto library = make_vendor_lu(engine.device, stream);
  return vendor_rate(engine, n, [&](double* a, Count order, int* info) {
    const Buffer<double> b = random_values(engine, 1, order);
    const Buffer<double> x{engine.device, order};
    const std::vector<double> diagonal(order, std::sqrt(order));
    stream.copy(x.data(), diagonal.data(), x.bytes());
    engine.urgent.linalg->copy({x.data(), order, 1, 1}, {a, order, 1, order + 1});
    stream.fill(info, std::byte{0}, sizeof(int));
    stream.synchronize();
    return library->seconds_to_refine(a, order, b.data(), x.data(), info);
  });
}

}  // namespace shakedown::linpack::bench
