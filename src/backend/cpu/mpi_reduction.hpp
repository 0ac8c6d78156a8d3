#pragma once

#include <map>
#include <utility>

#include "mpi/calls.hpp"
#include "platform/data_type.hpp"

namespace shakedown::cpu {

struct MpiReduction {
  MPI_Datatype type;
  MPI_Op op;
};

/// MPI's own operations where they compute what NCCL's do, and ours elsewhere.
class MpiReductions {
 public:
  MpiReductions() = default;
  MpiReductions(const MpiReductions&) = delete;
  MpiReductions& operator=(const MpiReductions&) = delete;
  ~MpiReductions();

  MpiReduction get(DataType type, ReduceOp op);

 private:
  std::map<std::pair<DataType, ReduceOp>, MPI_Op> own_;
};

}  // namespace shakedown::cpu
