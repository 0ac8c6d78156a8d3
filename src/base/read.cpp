#include "base/read.hpp"

#include <algorithm>
#include <array>
#include <fstream>

#include "base/descriptor.hpp"
#include "base/error.hpp"

namespace shakedown {

namespace {

std::string as_typed(std::string_view saved) {
  using Spelling = std::pair<std::string_view, std::string_view>;
  constexpr auto spellings = std::to_array<Spelling>(
      {{"\r\n", "\n"}, {"\r", "\n"}, {"\u00a0", " "}, {"\u202f", " "}, {"\ufeff", ""}});
  std::string plain;
  while (!saved.empty()) {
    const auto* found =
        std::ranges::find_if(spellings, [&](const Spelling& one) { return saved.starts_with(one.first); });
    const auto [old, now] =
        found != spellings.end() ? *found : Spelling{saved.substr(0, 1), saved.substr(0, 1)};
    plain += now;
    saved.remove_prefix(old.size());
  }
  return plain;
}

}  // namespace

std::string read_text_file(const std::string& path, Count most_bytes) {
  std::ifstream stream{path, std::ios::binary};
  std::string content;
  for (std::array<char, 65536> block{}; stream && std::ssize(content) <= most_bytes;) {
    stream.read(block.data(), block.size());
    content.append(block.data(), stream.gcount());
  }
  if (std::ssize(content) > most_bytes)
    throw UsageError{"{} is larger than {}", quote(path), describe_bytes(most_bytes)};
  if (!stream.eof()) throw UsageError{"cannot read {}: {}", quote(path), describe_errno()};
  return as_typed(content);
}

}  // namespace shakedown
