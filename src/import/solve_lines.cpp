#include "import/solve_lines.hpp"

#include <algorithm>
#include <cmath>

#include "base/format.hpp"

namespace shakedown::importer {

std::string_view value_after(const Line& line, std::string_view key) {
  const std::size_t at = line.text().find(key);
  if (at == std::string_view::npos) return {};
  const std::string_view rest = trim(line.text().substr(at + key.size()));
  return rest.substr(0, rest.find_first_of(" \t,;"));
}

std::string_view name_after(const Line& line, std::string_view key) {
  constexpr std::size_t longest = 16;
  const std::string_view name = value_after(line, key);
  return name.size() <= longest && is_word(name, "_") ? name : "";
}

std::optional<double> percent_in(std::string_view word) {
  return word.ends_with('%') ? to_real(word.substr(0, word.size() - 1)) : std::nullopt;
}

void add_progress(std::vector<record::LinpackProgress>& points, double percent, double seconds,
                  double gflops) {
  const double done = percent / 100;
  const bool is_new = done >= (points.empty() ? 0 : points.back().done + 0.02) && done <= 1;
  if (is_new && !std::isnan(seconds) && !std::isnan(gflops)) points.push_back({seconds, done, gflops});
}

void set_grid(record::LinpackResult& result, std::string_view p, std::string_view q) {
  constexpr int longest_side = 46'000;  // so that their product is an int
  result.p = std::min(to_int(p), longest_side);
  result.q = std::min(to_int(q), longest_side);
  result.ranks = result.p * result.q;
}

void fail_past_iteration_limit(record::LinpackResult& result) {
  constexpr int limit = record::MixedPrecision::iteration_limit;
  if (result.mixed.iterations <= limit) return;
  result.status = record::Status::fail;
  result.notes.push_back(
      text("it took {} iterations, and the rules allow {}", *result.mixed.iterations, limit));
}

std::optional<record::Finding> easier_than_the_rules(const record::LinpackResult& result) {
  if (!result.is_mixed() || result.status != record::Status::pass) return std::nullopt;
  const auto invalid = [](std::string summary, std::string advice) {
    return record::Finding{
        .kind = record::FindingKind::incomplete, .summary = std::move(summary), .advice = std::move(advice)};
  };
  if (result.residual >= record::standard_threshold) {
    return invalid(
        text("the refinement stopped at a residual of {:g}, and the rules of HPL-MxP ask for less than {:g}",
             *result.residual, record::standard_threshold),
        text("Run it again with a threshold of {:g}.", record::standard_threshold));
  }
  const std::string& format = result.mixed.update_format;
  if (format != "FP8" && format != "FP4") return std::nullopt;
  return invalid(
      text("it multiplied in {}, and the rules of HPL-MxP allow no format of under 16 bits", format),
      "Run it again with FP16.");
}

}  // namespace shakedown::importer
