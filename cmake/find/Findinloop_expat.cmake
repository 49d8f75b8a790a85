find_package(EXPAT ${inloop_expat_FIND_VERSION} MODULE QUIET)
find_package_handle_standard_args(inloop_expat REQUIRED_VARS EXPAT_FOUND)
