// Loads the library when a header is read by ROOT's interpreter.
#pragma once

#if defined(__CLING__) && !defined(INLOOP_IS_LOADED)
// An installation says where it put the library. One that has been moved since needs LD_LIBRARY_PATH.
#if __has_include("cling_library_path.hpp")
#include "cling_library_path.hpp"
#endif
#pragma cling load("libinloop.so.0")
#endif
