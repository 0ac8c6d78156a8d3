#include "backend/gpu/connect.hpp"

#include <tuple>

#include "backend/gpu/check.hpp"
#include "backend/gpu/comm.hpp"
#include "backend/gpu/nccl_newer.hpp"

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
  const std::vector<Claim> claims = world.concatenate(mine);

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
  const std::vector<ncclUniqueId> ids = world.concatenate(my_ids);

  std::vector<ncclComm_t> handles(seats.size());
  nccl::group([&] {
    for (std::size_t seat = 0; seat < seats.size(); ++seat) {
      if (!seats[seat].group) continue;
      const Place& place = places[seat];
      check(set_device(seats[seat].device->info().index));
      if (const std::optional<int> policy = seats[seat].cta_policy) {
        nccl::init_with_policy(&handles[seat], place.size, ids[place.founder], place.rank, *policy);
      } else {
        nccl::check(ncclCommInitRank(&handles[seat], place.size, ids[place.founder], place.rank));
      }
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
