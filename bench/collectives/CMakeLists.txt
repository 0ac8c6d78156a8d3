if(SHAKEDOWN_GPUS)
  shakedown_program(coll_pattern_bench SOURCES patterns.cpp USES shakedown_collectives shakedown_gpu)
endif()
if(SHAKEDOWN_HAS_MPI)
  shakedown_program(coll_bare_mpi_bench SOURCES bare_mpi.cpp USES shakedown_base MPI::MPI_CXX)
  shakedown_program(coll_cpu_overhead_bench SOURCES cpu_overhead.cpp
    USES shakedown_collectives shakedown_cpu shakedown_mpi shakedown_world)
endif()
