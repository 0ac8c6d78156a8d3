if(NOT SHAKEDOWN_HAS_BLAS)
  return()
endif()

shakedown_library(linpack_reference SOURCES expectations.cpp reference.cpp
  USES shakedown_linpack shakedown_cpu_linalg shakedown_world GTest::gtest)
target_include_directories(shakedown_linpack_reference PUBLIC "${PROJECT_SOURCE_DIR}/tests")

shakedown_test(linpack_solver SOURCES solver_test.cpp USES shakedown_linpack_reference LABELS threads)
if(SHAKEDOWN_HAS_CUDA_LINALG)
  shakedown_test(linpack_gpu SOURCES gpu_solver_test.cpp gpu_strip_test.cpp
    USES shakedown_linpack_reference shakedown_gpu_linalg LABELS gpu)
endif()
