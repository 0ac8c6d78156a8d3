#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace shakedown::record {

/// A file that readers see whole or not at all.
class AtomicFile {
 public:
  /// A symbolic link is followed, and stays a link.
  explicit AtomicFile(const std::filesystem::path& path);

  /// Throws a UsageError if replace() would fail. The file is not touched.
  void require_writable() const;
  /// With `durable`, the content has reached the disk on return. `is_wanted` is asked at the last moment, and
  /// may keep the file as it is. Throws CannotRun.
  void replace(std::string_view content, bool durable, const std::function<bool()>& is_wanted = {});

  /// Empty if there is no such file.
  [[nodiscard]] std::string read() const;
  /// Whether the file is no longer the one that replace() last made.
  [[nodiscard]] bool replaced_by_another() const;

 private:
  std::filesystem::path path_;
  std::filesystem::path temporary_;
  std::filesystem::file_time_type written_;
};

}  // namespace shakedown::record
