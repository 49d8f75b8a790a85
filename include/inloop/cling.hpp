// Loads the library when a header is read by ROOT's interpreter.
#pragma once

#ifdef __CLING__
// cling looks for a library on its include path too, so an installation is found from its headers.
#if __has_include(<inloop/../../lib/libinloop.so>)
#pragma cling load("inloop/../../lib/libinloop.so")
#elif __has_include(<inloop/../../lib64/libinloop.so>)
#pragma cling load("inloop/../../lib64/libinloop.so")
#elif __has_include(<../narf/../../../lib/libinloop.so>)
#pragma cling load("../narf/../../../lib/libinloop.so")
#else
#pragma cling load("libinloop.so")
#endif
#endif
