#include "backend/cpu/network.hpp"
#include "base/error.hpp"

namespace shakedown::cpu {

std::unique_ptr<Network> join_network(int /*ranks_per_process*/, Count /*longest_message*/) {
  throw CannotRun{"this build has no MPI, so it cannot connect processes"};
}

std::map<std::string, std::string> network_versions() { return {}; }

}  // namespace shakedown::cpu
