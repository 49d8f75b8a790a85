find_package(Eigen3 CONFIG REQUIRED)
find_package(Threads REQUIRED)

add_executable(reweight reweight.cpp)
target_link_libraries(reweight PRIVATE inloop::narf Eigen3::Eigen Threads::Threads)
