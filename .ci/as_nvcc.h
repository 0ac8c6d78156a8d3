// For clang-tidy: clang defines this as nothing, but NCCL's headers test its value.
#undef __CUDACC__
#define __CUDACC__ 1
