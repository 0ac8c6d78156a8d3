#pragma once

#include <dlfcn.h>

#include <memory>
#include <string>
#include <type_traits>

#include "base/error.hpp"

namespace shakedown {

/// A C function of a vendor's library. It returns a status, which is 0 for success.
template <class... Parameters>
struct Function {
  const char* name;
};

/// A library that is loaded at run time, so that programs start without it.
class SharedLibrary {
 public:
  /// The status of a function that this release lacks.
  static constexpr int missing = -1;

  /// Throws CannotRun. It is never unmapped, since such libraries leave threads and exit handlers behind.
  explicit SharedLibrary(const std::string& name)
      : handle_{dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE)} {
    if (!handle_) throw CannotRun{"{}", dlerror()};  // NOLINT(concurrency-mt-unsafe): it is for each thread
  }

  template <class... Parameters>
  int operator()(Function<Parameters...> function, std::type_identity_t<Parameters>... arguments) const {
    void* address = dlsym(handle_.get(), function.name);
    return address == nullptr ? missing : reinterpret_cast<int (*)(Parameters...)>(address)(arguments...);
  }

 private:
  struct Close {
    void operator()(void* handle) const noexcept { (void)dlclose(handle); }
  };

  std::unique_ptr<void, Close> handle_;
};

}  // namespace shakedown
