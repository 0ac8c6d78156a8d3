# In order of level: a folder uses only those of the levels before it.
add_subdirectory(base)

add_subdirectory(platform)
if(SHAKEDOWN_HAS_MPI)
  add_subdirectory(mpi)
endif()

add_subdirectory(world)
add_subdirectory(backend/cpu)
if(SHAKEDOWN_HAS_CUDA)
  add_subdirectory(backend/gpu)
endif()
