#include <rocsolver/rocsolver.h>

#include "backend/gpu/linalg/blas.hpp"
#include "vendor_lu.hpp"

namespace shakedown::linpack::bench {
namespace {

// Up to ROCm 6.1, rocSOLVER counts a matrix's entries in 32 bits.
#if ROCSOLVER_VERSION_MAJOR * 100 + ROCSOLVER_VERSION_MINOR >= 326
using Index = std::int64_t;
constexpr auto getrf = rocsolver_dgetrf_64;
#else
using Index = rocblas_int;
constexpr auto getrf = rocsolver_dgetrf;
#endif

class Rocsolver final : public VendorLu {
 public:
  Rocsolver(Device& device, Stream& stream) : device_{device}, stream_{stream}, blas_{stream} {}

  double seconds_to_factor(double* a, Count n, int* info) override {
    if (n * n > std::numeric_limits<Index>::max()) throw CannotRun{"N={} is too large for this rocSOLVER", n};
    const auto order = static_cast<Index>(n);
    const Buffer<Index> pivots{device_, n};
    const Buffer<Index> wide_info{device_, 1};

    const Stopwatch clock;
    gpu::check(getrf(blas_.handle(), order, order, a, order, pivots.data(), wide_info.data()));
    stream_.synchronize();
    const double seconds = clock.seconds();
    stream_.copy(info, wide_info.data(), sizeof(int));  // its low half
    stream_.synchronize();
    return seconds;
  }

 private:
  Device& device_;
  Stream& stream_;
  gpu::Blas blas_;
};

}  // namespace

std::string_view vendor_lu_name() { return "rocSOLVER"; }

std::unique_ptr<VendorLu> make_vendor_lu(Device& device, Stream& stream) {
  return std::make_unique<Rocsolver>(device, stream);
}

}  // namespace shakedown::linpack::bench
