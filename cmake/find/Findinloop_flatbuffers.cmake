# Its own package needs the compiled library too. Versions before 23 lack this header.
find_path(FLATBUFFERS_INCLUDE_DIR flatbuffers/file_manager.h)
find_package_handle_standard_args(inloop_flatbuffers REQUIRED_VARS FLATBUFFERS_INCLUDE_DIR)
