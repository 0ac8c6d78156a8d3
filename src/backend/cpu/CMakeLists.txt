shakedown_library(cpu
  SOURCES arithmetic.cpp backend.cpp comm.cpp device.cpp pairwise_channel.cpp pattern_kernels.cpp
    stream.cpp transport.cpp
  USES shakedown_platform)
if(SHAKEDOWN_HAS_MPI)
  target_sources(shakedown_cpu PRIVATE mpi_channel.cpp mpi_reduction.cpp network_mpi.cpp)
  target_link_libraries(shakedown_cpu PRIVATE shakedown_mpi)
else()
  target_sources(shakedown_cpu PRIVATE network_none.cpp)
endif()
