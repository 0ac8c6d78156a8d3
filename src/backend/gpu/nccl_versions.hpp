#pragma once

// The first NCCL with each feature that we use and 2.14 lacks. The code's gates and the list that configure
// prints both come from these lines.

// NOLINTBEGIN(modernize-macro-to-enum): the preprocessor compares them
#define SHAKEDOWN_NCCL_REGISTRATION 21900   // buffer registration (-R 1)
#define SHAKEDOWN_NCCL_SCALABLE_INIT 22300  // the library's own init and split in comm_ops_perf
#define SHAKEDOWN_NCCL_FP8 22400            // the fp8 types
#define SHAKEDOWN_NCCL_WINDOWS 22700        // symmetric windows (-R 2)
#define SHAKEDOWN_NCCL_CTA_POLICY 22700     // CTA policies (-x)
#define SHAKEDOWN_NCCL_SHRINK 22700         // comm_ops_perf shrink
#define SHAKEDOWN_NCCL_ZERO_CTA 22800       // the zero-CTA policy (-x 2)
#define SHAKEDOWN_NCCL_DEALING 22800        // the library's own all-to-all, gather and scatter
#define SHAKEDOWN_NCCL_DEVICE_API 22800     // our own kernels (-D)
#define SHAKEDOWN_NCCL_GIN 22807            // alltoall over GIN (-D 3 and 4)
#define SHAKEDOWN_NCCL_PROPERTIES 22900     // asking which parts of the device API the hardware has
#define SHAKEDOWN_NCCL_GROW 22900           // comm_ops_perf grow
#define SHAKEDOWN_NCCL_GIN_PROGRAMS 23007   // the GIN programs
// NOLINTEND(modernize-macro-to-enum)
