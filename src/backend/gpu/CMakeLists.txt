shakedown_library(gpu
  SOURCES check.cpp device.cpp stream.cpp
  USES shakedown_platform CUDA::cudart_static shakedown::nccl)
