if(gpu STREQUAL "cuda")
  shakedown_use_special_targets(90a)
  if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12.9)
    shakedown_use_special_targets(100f 103f 120f 121f)
  endif()
endif()

shakedown_library(${gpu}_probes SOURCES kernels.cpp launches.cu units.cu USES shakedown_${gpu}_linalg)
shakedown_kernels(shakedown_${gpu}_probes ${gpu})
