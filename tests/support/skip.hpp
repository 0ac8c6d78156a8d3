#pragma once

// Macros, because skipping returns from the test.

#include <gtest/gtest.h>

#include <filesystem>

#include "support/process.hpp"

#define SKIP_UNLESS(condition, reason) \
  if (!(condition)) GTEST_SKIP() << (reason)

#define SKIP_WITHOUT_MPI() SKIP_UNLESS(::shakedown::test::has_mpi(), "this build has no MPI")
#define SKIP_WITHOUT_GPU() SKIP_UNLESS(::shakedown::test::has_gpu(), "no GPU, or no back end for it")
#define SKIP_WITHOUT_FILE(path) SKIP_UNLESS(std::filesystem::exists(path), "there is no ") << (path)
