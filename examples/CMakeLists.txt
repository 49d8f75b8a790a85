find_package(ROOT CONFIG QUIET COMPONENTS ROOTDataFrame)
if(ROOT_FOUND)
  add_executable(per_event per_event.cpp)
  target_link_libraries(per_event PRIVATE inloop::inloop ROOT::ROOTDataFrame)
endif()

add_subdirectory(reweight)
