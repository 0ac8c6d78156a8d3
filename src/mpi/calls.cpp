#include "mpi/calls.hpp"

#include <array>
#include <filesystem>
#include <utility>

#include "base/error.hpp"

namespace shakedown::mpi {

void fail(int status, std::source_location at) {
  std::array<char, MPI_MAX_ERROR_STRING> reason{};
  int length = 0;
  (void)MPI_Error_string(status, reason.data(), &length);  // if this fails too, the line must do
  throw CommError{"Test MPI failure {}:{} '{}'", std::filesystem::path{at.file_name()}.filename().string(),
                  at.line(), reason.data()};
}

bool test(std::span<MPI_Request> requests) {
  int done = 0;
  check(MPI_Testall(static_cast<int>(requests.size()), requests.data(), &done, MPI_STATUSES_IGNORE));
  return done != 0;
}

std::string library_version() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> banner{};
  int length = 0;
  check(MPI_Get_library_version(banner.data(), &length));
  const std::string whole = banner.data();
  return whole.substr(0, whole.find_first_of(",\n"));
}

// The new communicators inherit MPI_ERRORS_RETURN, which start-up sets on MPI_COMM_WORLD.

Communicator Communicator::of_job() {
  Communicator made;
  check(MPI_Comm_dup(MPI_COMM_WORLD, &made.handle_));
  return made;
}

Communicator Communicator::of_host() {
  Communicator made;
  check(MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &made.handle_));
  return made;
}

Communicator Communicator::split(int colour, int key) {
  Communicator made;
  check(MPI_Comm_split(MPI_COMM_WORLD, colour, key, &made.handle_));
  return made;
}

Communicator::Communicator(Communicator&& other) noexcept
    : handle_{std::exchange(other.handle_, MPI_COMM_NULL)} {}

Communicator::~Communicator() {
  // A broken job fails here too; the first error is the one to report.
  if (handle_ != MPI_COMM_NULL) (void)MPI_Comm_free(&handle_);
}

int Communicator::rank() const {
  int rank = 0;
  check(MPI_Comm_rank(handle_, &rank));
  return rank;
}

int Communicator::size() const {
  int size = 0;
  check(MPI_Comm_size(handle_, &size));
  return size;
}

}  // namespace shakedown::mpi
