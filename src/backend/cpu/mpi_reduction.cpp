#include "backend/cpu/mpi_reduction.hpp"

#include <array>

#include "backend/cpu/arithmetic.hpp"

namespace shakedown::cpu {
namespace {

// MPI passes no context to an operation, so each pair of type and operation needs a function of its own.
template <DataType Type, ReduceOp Op>
// NOLINTNEXTLINE(readability-non-const-parameter): the signature is MPI's
void apply(void* in, void* in_out, int* count, MPI_Datatype* /*type*/) {
  combine(in_out, std::array<const void*, 2>{in, in_out}, *count, Type, Op);
}

template <DataType Type>
MPI_User_function* own_function(ReduceOp op) {
  if (op == ReduceOp::prod) return apply<Type, ReduceOp::prod>;
  if (op == ReduceOp::max) return apply<Type, ReduceOp::max>;
  if (op == ReduceOp::min) return apply<Type, ReduceOp::min>;
  return apply<Type, ReduceOp::sum>;
}

/// Null where MPI's operation serves.
MPI_User_function* own_function(DataType type, ReduceOp op) {
  using enum DataType;
  if (type == float16) return own_function<float16>(op);
  if (type == bfloat16) return own_function<bfloat16>(op);
  if (type == float8_e4m3) return own_function<float8_e4m3>(op);
  if (type == float8_e5m2) return own_function<float8_e5m2>(op);
  if (type == float8_e4m3_fnuz) return own_function<float8_e4m3_fnuz>(op);
  if (type == float8_e5m2_fnuz) return own_function<float8_e5m2_fnuz>(op);
  // The vector code of Open MPI 4.1 saturates sums of bytes, where NCCL wraps.
  if (size_of(type) == 1 && op == ReduceOp::sum) return apply<uint8, ReduceOp::sum>;
  // MPICH 4.0 compares unsigned integers as if they had a sign.
  if (op == ReduceOp::max || op == ReduceOp::min) {
    if (type == uint8) return own_function<uint8>(op);
    if (type == uint32) return own_function<uint32>(op);
    if (type == uint64) return own_function<uint64>(op);
  }
  return nullptr;
}

MPI_Datatype mpi_type(DataType type) {
  using enum DataType;
  if (type == int8) return MPI_INT8_T;
  if (type == int32) return MPI_INT32_T;
  if (type == uint32) return MPI_UINT32_T;
  if (type == int64) return MPI_INT64_T;
  if (type == uint64) return MPI_UINT64_T;
  if (type == float32) return MPI_FLOAT;
  if (type == float64) return MPI_DOUBLE;
  return size_of(type) == 2 ? MPI_UINT16_T : MPI_UINT8_T;
}

MPI_Op mpi_op(ReduceOp op) {
  if (op == ReduceOp::prod) return MPI_PROD;
  if (op == ReduceOp::max) return MPI_MAX;
  if (op == ReduceOp::min) return MPI_MIN;
  return MPI_SUM;
}

}  // namespace

MpiReductions::~MpiReductions() {
  // A broken job fails here too; the first error is the one to report.
  for (auto& [key, op] : own_) (void)MPI_Op_free(&op);
}

MpiReduction MpiReductions::look_up(DataType type, ReduceOp op) {
  MPI_User_function* function = own_function(type, op);
  if (function == nullptr) return {mpi_type(type), mpi_op(op)};
  const auto [entry, is_new] = own_.try_emplace({type, op}, MPI_OP_NULL);
  if (is_new) mpi::check(MPI_Op_create(function, /*commute=*/1, &entry->second));
  return {mpi_type(type), entry->second};
}

}  // namespace shakedown::cpu
