# Finds what the build needs, and sets SHAKEDOWN_HAS_MPI, _BLAS, _CUDA and _CUDA_LINALG.

# Reports an optional part that is missing: fatal if the user asked for it.
function(shakedown_missing setting what)
  if(setting STREQUAL "AUTO")
    message(STATUS "shakedown: leaving out ${what}")
  else()
    message(FATAL_ERROR "shakedown: cannot build ${what}")
  endif()
endfunction()

find_package(Threads REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(CLI11 2.1 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)

set(SHAKEDOWN_HAS_MPI OFF)
if(SHAKEDOWN_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
  if(MPI_CXX_FOUND)
    set(SHAKEDOWN_HAS_MPI ON)
  else()
    shakedown_missing("${SHAKEDOWN_MPI}" "runs across hosts: no MPI found (install libopenmpi-dev)")
  endif()
endif()

set(SHAKEDOWN_HAS_BLAS OFF)
find_library(SHAKEDOWN_OPENBLAS_LIBRARY openblas)
find_path(SHAKEDOWN_OPENBLAS_INCLUDE_DIR openblas_config.h PATH_SUFFIXES openblas)
if(SHAKEDOWN_OPENBLAS_LIBRARY AND SHAKEDOWN_OPENBLAS_INCLUDE_DIR)
  set(SHAKEDOWN_HAS_BLAS ON)
  add_library(shakedown::openblas UNKNOWN IMPORTED)
  set_target_properties(shakedown::openblas PROPERTIES
    IMPORTED_LOCATION "${SHAKEDOWN_OPENBLAS_LIBRARY}"
    INTERFACE_INCLUDE_DIRECTORIES "${SHAKEDOWN_OPENBLAS_INCLUDE_DIR}")
else()
  shakedown_missing(AUTO "Linpack on the CPU: no OpenBLAS found (install libopenblas-dev)")
endif()

set(SHAKEDOWN_HAS_CUDA OFF)
set(SHAKEDOWN_HAS_CUDA_LINALG OFF)
if(SHAKEDOWN_CUDA)
  include(${CMAKE_CURRENT_LIST_DIR}/cuda.cmake)
endif()
