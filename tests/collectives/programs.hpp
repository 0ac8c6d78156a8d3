#pragma once

// Starting the collectives' programs, and taking their output apart.

#include <gmock/gmock.h>

#include <iterator>
#include <sstream>
#include <string>
#include <vector>

#include "base/words.hpp"
#include "support/process.hpp"

namespace shakedown::test {

using Variables = std::map<std::string, std::string>;

inline Words words_of(const std::string& line) {
  std::istringstream stream{line};
  return {std::istream_iterator<std::string>{stream}, {}};
}

inline Words lines_of(const std::string& content) {
  std::istringstream stream{content};
  Words lines;
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

/// The table's rows, as fields.
inline std::vector<Words> rows_of(const Outcome& outcome) {
  std::vector<Words> rows;
  for (const std::string& line : lines_of(outcome.out)) {
    if (line.starts_with("  ")) rows.push_back(words_of(line));
  }
  return rows;
}

inline Command on_cpu(const std::string& line, Variables variables = {}, int processes = 0) {
  variables["SHAKEDOWN_BACKEND"] = "cpu";
  return {words_of(line), processes, std::move(variables)};
}

/// Exit status 0, with this many rows, all of whose out-of-place or only results were checked and right.
inline testing::AssertionResult passes(const Outcome& outcome, std::size_t row_count) {
  const std::vector<Words> rows = rows_of(outcome);
  bool right = outcome.status == 0 && rows.size() == row_count;
  for (const Words& row : rows) right = right && row.at(std::isalpha(row.at(3).front()) != 0 ? 8 : 7) == "0";
  return right ? testing::AssertionSuccess()
               : testing::AssertionFailure() << rows.size() << " rows, " << outcome;
}

}  // namespace shakedown::test
