#include "backend/gpu/linalg/blas.hpp"

#include <utility>

#include "backend/gpu/check.hpp"
#include "backend/gpu/stream.hpp"
#include "base/error.hpp"

namespace shakedown::gpu {
namespace {

/// No single dimension comes near 2^31: the order of a matrix is limited well below it.
int dimension(Count size) { return static_cast<int>(size); }

template <class Pointer>
blas::Form form_of(View<Pointer> view) {
  return view.order == Order::by_columns ? blas::plain : blas::transposed;
}

}  // namespace

void check(blas::Status status, std::source_location at) {
  if (status != blas::success) fail(blas::describe(status), at);
}

Blas::Blas(Stream& stream) : stream_{stream} {
  RawStream raw_stream = select(stream);
  blas::Handle raw{};
  check(blas::create(&raw));
  handle_.reset(raw);
  check(blas::set_stream(raw, raw_stream));
}

blas::Handle Blas::handle() const {
  select(stream_);
  return handle_.get();
}

std::string Blas::library() const {
  std::string version;
  check(blas::version(handle(), version));
  return text("{} {}", blas::library_name, version);
}

void Blas::subtract_product(MatrixView c, MatrixView a, MatrixView b) const {
  if (c.empty() || a.empty()) return;
  if (c.order == Order::by_rows) {
    c = c.transposed();
    a = std::exchange(b, a.transposed()).transposed();  // (a b)' = b' a'
  }
  check(blas::gemm(handle(), form_of(a), form_of(b), dimension(c.rows), dimension(c.columns),
                   dimension(a.columns), -1.0, a.data, dimension(a.stride), b.data, dimension(b.stride), 1.0,
                   c.data, dimension(c.stride)));
}

void Blas::multiply(const Product& product, int units) const {
  if (product.c.empty()) return;
  const TypedView a = product.b.transposed();  // (a b)' = b' a'
  const TypedView b = product.a.transposed();
  const TypedView c = product.c.transposed();
  check(blas::gemm(handle(), form_of(a), form_of(b), dimension(c.rows), dimension(c.columns),
                   dimension(a.columns), product.alpha, a.data, dimension(a.stride), b.data,
                   dimension(b.stride), product.beta, c.data, dimension(c.stride), units));
}

void Blas::solve_upper(MatrixView u, double* x) const {
  check(blas::solve_lower_transposed(handle(), dimension(u.rows), u.data, dimension(u.stride), x));
}

}  // namespace shakedown::gpu
