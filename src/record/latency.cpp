#include "record/latency.hpp"

#include <charconv>

#include "base/format.hpp"

namespace shakedown::record {
namespace {

constexpr std::string_view before_latency = "the rate at ";
constexpr std::string_view after_latency = " us, by ";

}  // namespace

std::string source_of_latency(double most_us, const std::string& source) {
  return text("{}{:g}{}{}", before_latency, most_us, after_latency, source);
}

Comparison in_own_unit(Comparison comparison) {
  const std::string_view source = comparison.source;
  if (comparison.basis != Basis::contract || !source.starts_with(before_latency)) return comparison;
  const std::string_view rest = source.substr(before_latency.size());
  double most_us = 0;
  const char* const end = std::from_chars(rest.begin(), rest.end(), most_us).ptr;
  if (!std::string_view{end, rest.end()}.starts_with(after_latency)) return comparison;
  comparison.measured = most_us * comparison.expected / comparison.measured;
  comparison.expected = most_us;
  comparison.tolerance = 1 - 1 / (1 - comparison.tolerance);
  comparison.unit = "us";
  comparison.source = std::string{end + after_latency.size(), rest.end()};
  return comparison;
}

}  // namespace shakedown::record
