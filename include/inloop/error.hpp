#pragma once

#include <stdexcept>

#define INLOOP_API __attribute__((visibility("default")))

namespace inloop {

/// Every failure of the library. The model and its contexts stay usable after one.
class INLOOP_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace inloop
