#include "record/file.hpp"

#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <memory>
#include <sstream>
#include <system_error>

#include "base/error.hpp"

namespace shakedown::record {
namespace {

namespace fs = std::filesystem;

std::error_code last_error() { return {errno, std::generic_category()}; }

struct Close {
  // Everything was flushed, and checked, before.
  void operator()(std::FILE* file) const noexcept { (void)std::fclose(file); }
};

std::error_code write_new(const fs::path& path, std::string_view content, bool durable) {
  // "x" refuses a file that exists, so a link planted in a shared folder is never written through.
  const std::unique_ptr<std::FILE, Close> file{std::fopen(path.c_str(), "wxe")};
  const bool written = file && std::fwrite(content.data(), 1, content.size(), file.get()) == content.size() &&
                       std::fflush(file.get()) == 0 && (!durable || fsync(fileno(file.get())) == 0);
  return written ? std::error_code{} : last_error();
}

fs::path follow_links(fs::path path) {
  constexpr int most_links = 40;  // as the kernel; a loop is refused later
  std::error_code unreadable;
  for (int links = 0; links < most_links && fs::is_symlink(path, unreadable); ++links) {
    path = path.parent_path() / fs::read_symlink(path, unreadable);
  }
  return path;
}

}  // namespace

AtomicFile::AtomicFile(const fs::path& path)
    : path_{follow_links(path)},
      temporary_{path_.parent_path() / text(".shakedown-{}-{:x}.tmp", getpid(),
                                            std::chrono::steady_clock::now().time_since_epoch().count())} {}

void AtomicFile::require_writable() const {
  const auto refuse = [&](std::string_view reason) {
    throw UsageError{"cannot write {}: {}", quote(path_.string()), reason};
  };
  std::error_code error;
  const fs::file_status status = fs::status(path_, error);
  if (!fs::status_known(status)) refuse(error.message());
  if (!path_.has_filename() || (fs::exists(status) && !fs::is_regular_file(status))) {
    refuse("it is not a regular file");
  }
  if (fs::exists(status) && access(path_.c_str(), W_OK) != 0) refuse(last_error().message());

  const std::error_code trial = write_new(temporary_, "{}", /*durable=*/false);
  fs::remove(temporary_, error);
  if (trial) refuse(trial.message());
}

void AtomicFile::replace(std::string_view content, bool durable, const std::function<bool()>& is_wanted) {
  std::error_code error = write_new(temporary_, content, durable);
  if (std::error_code absent; !error && fs::exists(path_, absent)) {
    fs::permissions(temporary_, fs::status(path_, absent).permissions(), absent);
  }
  const fs::file_time_type written = error ? written_ : fs::last_write_time(temporary_, error);
  if (!error && is_wanted && !is_wanted()) {
    fs::remove(temporary_, error);
    return;
  }
  if (!error) fs::rename(temporary_, path_, error);
  if (!error) {
    written_ = written;
    return;
  }
  const std::string reason = error.message();
  fs::remove(temporary_, error);
  throw CannotRun{"cannot write {}: {}", quote(path_.string()), reason};
}

std::string AtomicFile::read() const {
  std::ostringstream content;
  content << std::ifstream{path_}.rdbuf();
  return content.str();
}

bool AtomicFile::replaced_by_another() const {
  std::error_code missing;
  return fs::last_write_time(path_, missing) != written_ && !missing;
}

}  // namespace shakedown::record
