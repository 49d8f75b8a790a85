add_subdirectory()
