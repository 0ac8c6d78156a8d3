#include "import/nvidia_mxp_log.hpp"

#include <cmath>
#include <utility>

#include "import/solve_lines.hpp"

namespace shakedown::importer {
namespace {

/// The lines of a block of results that mean nothing outside one.
bool read_figures(const Line& line, record::LinpackResult& solve) {
  if (line.has("Threshold ")) {
    solve.threshold = to_real(line.after("=")).value_or(solve.threshold);
  } else if (line.has("NPROW =") && line.has("NPCOL =")) {
    solve.n = to_count(value_after(line, "N =")).value_or(0);
    solve.nb = to_count(value_after(line, "NB =")).value_or(0);
    set_grid(solve, value_after(line, "NPROW ="), value_after(line, "NPCOL ="));
    solve.mixed.update_format = name_after(line, "SLOPPY-TYPE =");
  } else if (line.has("GFLOPS =") && line.has("per GPU")) {
    (line.has("LU GFLOPS") ? solve.mixed.lu_gflops : solve.gflops) = to_real(value_after(line, "GFLOPS ="));
  } else {
    return false;
  }
  return true;
}

}  // namespace

bool NvidiaMxpLog::read(const Line& line) {
  const bool is_own = read_frame(line) || read_solving(line) || read_result(line);
  if (is_open() && started_.empty()) started_ = line.time();
  return is_own;
}

record::LinpackResult& NvidiaMxpLog::solve() {
  if (!solve_)
    solve_ = {.test = std::string{record::LinpackResult::mixed_test},
              .threshold = record::standard_threshold};
  return *solve_;
}

// The banner, and "****** test 1 of 2 starts ******". Each test has loops, with lines of the same form.
bool NvidiaMxpLog::read_frame(const Line& line) {
  if (line.has("HPL-MxP-NVIDIA ") && line.has("--")) {
    finish();
    content_.setting.add_version("HPL-MxP-NVIDIA", line.after("HPL-MxP-NVIDIA"));
    owes_last_line_ = true;
    return true;
  }
  if (!is_open() || !line.has("****** test ")) return false;
  const bool is_last = line.has(" done ") && line.after("test") == line.after("of");
  end_solve();
  owes_last_line_ = !is_last;
  return true;
}

bool NvidiaMxpLog::read_solving(const Line& line) {
  if (line.has("Prog=") && (line.has("iTF=") || (is_open() && !line.has("iGF=")))) {
    if (solve_ && solve_->residual) end_solve();
    constexpr double gflops_in_tflops = 1000;
    add_progress(solve().progress, percent_in(line.after("Prog=")).value_or(NAN),
                 to_real(line.after("Time=")).value_or(NAN),
                 gflops_in_tflops * to_real(line.after("TF=")).value_or(NAN));
    return true;
  }
  if (!line.has("Solver iteration") || !line.has("L-infinite residual")) return false;
  if (solve_ && solve_->residual) end_solve();
  solve().mixed.iterations = to_int(value_after(line, "Solver iteration"));
  return true;
}

bool NvidiaMxpLog::read_result(const Line& line) {
  if (line.has("****** HPL MxP Result")) {
    // The same line opens and closes the block.
    if (solve().gflops) end_solve();
    return true;
  }
  if (line.has("(EPS * (") && (line.has("PASSED") || line.has("FAILED"))) {
    if (solve_ && solve_->residual) end_solve();
    solve().residual = to_real(line.after("=")).value_or(NAN);
    solve().status = line.has("PASSED") ? record::Status::pass : record::Status::fail;
    return true;
  }
  return solve_ && read_figures(line, *solve_);
}

void NvidiaMxpLog::end_solve() {
  using enum record::Status;
  if (!solve_) return;
  record::LinpackResult result = *std::exchange(solve_, std::nullopt);
  const bool has_score = result.gflops > 0 && std::isfinite(*result.gflops) && result.n > 0;
  if (has_score) result.seconds = record::linpack_operations(result.n) / *result.gflops / 1e9;
  // Written so that NaN fails.
  if (result.residual && !(*result.residual < result.threshold)) result.status = fail;
  fail_past_iteration_limit(result);
  if (result.status == pass && !has_score) result.status = incomplete;
  if (result.status == incomplete) result.notes.emplace_back("the log shows only part of this solve");
  const bool is_cut = result.status == incomplete;
  std::optional<record::Finding> invalid = easier_than_the_rules(result);
  Run run{.result = std::move(result), .started = started_, .error = is_cut ? error_ : ""};
  if (invalid) run.add_doubt(*std::move(invalid));
  content_.add(std::move(run));
}

void NvidiaMxpLog::note_error(const std::string& error) {
  if (is_open() && error_.empty()) error_ = error;
}

void NvidiaMxpLog::finish() {
  const bool shows_cut = solve_ && !solve_->gflops && solve_->status != record::Status::fail;
  end_solve();
  if (std::exchange(owes_last_line_, false) && !shows_cut) {
    content_.add({.result = record::LinpackResult{.test = std::string{record::LinpackResult::mixed_test},
                                                  .notes = {"the log ends before its last test is done"}},
                  .started = started_,
                  .error = error_});
  }
  started_.clear();
  error_.clear();
}

}  // namespace shakedown::importer
