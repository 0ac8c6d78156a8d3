#include "support/records.hpp"

#include "support/process.hpp"

namespace shakedown::test {

nlohmann::json read_record(const Path& path) { return nlohmann::json::parse(read_file(path)); }

bool has_schema_checker() { return std::filesystem::exists(SHAKEDOWN_JSONSCHEMA); }

::testing::AssertionResult follows_schema(const Path& record) {
  const Outcome checked =
      run({.words = {SHAKEDOWN_JSONSCHEMA, "-i", record, source_file("src/record/record.schema.json")}});
  return ::testing::AssertionResult{checked.status == 0} << checked;
}

}  // namespace shakedown::test
