set(cuda_blas CUDA::cublas CUDA::cublasLt)
set(cuda_tuning frugal_gemm_cuda.cpp)
set(hip_blas shakedown::rocblas)
shakedown_library(${gpu}_linalg
  SOURCES blas.cpp generate.cu invert.cu linalg.cpp matrix_kernels.cu stepped_strip.cu substitute.cu whole_strip.cu
    ${${gpu}_tuning}
  USES shakedown_${gpu} ${${gpu}_blas})
shakedown_kernels(shakedown_${gpu}_linalg ${gpu})
