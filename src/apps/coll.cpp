#include "apps/coll.hpp"

#include <filesystem>
#include <iostream>

#include "apps/coll_programs.hpp"

namespace shakedown::apps {
namespace {

std::unique_ptr<Program> choose_program(std::span<char*> arguments, std::string_view backend) {
  const std::string name = std::filesystem::path{arguments.front()}.filename();
  if (stem_of(name) == "comm_ops") return make_comm_ops_program();
  if (name.starts_with("gin")) return make_gin_program();
  return make_collectives_program(arguments, backend);
}

}  // namespace

collectives::Job job_of(const Member& member) {
  return {member.world,   member.backend,  member.devices, member.ranks,
          member.notices, member.recorder, std::cout,      std::cerr};
}

int run_collectives(std::span<char*> arguments, const BackendChoice& backend) {
  return run_worker(arguments, "coll", backend, *choose_program(arguments, backend.name));
}

}  // namespace shakedown::apps
