#pragma once

#include <gmock/gmock.h>

#include <iterator>
#include <sstream>
#include <string>

#include "support/records.hpp"
#include "support/skip.hpp"

namespace shakedown::test {

/// Runs toy_worker.cpp, with a record.
class Toy : public testing::Test {
 public:
  /// `arguments` are split at spaces.
  [[nodiscard]] Command toy(const std::string& arguments, int processes = 0) const {
    Command command{.words = {built("tests/shakedown-toy-cpu"), "--record", path}, .processes = processes};
    std::istringstream words{arguments};
    command.words.insert(command.words.end(), std::istream_iterator<std::string>{words}, {});
    return command;
  }

  /// The same, but each process first runs a line of shell, in which $RANK is its own.
  [[nodiscard]] Command toy_after(const std::string& line, const std::string& arguments,
                                  int processes) const {
    Command command = toy(arguments, processes);
    const std::string script = "RANK=${OMPI_COMM_WORLD_RANK:-$PMI_RANK}; " + line + R"(; exec "$0" "$@")";
    command.words.insert(command.words.begin(), {"sh", "-c", script});
    return command;
  }

  [[nodiscard]] nlohmann::json record() const { return read_record(path); }

  TempFolder folder;
  std::string path = folder.file("record.json");
};

inline auto says_once(const std::string& words) {
  const auto is_once = [words](const std::string& all) { return all.find(words) == all.rfind(words); };
  return testing::AllOf(testing::HasSubstr(words), testing::Truly(is_once));
}

}  // namespace shakedown::test
