find_package(ZLIB ${inloop_zlib_FIND_VERSION} QUIET)
find_package_handle_standard_args(inloop_zlib REQUIRED_VARS ZLIB_FOUND)
