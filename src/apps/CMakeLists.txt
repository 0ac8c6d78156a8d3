shakedown_library(programs SOURCES programs.cpp USES shakedown_base)
shakedown_library(worker
  SOURCES worker.cpp worker_job.cpp worker_options.cpp worker_ranks.cpp
  USES shakedown_drill shakedown_programs shakedown_record shakedown_world CLI11::CLI11)
shakedown_program(shakedown
  SOURCES front_info.cpp front_main.cpp
  USES shakedown_inventory shakedown_programs shakedown_version)

shakedown_library(linpack_program
  SOURCES linpack_options.cpp linpack_plan.cpp linpack_program.cpp USES shakedown_worker shakedown_linpack)
if(SHAKEDOWN_HAS_CUDA_LINALG)
  shakedown_program(shakedown-linpack-cuda SOURCES linpack_gpu_main.cpp
    USES shakedown_linpack_program shakedown_gpu_linalg ALSO_AS rochpl)
endif()
if(SHAKEDOWN_HAS_BLAS)
  if(NOT SHAKEDOWN_HAS_CUDA)
    set(cpu_linpack_names rochpl)
  endif()
  shakedown_program(shakedown-linpack-cpu SOURCES linpack_cpu_main.cpp
    USES shakedown_linpack_program shakedown_cpu_linalg ALSO_AS ${cpu_linpack_names})
endif()
