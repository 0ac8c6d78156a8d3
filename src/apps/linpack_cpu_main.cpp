#include "apps/linpack_program.hpp"
#include "backend/cpu/backend.hpp"
#include "backend/cpu/linalg/linalg.hpp"

int main(int count, char** arguments) {
  using namespace shakedown;
  const auto make_backend = [](const BackendOptions& options) { return cpu::make_backend(options); };
  return apps::run_linpack({arguments, arguments + count}, {"cpu", make_backend}, cpu::make_linalg);
}
