shakedown_library(mpi SOURCES calls.cpp USES shakedown_base MPI::MPI_CXX)
target_compile_definitions(shakedown_mpi PUBLIC MPICH_SKIP_MPICXX OMPI_SKIP_MPICXX)
