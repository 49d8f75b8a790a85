// The library's exception.
#pragma once

#include <stdexcept>

#define INLOOP_API __attribute__((visibility("default")))

namespace inloop {

/// A bad model, input or option. The model and its contexts stay usable after one.
class INLOOP_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace inloop

// Every header that declares a function of the library includes this one.
#ifdef __CLING__
#include "cling.hpp"
#endif
