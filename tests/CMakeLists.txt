add_subdirectory(cpp)
add_subdirectory(fuzz)
add_subdirectory(neon)
