add_executable(inloop_digest EXCLUDE_FROM_ALL digest.cpp)
target_link_libraries(inloop_digest PRIVATE inloop::inloop)
