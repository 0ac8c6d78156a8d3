#pragma once

#include <utility>

#include "platform/linalg.hpp"

namespace shakedown {

/// Passes every call on; a drill or a test overrides those that it disturbs.
class LinalgDecorator : public Linalg {
 public:
  explicit LinalgDecorator(std::unique_ptr<Linalg> inner) : inner_{std::move(inner)} {}

  [[nodiscard]] LinalgShapes shapes() const override { return inner_->shapes(); }
  [[nodiscard]] std::string library() const override { return inner_->library(); }
  void generate(const HplMatrix& matrix, MatrixView share) override { inner_->generate(matrix, share); }
  void copy(MatrixView from, MatrixView to) override { inner_->copy(from, to); }
  void copy_rows(MatrixView from, RowList from_rows, MatrixView to, RowList to_rows, Count count) override {
    inner_->copy_rows(from, from_rows, to, to_rows, count);
  }
  void cycle_rows(MatrixView a, RowList rows, const Count* starts, Count cycles) override {
    inner_->cycle_rows(a, rows, starts, cycles);
  }
  void sum_magnitudes(MatrixView a, double* sums) override { inner_->sum_magnitudes(a, sums); }
  void subtract_product(MatrixView c, MatrixView a, MatrixView b) override {
    inner_->subtract_product(c, a, b);
  }
  void solve_unit_lower(MatrixView l, MatrixView b) override { inner_->solve_unit_lower(l, b); }
  void solve_upper(MatrixView u, double* x) override { inner_->solve_upper(u, x); }
  void factor_strip(const Strip& strip) override { inner_->factor_strip(strip); }
  void step_strip(const Strip& piece, Count column, const Offer* offers, int ranks, Offer* mine) override {
    inner_->step_strip(piece, column, offers, ranks, mine);
  }
  void collect_pivot_rows(MatrixView panel, Count first_id, const Count* pivots, Range strip,
                          MatrixView top) override {
    inner_->collect_pivot_rows(panel, first_id, pivots, strip, top);
  }
  void generate_rounded(const MxpMatrix& matrix, const double* diagonal, TypedView share) override {
    inner_->generate_rounded(matrix, diagonal, share);
  }
  void sum_generated_rows(const MxpMatrix& matrix, const double* x, double* products,
                          double* magnitudes) override {
    inner_->sum_generated_rows(matrix, x, products, magnitudes);
  }
  void convert(TypedView from, TypedView to, float scale) override { inner_->convert(from, to, scale); }
  void multiply(const Product& product) override { inner_->multiply(product); }
  void invert(TypedView a) override { inner_->invert(a); }
  void add_vector_product(double* y, double sign, TypedView a, const double* x) override {
    inner_->add_vector_product(y, sign, a, x);
  }

 private:
  std::unique_ptr<Linalg> inner_;
};

}  // namespace shakedown
