#include "import/source.hpp"

#include <algorithm>

#include "base/descriptor.hpp"
#include "record/document.hpp"

namespace shakedown::importer {

Source::Source(std::istream& log) : log_{log}, block_(std::size_t{1} << 16U) {}

Source::int_type Source::underflow() {
  while (gptr() == egptr() && log_) {
    log_.read(block_.data(), std::ssize(block_));
    if (log_.bad()) throw UsageError{"{}", describe_errno()};
    char* const first = block_.data();
    char* last = first + log_.gcount();
    if (std::string_view{first, last}.find('\0') != std::string_view::npos)
      last = std::remove(first, last, '\0');
    std::transform(first, last, first, [](char letter) { return letter == '\r' ? '\n' : letter; });
    setg(first, first, last);
  }
  return gptr() == egptr() ? traits_type::eof() : traits_type::to_int_type(*gptr());
}

bool Source::starts_json() {
  constexpr std::string_view blanks = " \t\n";
  const auto is_padding = [&](int byte) {
    return byte >= 0x80 || blanks.find(static_cast<char>(byte)) != std::string_view::npos;
  };
  while (is_padding(sgetc())) sbumpc();
  const std::string_view start = unread();
  const std::size_t second = start.find_first_not_of(blanks, 1);
  if (!start.starts_with('{') || second == std::string_view::npos || start[second] != '"') return false;
  // A text log may begin with some other program's line of JSON.
  const std::string_view first = start.substr(0, start.find('\n'));
  const bool is_whole_line = first.size() < start.size() && first[first.find_last_not_of(blanks)] == '}';
  return !is_whole_line || first.find("\"minimum_bytes\"") != std::string_view::npos ||
         record::looks_like_record(first);
}

std::optional<std::string_view> Source::next_line() {
  line_.clear();
  while (sgetc() != traits_type::eof()) {
    const std::string_view rest = unread();
    const std::string_view piece = rest.substr(0, rest.find('\n'));
    const bool ends = piece.size() < rest.size();
    gbump(static_cast<int>(piece.size()) + (ends ? 1 : 0));
    if (ends && line_.empty()) return piece;
    line_ += piece.substr(0, block_.size() - line_.size());
    if (ends) return line_;
  }
  return line_.empty() ? std::nullopt : std::optional<std::string_view>{line_};
}

}  // namespace shakedown::importer
