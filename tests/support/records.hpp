#pragma once

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "support/files.hpp"

namespace shakedown::test {

/// Throws if the file is missing or is not JSON.
nlohmann::json read_record(const Path& path);

/// Whether the program `jsonschema` is installed.
bool has_schema_checker();
::testing::AssertionResult follows_schema(const Path& record);

}  // namespace shakedown::test
