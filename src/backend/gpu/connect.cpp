#include "backend/gpu/connect.hpp"

#include <tuple>

#include "backend/gpu/check.hpp"
#include "backend/gpu/comm.hpp"

namespace shakedown::gpu {
namespace {

/// A Seat as other members see it.
struct Claim {
  bool joins = false;
  int group = 0;
  int order = 0;
};

struct Place {
  int rank = 0;
  int size = 0;
  std::size_t founder = 0;  ///< the job rank that makes the group's id
};

/// All members call, with equally many values. Returns them by job rank.
template <class T>
std::vector<T> gather_by_rank(World& world, const std::vector<T>& mine) {
  std::vector<T> all(mine.size() * world.members());
  for (std::size_t seat = 0; seat < mine.size(); ++seat) {
    const std::vector<T> theirs = world.all_gather(mine[seat]);
    for (std::size_t member = 0; member < theirs.size(); ++member)
      all[member * mine.size() + seat] = theirs[member];
  }
  return all;
}

Place place_of(std::size_t me, const std::vector<Claim>& claims) {
  Place place;
  for (std::size_t other = 0; other < claims.size(); ++other) {
    if (!claims[other].joins || claims[other].group != claims[me].group) continue;
    if (place.size++ == 0) place.founder = other;
    if (std::tie(claims[other].order, other) < std::tie(claims[me].order, me)) ++place.rank;
  }
  return place;
}

}  // namespace

std::vector<std::unique_ptr<Comm>> connect(World& world, std::span<const Seat> seats,
                                           const std::shared_ptr<CommWatch>& watch) {
  std::vector<Claim> mine;
  for (const Seat& seat : seats) mine.push_back({seat.group.has_value(), seat.group.value_or(0), seat.order});
  const std::vector<Claim> claims = gather_by_rank(world, mine);

  const std::size_t first = world.member() * seats.size();
  std::vector<Place> places(seats.size());
  std::vector<ncclUniqueId> my_ids(seats.size());
  world.together([&] {
    for (std::size_t seat = 0; seat < seats.size(); ++seat) {
      if (!seats[seat].group) continue;
      places[seat] = place_of(first + seat, claims);
      if (places[seat].founder == first + seat) nccl::check(ncclGetUniqueId(&my_ids[seat]));
    }
  });
  const std::vector<ncclUniqueId> ids = gather_by_rank(world, my_ids);

  std::vector<ncclComm_t> handles(seats.size());
  nccl::group([&] {
    for (std::size_t seat = 0; seat < seats.size(); ++seat) {
      if (!seats[seat].group) continue;
      const Place& place = places[seat];
      check(set_device(seats[seat].device->info().index));
      nccl::check(ncclCommInitRank(&handles[seat], place.size, ids[place.founder], place.rank));
    }
  });

  std::vector<std::unique_ptr<Comm>> comms;
  comms.reserve(handles.size());
  for (ncclComm_t handle : handles) {
    comms.push_back(handle == nullptr ? nullptr : std::make_unique<NcclComm>(handle, watch));
  }
  return comms;
}

}  // namespace shakedown::gpu
