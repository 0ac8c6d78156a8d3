shakedown_library(mpi SOURCES calls.cpp USES shakedown_base MPI::MPI_CXX)
