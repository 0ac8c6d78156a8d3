#include "collectives/values.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <optional>

#include "base/error.hpp"

namespace shakedown::collectives {
namespace {

/// Takes a number off the front of `rest`.
template <class Number, class... Base>
std::optional<Number> take(std::string_view& rest, Base... base) {
  if (rest.starts_with('+')) rest.remove_prefix(1);
  Number number{};
  const auto [end, error] =
      std::from_chars(std::to_address(rest.begin()), std::to_address(rest.end()), number, base...);
  if (error != std::errc{}) return std::nullopt;
  rest.remove_prefix(end - rest.data());
  return number;
}

}  // namespace

Count parse_size(std::string_view given) {
  std::string_view rest = trim(given);
  const std::optional<double> number = take<double>(rest);
  const std::string unit = lower_case(trim(rest));
  const std::size_t prefix = unit.empty() ? 0 : std::string_view{"bkmg"}.find(unit.front());
  const bool letters = std::ranges::all_of(unit, [](char letter) { return letter >= 'a' && letter <= 'z'; });
  if (!number || std::isnan(*number) || *number < 0 || prefix == std::string_view::npos || !letters) {
    throw UsageError{"{} is not a size, such as 4096, 64K, 1.5M or 8G", quote(given)};
  }
  const double bytes = std::ldexp(*number, 10 * static_cast<int>(prefix));
  if (bytes > largest_size)
    throw UsageError{"{} is more than {}", quote(given), describe_bytes(largest_size)};
  return static_cast<Count>(bytes);
}

int parse_integer(std::string_view given, int least, int most) {
  const std::string lower = lower_case(trim(given));
  std::string_view rest = lower;
  int base = 10;
  if (rest.starts_with("0x") || rest.starts_with("0b")) {
    base = rest[1] == 'x' ? 16 : 2;
    rest.remove_prefix(2);
  }
  const std::optional<int> number = take<int>(rest, base);
  if (!number || !rest.empty() || *number < least || *number > most) {
    throw UsageError{"{} is not a whole number from {} to {}", quote(given), least, most};
  }
  return *number;
}

double parse_real(std::string_view given, double least, double most) {
  std::string_view rest = trim(given);
  const std::optional<double> number = take<double>(rest);
  if (!number || !rest.empty() || std::isnan(*number) || *number < least || *number > most) {
    throw UsageError{"{} is not a number from {} to {}", quote(given), least, most};
  }
  return *number;
}

bool parse_switch(std::string_view given) { return parse_integer(given, 0, 1) == 1; }

std::size_t parse_choice(std::string_view given, const std::vector<std::string_view>& names) {
  const auto found = std::ranges::find(names, lower_case(trim(given)));
  if (found != names.end()) return found - names.begin();
  std::string list;
  for (const std::string_view name : names) list += text("{}{}", list.empty() ? "" : ", ", name);
  throw UsageError{"{} is not one of {}", quote(given), list};
}

std::string lower_case(std::string_view given) {
  std::string lower;
  for (const char letter : given)
    lower += static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

std::string_view trim(std::string_view given) {
  constexpr std::string_view blanks = " \t\r\n";
  const std::size_t first = given.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return given.substr(first, given.find_last_not_of(blanks) - first + 1);
}

std::vector<std::string_view> split_at_commas(std::string_view given) {
  std::vector<std::string_view> parts;
  for (std::size_t start = 0; start <= given.size(); start += parts.back().size() + 1) {
    parts.push_back(given.substr(start, given.find(',', start) - start));
  }
  return parts;
}

void blame(std::string_view culprit, const std::function<void()>& parse) {
  try {
    parse();
  } catch (const UsageError& error) {
    throw UsageError{"{}: {}", culprit, error.what()};
  }
}

}  // namespace shakedown::collectives
