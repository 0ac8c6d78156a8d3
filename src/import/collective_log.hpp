#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "import/collective_run.hpp"
#include "import/columns.hpp"
#include "import/debug_lines.hpp"

namespace shakedown::importer {

/// A command line that a script printed before it ran it.
struct Echo {
  std::string collective;
  std::vector<std::string> command;
  bool is_certain = false;  ///< it has the flags of a test, so it is no `make` or the like
};

/// Follows what one process of nccl-tests or rccl-tests prints, test after test.
class CollectiveLog {
 public:
  CollectiveLog(Content& content, DebugLines& debug) : content_{content}, debug_{debug} {}

  /// Returns whether the line was its own.
  bool read(const Line& line);
  /// A `fatal` error is the program's own, and keeps a test from passing. Any other is kept to explain a test
  /// that does not end.
  void note_error(const std::string& error, bool fatal);
  void finish();

  /// Set if the last line was the echo of a command that starts another test.
  [[nodiscard]] const std::optional<Echo>& echo() const { return echo_; }
  /// For a test that has just begun, and whose command was echoed under another label.
  void adopt(const Echo& echo);

  [[nodiscard]] bool is_open() const { return run_.has_value(); }
  [[nodiscard]] bool has_ended() const { return run_ && stage_ == Stage::average; }

 private:
  /// In the order printed. A line of an earlier stage starts another test.
  enum class Stage : std::uint8_t { version, name, request, devices, header, rows, bounds, average };

  CollectiveRun& enter(Stage stage);
  bool read_heading(const Line& line);
  bool read_footer(const Line& line);
  bool read_remark(const Line& line);
  void read_device(const Line& line);
  bool read_row(WordSpan words);
  bool take_row(WordSpan words);
  void drop_piece();
  void read_command(WordSpan words);
  void hear_library(CollectiveRun& run);

  Content& content_;
  DebugLines& debug_;
  std::optional<CollectiveRun> run_;
  Stage stage_ = Stage::version;
  std::optional<Columns> columns_;
  bool in_place_first_ = false;
  std::optional<Echo> echo_;
  std::vector<std::string> piece_;    ///< the start of a row that something broke into
  std::vector<std::string> command_;  ///< one that a script echoed, for the next test
};

}  // namespace shakedown::importer
