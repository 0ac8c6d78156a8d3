// Preloaded, it makes MPI_Allreduce never return.

#include <unistd.h>

extern "C" int MPI_Allreduce() {  // NOLINT(readability-identifier-naming): MPI's name
  for (;;) pause();
}
