if(NOT SHAKEDOWN_HAS_BLAS)
  return()
endif()

shakedown_library(linpack_reference SOURCES expectations.cpp reference.cpp
  USES shakedown_linpack shakedown_cpu_linalg shakedown_world GTest::gtest)
target_include_directories(shakedown_linpack_reference PUBLIC "${PROJECT_SOURCE_DIR}/tests")

shakedown_test(linpack_solver SOURCES solver_test.cpp USES shakedown_linpack_reference LABELS threads)
shakedown_test(linpack SOURCES hpl_dat_test.cpp layout_test.cpp program_test.cpp runner_test.cpp
  USES shakedown_cpu_linalg shakedown_linpack shakedown_world shakedown_test_support)
add_dependencies(shakedown_linpack_test shakedown shakedown-linpack-cpu)
if(SHAKEDOWN_GPUS_WITH_BLAS)
  list(GET SHAKEDOWN_GPUS_WITH_BLAS 0 gpu)
  shakedown_test(linpack_gpu SOURCES gpu_program_test.cpp gpu_solver_test.cpp gpu_strip_test.cpp
    USES shakedown_linpack_reference shakedown_gpu_linalg shakedown_test_support LABELS gpu)
  if(gpu STREQUAL "cuda")
    target_sources(shakedown_linpack_gpu_test PRIVATE gpu_hopper_test.cpp)
  endif()
  shakedown_test(linpack_gpu_grid SOURCES gpu_grid_test.cpp
    USES shakedown_linpack_reference shakedown_gpu_linalg shakedown_test_support LABELS gpu)
  add_dependencies(shakedown_linpack_test shakedown-linpack-${gpu})
  add_dependencies(shakedown_linpack_gpu_test shakedown-linpack-${gpu})
endif()
