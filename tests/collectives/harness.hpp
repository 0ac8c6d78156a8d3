#pragma once

// Runs the library's measurements inside the test, on the CPU back end.

#include <sstream>
#include <vector>

#include "record/recorder.hpp"

namespace shakedown::test {

struct Notebook final : record::Recorder {
  explicit Notebook(int rank_count) {
    for (int rank = 0; rank < rank_count; ++rank)
      ranks.push_back({.rank = rank, .host = "n7", .device_index = rank});
  }

  std::size_t add(record::Result result) override {
    results.push_back(std::move(result));
    return results.size() - 1;
  }
  void amend(std::size_t number, const std::function<void(record::Result&)>& change) override {
    change(results.at(number));
  }
  void add_finding(record::Finding finding) override { findings.push_back(std::move(finding)); }

  [[nodiscard]] const record::CollectiveResult& result() const {
    return std::get<record::CollectiveResult>(results.at(0));
  }

  std::vector<record::RankInfo> ranks;
  std::vector<record::Result> results;
  std::vector<record::Finding> findings;
  std::ostringstream out;
  std::ostringstream diagnostics;
};

}  // namespace shakedown::test
