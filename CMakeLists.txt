cmake_minimum_required(VERSION 3.25)
project(shakedown VERSION 0.1.0 LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(SHAKEDOWN_CUDA AUTO CACHE STRING "Build the CUDA back end: ON, OFF or AUTO (when found)")
set(SHAKEDOWN_MPI AUTO CACHE STRING "Build with MPI: ON, OFF or AUTO (when found)")
set(SHAKEDOWN_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined")
option(SHAKEDOWN_WERROR "Treat warnings as errors" OFF)
option(SHAKEDOWN_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})

include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

add_subdirectory(src)
if(SHAKEDOWN_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
