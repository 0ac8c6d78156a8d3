#include "import/hpl_log.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/format.hpp"
#include "import/solve_lines.hpp"

namespace shakedown::importer {
namespace {

/// "WR01C2R4", NVIDIA's "WC0" or AMD's "WRC11C2R4o".
bool is_variant(std::string_view word) {
  constexpr std::size_t longest = 24;
  return word.size() <= longest && (word.starts_with("WR") || word.starts_with("WC")) &&
         word.find_first_of("0123456789") <= 3 && is_word(word, "");
}

/// The word before `word`, or an empty one.
std::string_view word_before(WordSpan words, std::string_view word) {
  const auto found = std::ranges::find(words, word);
  return found == words.begin() || found == words.end() ? "" : found[-1];
}

}  // namespace

bool HplLog::read(const Line& line) {
  // One program's lines end what another has left open.
  if (line.has("HPL-MxP-NVIDIA")) end_campaign();
  if (now_.program != Program::hpl_ai && nvidia_mxp_.read(line)) {
    end_campaign();
    return true;
  }
  const bool is_own = read_mixed_precision(line) || read_own_remark(line) || read_solve(line) ||
                      read_residual(line) || read_banner(line) || read_heading(line) || read_progress(line) ||
                      (now_.is_open() && read_summary(line));
  if (is_own) nvidia_mxp_.finish();
  if (now_.is_open() && now_.started.empty()) now_.started = line.time();
  return is_own;
}

bool HplLog::read_mixed_precision(const Line& line) {
  const bool is_step = line.has("# refinement: step");
  const bool follows_row = line.has("HPLMXP_pdgesv");
  if (!is_step && !follows_row && !line.has("HPL-AI-NVIDIA")) return false;
  const bool follows_fp64 = now_.program == Program::fp64 && !now_.solves.empty();
  if (now_.skipped || (!follows_row && follows_fp64)) end_campaign();
  if (!is_step && !follows_row) now_.program = Program::hpl_ai;
  if (now_.program == Program::fp64) {
    now_.program = Program::rochpl_mxp;
    // Solves without a table were printed by another program.
    for (Solve& solve : now_.solves) {
      if (solve.has_row) solve.result = labelled(std::move(solve.result));
    }
  }
  if (is_step) read_refinement_step(line);
  return true;
}

// "# refinement: step=2, ||r||=1.3e-12, residual=4.1e-02"
void HplLog::read_refinement_step(const Line& line) {
  record::MixedPrecision& refinement = now_.refinement;
  const int step = to_int(value_after(line, "step="));
  if (step <= refinement.iterations) refinement = {};
  now_.solving = true;
  refinement.iterations = step;
  if (step > record::MixedPrecision::iteration_limit) return;
  refinement.steps.push_back({to_real(value_after(line, "||r||=")).value_or(NAN),
                              to_real(value_after(line, "residual=")).value_or(NAN)});
}

// The two lines that follow a solve of `shakedown linpack --mixed`.
bool HplLog::read_own_remark(const Line& line) {
  if (now_.solves.empty() || !now_.solves.back().result.is_mixed()) return false;
  record::MixedPrecision& mixed = now_.solves.back().result.mixed;
  if (line.has("# Mixed precision: ")) {
    const std::string_view matrix = name_after(line, "matrix ");
    mixed.matrix = matrix == "shifted" || matrix == "dominant" ? matrix : "";
    mixed.factor_format = name_after(line, "factors ");
    mixed.update_format = name_after(line, "updates ");
  } else if (line.has("# The LU alone ran at ")) {
    mixed.lu_gflops = to_real(line.after("at"));
    if (!line.has("the usual limit is ")) return true;
    mixed.iterations = to_int(line.after("took"));
    mixed.usual_iterations = to_int(line.after("is"));
  } else {
    return false;
  }
  return true;
}

record::LinpackResult HplLog::labelled(record::LinpackResult result) const {
  if (now_.program != Program::fp64) result.test = record::LinpackResult::mixed_test;
  if (now_.program == Program::rochpl_mxp) {
    // It has no others, and does not name them.
    result.mixed.matrix = "dominant";
    result.mixed.factor_format = "FP32";
    result.mixed.update_format = "FP16";
  }
  return result;
}

bool HplLog::read_banner(const Line& line) {
  Setting& setting = content_.setting;
  if (line.has("rocHPL version")) setting.add_version("rocHPL", line.after("version:"));
  // hpcc prints HPL's banner at its own start too.
  if (line.has("Begin of HPL section") && now_.solves.empty()) now_ = {};
  const bool is_own_mxp = line.has("HPL-MxP by Shakedown");
  if (is_own_mxp || line.has("HPLinpack by Shakedown")) {
    setting.add_version("Shakedown", line.after("Shakedown"));
  } else if (line.has("HPLinpack ") && line.has("--")) {
    setting.add_version("HPL", line.after("HPLinpack"));
  } else if (line.has("HPL-NVIDIA ") && line.has("--")) {
    setting.add_version("HPL-NVIDIA", line.after("HPL-NVIDIA"));
  } else {
    return false;
  }
  // NVIDIA's banner may be followed by netlib's.
  if (now_.has_parameters || now_.program != Program::fp64 || !now_.solves.empty()) end_campaign();
  if (is_own_mxp) now_.program = Program::own_mxp;
  now_.has_report = true;
  return true;
}

bool HplLog::read_heading(const Line& line) {
  if (line.has("T/V") && (line.has("Gflops") || line.has(" NB "))) {
    if (now_.skipped) end_campaign();
    read_table_header(line.words());
  } else if (line.has("PMAP") && now_.has_report) {
    now_.has_parameters = true;
  } else if (line.has("scaled residuals are less than") || line.has("with eps = 2^-53, is below")) {
    std::string_view last = line.words().back();
    if (last.ends_with('.')) last.remove_suffix(1);
    now_.threshold = to_real(last).value_or(now_.threshold);
  } else {
    return false;
  }
  now_.has_report = true;
  return true;
}

void HplLog::read_table_header(WordSpan words) {
  const auto first = std::ranges::find_if(words, [](std::string_view word) { return word.ends_with("T/V"); });
  bool is_whole = true;
  const auto place_of = [&](std::string_view name) {
    const auto found = std::find(first, words.end(), name);
    is_whole = is_whole && found != words.end();
    return found - first;
  };
  const RowLayout layout{place_of("N"), place_of("NB"),   place_of("P"),
                         place_of("Q"), place_of("Time"), place_of("Gflops")};
  now_.layout = is_whole ? std::optional{layout} : std::nullopt;
}

HplLog::Solve& HplLog::solve_at(double gflops, bool Solve::* has_part) {
  if (now_.skipped && has_part == &Solve::has_row) end_campaign();
  // A row has four digits, and a score five.
  const bool is_last = !now_.solves.empty() && !(now_.solves.back().*has_part) && !now_.solving &&
                       std::abs(*now_.solves.back().result.gflops - gflops) <= 1e-3 * gflops;
  if (!is_last) {
    content_.budget.count_row();
    now_.solves.push_back({labelled({.gflops = gflops,
                                     .threshold = now_.threshold,
                                     .progress = std::exchange(now_.progress, {}),
                                     .mixed = std::exchange(now_.refinement, {})})});
  }
  now_.solving = false;
  now_.solves.back().*has_part = true;
  return now_.solves.back();
}

// "WR01C2R4  100000  192  6  8  680.50  9.797e+02", or "Final Score: 7.7122e+02 GFLOPS".
bool HplLog::read_solve(const Line& line) {
  const WordSpan words = line.words();
  if (const auto score = line.has("Final Score:") ? to_real(word_before(words, "GFLOPS")) : std::nullopt) {
    // rocHPL-MxP refines before each score, so this one is rocHPL's, and so is any progress before it.
    if (now_.program == Program::rochpl_mxp && !now_.refinement.iterations && !now_.solves.empty() &&
        now_.solves.back().has_score) {
      auto progress = std::exchange(now_.progress, {});
      now_.solving = false;
      end_campaign();
      now_.progress = std::move(progress);
    }
    solve_at(*score, &Solve::has_score);
    return true;
  }
  const auto row = std::ranges::find_if(words, is_variant);
  const auto cell = [&](std::ptrdiff_t place) { return place < words.end() - row ? row[place] : ""; };
  if (!to_count(cell(1))) return false;
  const RowLayout at = now_.layout.value_or(RowLayout{});
  if (!now_.layout ||
      !std::ranges::all_of(std::array{at.n, at.nb, at.p, at.q},
                           [&](std::ptrdiff_t place) { return to_count(cell(place)).has_value(); }) ||
      !to_real(cell(at.time)) || !to_real(cell(at.gflops))) {
    if (!now_.has_report) return false;
    solve_at(std::nan(""), &Solve::has_row).is_damaged = true;  // so that its residual is not another's
    return true;
  }
  record::LinpackResult& result = solve_at(*to_real(cell(at.gflops)), &Solve::has_row).result;
  now_.has_report = true;
  result.variant = *row;
  result.n = *to_count(cell(at.n));
  result.nb = *to_count(cell(at.nb));
  set_grid(result, cell(at.p), cell(at.q));
  result.seconds = to_real(cell(at.time));
  return true;
}

// HPL 1.0 prints three residuals, and all must pass.
bool HplLog::read_residual(const Line& line) {
  const bool passed = line.has("PASSED");
  const bool has_verdict =
      (passed || line.has("FAILED")) && (line.has("||Ax-b||") || line.has("Residual Check"));
  if (!has_verdict && !line.has("Residual value =")) return false;
  if (line.has("EPS")) return false;  // a piece of a line of NVIDIA's HPL-MxP
  if (now_.solves.empty())
    now_.solves.push_back({labelled({.gflops = std::nan(""), .threshold = now_.threshold})});
  record::LinpackResult& result = now_.solves.back().result;

  const std::string_view number = has_verdict ? word_before(line.words(), "......") : line.after("=");
  if (const auto residual = to_real(number.substr(number.rfind('=') + 1));
      residual && !(result.residual >= residual)) {
    result.residual = residual;
  }
  // Written so that NaN fails.
  const bool too_large = result.residual && !(*result.residual < result.threshold);
  if ((has_verdict && !passed) || too_large) {
    result.status = record::Status::fail;
  } else if (has_verdict && result.status != record::Status::fail && std::isfinite(*result.gflops) &&
             *result.gflops > 0) {
    result.status = record::Status::pass;
  }
  return true;
}

// NVIDIA's "Prog= 2.38% N_left= 71424 Time= 2.74 ... GF= 2164.20", or rocHPL's "99.8% | 000039936 | ...".
bool HplLog::read_progress(const Line& line) {
  const bool nvidia = line.has("Prog=") && line.has("N_left=");
  if (!line.has("%")) return false;
  const std::string_view share = nvidia ? line.after("Prog=") : word_before(line.words(), "|");
  const auto percent = percent_in(share);
  constexpr int fewest_bars = 8;
  if (!percent || (!nvidia && std::ranges::count(line.text(), '|') < fewest_bars)) return false;
  if (now_.skipped) end_campaign();
  now_.solving = true;
  add_progress(now_.progress, *percent, to_real(line.after("Time=")).value_or(NAN),
               to_real(line.after("GF=")).value_or(NAN));
  return true;
}

bool HplLog::read_summary(const Line& line) {
  const std::optional<Count> count = to_count(word_before(line.words(), "tests"));
  if (!count) return false;
  if (line.has("with the following results")) {
    now_.finished = count;
  } else if (line.has("failed residual checks")) {
    now_.failed = *count;
  } else if (line.has("completed without checking")) {
    now_.unchecked = true;
  } else if (line.has("skipped because")) {
    now_.skipped = count;
  }
  return true;
}

void HplLog::note_error(const std::string& error) {
  if (nvidia_mxp_.is_open()) return nvidia_mxp_.note_error(error);
  // HPL says where it failed, and on a later line why.
  if (now_.error.empty() || (now_.error.ends_with(':') && error.ends_with("<<<"))) now_.error = error;
}

std::optional<record::LinpackResult> HplLog::missing_result() const {
  using enum record::Status;
  const auto any = [&](record::Status status) {
    return std::ranges::any_of(now_.solves,
                               [&](const Solve& solve) { return solve.result.status == status; });
  };
  const auto lacking = [&](record::Status status, std::string why) {
    return labelled({.status = status, .notes = {std::move(why)}});
  };
  if (now_.failed > 0 && !any(fail)) return lacking(fail, text("the summary counts {} failed", now_.failed));
  if (now_.skipped > 0)
    return lacking(incomplete, text("the summary counts {} that could not run", *now_.skipped));
  if (any(incomplete)) return std::nullopt;
  if (now_.solves.empty() || now_.solving) return lacking(incomplete, "the log ends before a solve does");
  if (now_.has_report && !now_.skipped) return lacking(incomplete, "the log ends before its summary");
  if (now_.has_parameters && now_.finished > std::ssize(now_.solves)) {
    return lacking(incomplete, text("the summary counts {} solves, and the log shows {}", *now_.finished,
                                    now_.solves.size()));
  }
  if (now_.error.find("HPL ERROR") != std::string::npos || now_.error.ends_with("<<<"))
    return lacking(incomplete, "an error follows the last solve");
  return std::nullopt;
}

void HplLog::finish() {
  nvidia_mxp_.finish();
  end_campaign();
}

void HplLog::add_run(Solve solve) {
  const bool explained = solve.result.status == record::Status::incomplete;
  std::optional<record::Finding> unusual = unusual_refinement(solve.result);
  std::optional<record::Finding> invalid = easier_than_the_rules(solve.result);
  Run run{.result = std::move(solve.result), .started = now_.started, .error = explained ? now_.error : ""};
  if (unusual) run.add_doubt(*std::move(unusual));
  if (invalid) run.add_doubt(*std::move(invalid));
  if (solve.is_damaged) run.add_doubt(damage_finding("the row of a solve is cut short or damaged"));
  content_.add(std::move(run));
}

void HplLog::end_campaign() {
  using enum record::Status;
  if (now_.program == Program::hpl_ai) {
    content_.unread = "it holds results of HPL-AI, the forerunner of HPL-MxP, which are not read";
  } else if (now_.is_open()) {
    for (Solve& solve : now_.solves) {
      fail_past_iteration_limit(solve.result);
      if (solve.result.status != incomplete || solve.is_damaged) continue;
      if (now_.unchecked && solve.has_row) solve.result.status = unchecked;
      if (!now_.unchecked) solve.result.notes.emplace_back("the log shows only part of this solve");
    }
    if (auto missing = missing_result()) now_.solves.push_back({std::move(*missing)});
    for (Solve& solve : now_.solves) add_run(std::move(solve));
  }
  now_ = {};
}

}  // namespace shakedown::importer
