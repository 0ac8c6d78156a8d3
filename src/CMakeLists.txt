# In order of level: a folder uses only those of the levels before it.
add_subdirectory(base)

add_subdirectory(record)
add_subdirectory(platform)
if(SHAKEDOWN_HAS_MPI)
  add_subdirectory(mpi)
endif()

add_subdirectory(linpack)
add_subdirectory(world)
add_subdirectory(backend/cpu)
if(SHAKEDOWN_HAS_BLAS)
  add_subdirectory(backend/cpu/linalg)
endif()
if(SHAKEDOWN_HAS_CUDA)
  add_subdirectory(backend/gpu)
endif()
if(SHAKEDOWN_HAS_CUDA_LINALG)
  add_subdirectory(backend/gpu/linalg)
endif()

add_subdirectory(apps)
