shakedown_library(gpu_linalg
  SOURCES blas.cpp linalg.cpp matrix_kernels.cu stepped_strip.cu substitute.cu whole_strip.cu
  USES shakedown_gpu CUDA::cublas)
