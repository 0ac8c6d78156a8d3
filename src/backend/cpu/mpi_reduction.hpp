#pragma once

#include <map>
#include <optional>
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

  MpiReduction get(DataType type, ReduceOp op) {
    if (latest_key_ != Key{type, op}) {
      latest_ = look_up(type, op);
      latest_key_ = {type, op};
    }
    return latest_;
  }

 private:
  using Key = std::pair<DataType, ReduceOp>;

  MpiReduction look_up(DataType type, ReduceOp op);

  std::optional<Key> latest_key_;
  MpiReduction latest_{};
  std::map<Key, MPI_Op> own_;
};

}  // namespace shakedown::cpu
