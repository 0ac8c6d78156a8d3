shakedown_library(gpu
  SOURCES
    backend.cpp check.cpp comm.cpp comm_factory.cpp comm_watch.cpp connect.cpp device.cpp nccl.cpp nccl_newer.cpp
    pattern_kernels.cu registration.cpp sharing.cpp stream.cpp
    device_api/all_reduce.cu device_api/all_to_all.cu device_api/gin_link.cu
  # NCCL comes first, because the toolkit may hold another version's headers.
  USES shakedown_platform shakedown::nccl CUDA::cudart_static)
# fmt 9 turns constexpr off under nvcc, which breaks its own C++20 code.
target_compile_definitions(shakedown_gpu PUBLIC "$<$<COMPILE_LANGUAGE:CUDA>:FMT_USE_CONSTEXPR=1>")

# Say what these NCCL headers are too old for.
file(STRINGS "${SHAKEDOWN_NCCL_INCLUDE_DIR}/nccl.h" nccl_code REGEX "^#define NCCL_VERSION_CODE ")
string(REGEX MATCH "[0-9]+" nccl_code "${nccl_code}")
target_compile_definitions(shakedown_gpu PUBLIC SHAKEDOWN_NCCL_CONFIGURED=${nccl_code})
file(STRINGS nccl_versions.hpp nccl_gates REGEX "^#define ")
foreach(gate IN LISTS nccl_gates)
  if(gate MATCHES " (2([0-9][0-9])0?([0-9]+)) +// (.*)$" AND nccl_code LESS CMAKE_MATCH_1)
    shakedown_missing(AUTO "${CMAKE_MATCH_4}: needs NCCL 2.${CMAKE_MATCH_2}.${CMAKE_MATCH_3}")
  endif()
endforeach()
