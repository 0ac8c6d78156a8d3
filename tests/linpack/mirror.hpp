#pragma once

#include <vector>

#include "platform/device.hpp"

namespace shakedown::linpack::test {

/// A device copy of a vector, written back by fetch().
template <class T>
class Mirror : public Buffer<T> {
 public:
  Mirror(Device& device, Stream& stream, std::vector<T>& host)
      : Buffer<T>{device, std::ssize(host)}, stream_{stream}, host_{host} {
    stream.copy(this->data(), host.data(), this->bytes());
  }
  void fetch() {
    stream_.copy(host_.data(), this->data(), this->bytes());
    stream_.synchronize();
  }

 private:
  Stream& stream_;
  std::vector<T>& host_;
};

}  // namespace shakedown::linpack::test
