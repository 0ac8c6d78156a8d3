#include "support/files.hpp"

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "base/error.hpp"

namespace shakedown::test {

Path built(std::string_view name) { return Path{SHAKEDOWN_BINARY_DIR} / name; }

Path source_file(std::string_view relative) { return Path{SHAKEDOWN_SOURCE_DIR} / relative; }

Path shared_file(std::string_view relative) { return source_file("../shared") / relative; }

std::string read_file(const Path& path) {
  std::ostringstream content;
  content << std::ifstream{path, std::ios::binary}.rdbuf();
  return content.str();
}

TempFolder::TempFolder() {
  std::string pattern = std::filesystem::temp_directory_path() / "shakedown-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw InternalError{"cannot make {}", pattern};
  path_ = pattern;
}

TempFolder::~TempFolder() {
  std::error_code left_behind;
  std::filesystem::remove_all(path_, left_behind);
}

std::string TempFolder::write(std::string_view name, std::string_view content) const {
  const Path target = path_ / name;
  create_directories(target.parent_path());
  std::ofstream out{target, std::ios::binary};
  if (!(out << content).flush()) throw InternalError{"cannot write {}", target.string()};
  return target;
}

}  // namespace shakedown::test
