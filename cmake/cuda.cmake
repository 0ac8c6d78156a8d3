# Enables CUDA if both the toolkit and NCCL are here.

find_program(SHAKEDOWN_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin)
if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  if(NOT SHAKEDOWN_NVCC)
    shakedown_missing("${SHAKEDOWN_CUDA}" "the CUDA back end: no nvcc found (install the CUDA toolkit, 12 or later)")
    return()
  endif()
  set(CMAKE_CUDA_COMPILER "${SHAKEDOWN_NVCC}" CACHE FILEPATH "CUDA compiler")
endif()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  # A machine with a GPU builds for it. Elsewhere: Ampere and Hopper, and PTX for Turing and all that follows.
  if(EXISTS /dev/nvidiactl)
    set(CMAKE_CUDA_ARCHITECTURES native CACHE STRING "GPU architectures")
  else()
    set(CMAKE_CUDA_ARCHITECTURES 75-virtual 80-real 90 CACHE STRING "GPU architectures")
  endif()
endif()
enable_language(CUDA)
find_package(CUDAToolkit 12 REQUIRED)

set(nccl_hints ${NCCL_HOME} $ENV{NCCL_HOME} "${CUDAToolkit_LIBRARY_DIR}/.." "${CUDAToolkit_BIN_DIR}/..")
find_path(SHAKEDOWN_NCCL_INCLUDE_DIR nccl.h HINTS ${nccl_hints} PATH_SUFFIXES include)
find_library(SHAKEDOWN_NCCL_LIBRARY NAMES nccl libnccl.so.2 NAMES_PER_DIR HINTS ${nccl_hints} PATH_SUFFIXES lib lib64)
if(NOT SHAKEDOWN_NCCL_INCLUDE_DIR OR NOT SHAKEDOWN_NCCL_LIBRARY)
  shakedown_missing("${SHAKEDOWN_CUDA}" "the CUDA back end: no NCCL found (install libnccl-dev, or set NCCL_HOME)")
  return()
endif()
add_library(shakedown::nccl UNKNOWN IMPORTED)
set_target_properties(shakedown::nccl PROPERTIES
  IMPORTED_LOCATION "${SHAKEDOWN_NCCL_LIBRARY}"
  INTERFACE_INCLUDE_DIRECTORIES "${SHAKEDOWN_NCCL_INCLUDE_DIR}")
set(SHAKEDOWN_HAS_CUDA ON)

if(TARGET CUDA::cublas)
  set(SHAKEDOWN_HAS_CUDA_LINALG ON)
else()
  shakedown_missing(AUTO "Linpack on CUDA: no cuBLAS found (install the CUDA toolkit's libcublas-dev)")
endif()
