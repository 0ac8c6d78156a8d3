#include "benchmarks/linpack/grid.hpp"

#include <algorithm>
#include <vector>

namespace shakedown::linpack {
namespace {

/// Libraries connect two ranks when they first talk, and size their buffers by what is sent. Which ranks
/// exchange rows depends on the pivots, so all pairs talk once before any clock runs.
void introduce(Comm& comm, Engine& engine) {
  constexpr Count bytes = 64 * kibibyte;
  const Buffer<std::byte> buffer{engine.device, bytes * comm.size()};
  std::byte* const mine = buffer.data() + comm.rank() * bytes;
  std::vector<Send> sends;
  std::vector<Receive> receives;
  for (int peer = 0; peer < comm.size(); ++peer) {
    if (peer == comm.rank()) continue;
    sends.push_back({mine, bytes, peer});
    receives.push_back({buffer.data() + peer * bytes, bytes, peer});
  }
  Stream& stream = *engine.urgent.stream;
  stream.fill(mine, std::byte{1}, bytes);
  comm.exchange(sends, receives, stream);
  stream.synchronize();
}

}  // namespace

LinalgShapes common_shapes(World& world, const Engine& engine) {
  const std::vector<LinalgShapes> all = world.all_gather(engine.urgent.linalg->shapes());
  LinalgShapes common = std::ranges::min(
      all, {}, [](const LinalgShapes& its) { return std::pair{its.strip_rows, its.overlaps}; });
  // Every GPU has FP16.
  const auto differs = [&](const LinalgShapes& its) { return its.mixed.updates != common.mixed.updates; };
  if (std::ranges::any_of(all, differs)) common.mixed.updates = DataType::float16;
  return common;
}

std::optional<GridPosition> position_of(int rank, const GridMap& map) {
  if (rank >= map.p * map.q) return std::nullopt;
  if (!map.by_columns) return GridPosition{rank / map.q, rank % map.q};
  const int tile_p = map.tile_p > 0 ? map.tile_p : map.p;
  const int tile_q = map.tile_q > 0 ? map.tile_q : map.q;
  const int tile = rank / (tile_p * tile_q);
  const int inside = rank % (tile_p * tile_q);
  const int tiles_down = map.p / tile_p;
  return GridPosition{tile % tiles_down * tile_p + inside % tile_p,
                      tile / tiles_down * tile_q + inside / tile_p};
}

std::optional<Grid> connect_grid(World& world, Backend& backend, Engine& engine, const GridMap& map) {
  world.progress("connecting the grid");
  const std::optional<GridPosition> me = position_of(world.member(), map);
  Grid grid{.me = me.value_or(GridPosition{})};
  const auto connect = [&](int ranks, int group, int order) -> std::unique_ptr<Comm> {
    if (ranks == 1) return nullptr;
    const Seat seat{
        .device = &engine.device, .group = me ? std::optional{group} : std::nullopt, .order = order};
    std::unique_ptr<Comm> comm = std::move(backend.connect(world, {&seat, 1}, Waiting::sleep).front());
    if (comm) world.abort_on_error([&] { introduce(*comm, engine); });
    return comm;
  };
  grid.along_row = connect(map.q, grid.me.row, grid.me.column);
  grid.along_column = connect(map.p, grid.me.column, grid.me.row);
  if (!me) return std::nullopt;
  return grid;
}

}  // namespace shakedown::linpack
