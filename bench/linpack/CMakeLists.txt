shakedown_library(linpack_cost_model SOURCES cost_model.cpp USES shakedown_linpack shakedown_world)

if(SHAKEDOWN_HAS_BLAS)
  shakedown_program(linpack_overlap_bench SOURCES overlap.cpp USES shakedown_linpack_cost_model shakedown_cpu_linalg)
endif()
if(SHAKEDOWN_HAS_CUDA_LINALG AND TARGET CUDA::cusolver)
  shakedown_program(linpack_gpu_bench SOURCES cuda_peers.cpp gpu.cpp
    USES shakedown_linpack_cost_model shakedown_gpu_linalg CUDA::cusolver)
endif()
