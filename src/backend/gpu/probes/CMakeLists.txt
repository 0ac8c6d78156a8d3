# The newest matrix instructions exist only in the targets for one GPU (sm_90a) or one family (sm_100f). So this
# folder is compiled for those in place of the plain ones. Its PTX stays plain, for later GPUs.
if(gpu STREQUAL "cuda")
  set(special_targets 90a)
  if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12.9)
    list(APPEND special_targets 100f 103f 120f 121f)
  endif()
  foreach(special IN LISTS special_targets)
    string(REGEX MATCH "[0-9]+" plain ${special})
    string(REGEX REPLACE "arch=compute_${plain},code=sm_${plain}( |$)" "arch=compute_${special},code=sm_${special} "
      CMAKE_CUDA_FLAGS "${CMAKE_CUDA_FLAGS}")
    list(TRANSFORM CMAKE_CUDA_ARCHITECTURES REPLACE "^${plain}$" "${plain}-real;${plain}-virtual")
    list(TRANSFORM CMAKE_CUDA_ARCHITECTURES REPLACE "^${plain}-real$" "${special}-real")
  endforeach()
endif()

shakedown_library(${gpu}_probes SOURCES kernels.cpp launches.cu units.cu USES shakedown_${gpu}_linalg)
shakedown_kernels(shakedown_${gpu}_probes ${gpu})
