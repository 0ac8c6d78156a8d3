#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace shakedown::test {

using Path = std::filesystem::path;

/// A program in the build folder.
Path built(std::string_view name);
Path source_file(std::string_view relative);
/// A file in the folder "shared" beside the checkout, which holds real users' files. It may be absent.
Path shared_file(std::string_view relative);

/// Empty if there is no such file.
std::string read_file(const Path& path);

/// Removed with all that it holds.
class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  [[nodiscard]] const Path& path() const { return path_; }
  /// As a string, which is what a command line takes.
  [[nodiscard]] std::string file(std::string_view name) const { return path_ / name; }
  /// Makes the folders above it too, and returns file(name).
  // NOLINTNEXTLINE(modernize-use-nodiscard): the path is a convenience
  std::string write(std::string_view name, std::string_view content) const;

 private:
  Path path_;
};

}  // namespace shakedown::test
