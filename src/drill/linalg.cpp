#include <utility>

#include "drill/injector.hpp"

namespace shakedown::drill {

/// Harms the matrix product, which is nearly all of LU's work. The rest passes through.
class Injector::DrilledLinalg final : public Linalg {
 public:
  DrilledLinalg(std::unique_ptr<Linalg> inner, Injector& injector, Damage& damage, Stream& stream)
      : inner_{std::move(inner)}, injector_{injector}, damage_{damage}, stream_{stream} {}

  void subtract_product(MatrixView c, MatrixView a, MatrixView b) override {
    const Drill& drill = injector_.drill_;
    // A rank with peers hangs in a call to them, as most real ones do.
    const bool spared = drill.kind == Drill::Kind::hang && injector_.communicates_;
    if (c.rows == 0 || c.columns == 0 || spared || !injector_.strikes())
      return inner_->subtract_product(c, a, b);

    if (drill.kind == Drill::Kind::hang) Damage::hang();
    if (drill.kind == Drill::Kind::slow) damage_.start_clock(stream_);
    inner_->subtract_product(c, a, b);
    if (drill.kind == Drill::Kind::slow) return damage_.stretch(drill.factor, std::nullopt, stream_);
    // The sign: the answer goes wrong, and yet every number looks ordinary.
    void* last = c.at(c.rows - 1, c.columns - 1);
    damage_.flip(static_cast<std::byte*>(last) + sizeof(double) - 1, std::byte{0x80}, stream_);
  }

  [[nodiscard]] LinalgShapes shapes() const override { return inner_->shapes(); }
  [[nodiscard]] std::string library() const override { return inner_->library(); }
  void generate(const HplMatrix& matrix, MatrixView share) override { inner_->generate(matrix, share); }
  void copy(MatrixView from, MatrixView to) override { inner_->copy(from, to); }
  void copy_rows(MatrixView from, RowList from_rows, MatrixView to, RowList to_rows, Count count) override {
    inner_->copy_rows(from, from_rows, to, to_rows, count);
  }
  void sum_magnitudes(MatrixView a, double* sums) override { inner_->sum_magnitudes(a, sums); }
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

 private:
  std::unique_ptr<Linalg> inner_;
  Injector& injector_;
  Damage& damage_;
  Stream& stream_;
};

LinalgFactory Injector::wrap(LinalgFactory make) {
  computes_ = true;
  return [this, plain = std::move(make)](Device& device, Stream& stream) -> std::unique_ptr<Linalg> {
    std::unique_ptr<Linalg> linalg = plain(device, stream);
    if (drill_.kind == Drill::Kind::slow_link || rank_of(&device) != drill_.rank) return linalg;
    return std::make_unique<DrilledLinalg>(std::move(linalg), *this, damages_.emplace_back(device), stream);
  };
}

}  // namespace shakedown::drill
