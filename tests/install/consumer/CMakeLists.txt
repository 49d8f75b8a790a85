# A user's project: with FROM_GIT it fetches inloop, and otherwise it finds an installed one.
cmake_minimum_required(VERSION 3.24)
project(consumer LANGUAGES CXX)

if(FROM_GIT)
  include(FetchContent)
  FetchContent_Declare(inloop GIT_REPOSITORY "${FROM_GIT}" GIT_TAG main)
  FetchContent_MakeAvailable(inloop)
else()
  find_package(inloop 0.1 REQUIRED)
endif()

add_executable(score score.cpp)
target_link_libraries(score PRIVATE inloop::inloop)
