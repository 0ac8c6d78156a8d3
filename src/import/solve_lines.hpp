#pragma once

// What the readers of HPL's and HPL-MxP's logs share.

#include <optional>
#include <string_view>
#include <vector>

#include "import/line.hpp"
#include "record/linpack_result.hpp"

namespace shakedown::importer {

/// What follows `key`, with or without blanks, up to a blank, a comma or a semicolon. Empty without the key.
std::string_view value_after(const Line& line, std::string_view key);
/// The same, if it is a short name such as "FP16".
std::string_view name_after(const Line& line, std::string_view key);

/// 2.5 for "2.5%".
std::optional<double> percent_in(std::string_view word);
/// Keeps a point for every 2% at most, and none with a NaN.
void add_progress(std::vector<record::LinpackProgress>& points, double percent, double seconds,
                  double gflops);

void set_grid(record::LinpackResult& result, std::string_view p, std::string_view q);

/// Whatever the log's own verdict is.
void fail_past_iteration_limit(record::LinpackResult& result);

/// A mixed solve may pass on easier terms than the rules allow, and so score higher. That is no fault of the
/// hardware, but it must not meet a contract.
std::optional<record::Finding> easier_than_the_rules(const record::LinpackResult& result);

}  // namespace shakedown::importer
