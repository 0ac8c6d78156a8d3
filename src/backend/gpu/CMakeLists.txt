shakedown_library(gpu
  SOURCES backend.cpp check.cpp comm.cpp comm_watch.cpp connect.cpp device.cpp nccl.cpp sharing.cpp stream.cpp
  USES shakedown_platform CUDA::cudart_static shakedown::nccl)
