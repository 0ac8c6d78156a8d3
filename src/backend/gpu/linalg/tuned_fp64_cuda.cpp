#include "backend/gpu/linalg/hopper/gemm.hpp"
#include "backend/gpu/linalg/hopper/trsm.hpp"
#include "backend/gpu/linalg/tuned_fp64.hpp"
#include "backend/gpu/stream.hpp"

namespace shakedown::gpu {
namespace {

class HopperFp64 final : public TunedFp64 {
 public:
  HopperFp64(const Properties& properties, Stream& stream) : stream_{stream}, gemm_{properties} {}

  [[nodiscard]] bool subtract_product(MatrixView c, MatrixView a, MatrixView b) const override {
    if (c.order == Order::by_columns)  // (a b)' = b' a'
      return subtract_product(c.transposed(), b.transposed(), a.transposed());
    if (!gemm_.suits(c, a, b)) return false;
    gemm_.subtract_product(c, a, b, select(stream_));
    return true;
  }

  [[nodiscard]] bool solve_unit_lower(MatrixView l, MatrixView b) const override {
    if (!hopper::Trsm::suits(l)) return false;
    trsm_.solve_unit_lower(l, b, select(stream_));
    return true;
  }

 private:
  Stream& stream_;
  hopper::Gemm gemm_;
  hopper::Trsm trsm_;
};

}  // namespace

std::unique_ptr<TunedFp64> make_tuned_fp64(const GpuDevice& device, Stream& stream) {
  device.select();
  if (device.properties().major != 9 || !hopper::is_built()) return nullptr;
  return std::make_unique<HopperFp64>(device.properties(), stream);
}

}  // namespace shakedown::gpu
