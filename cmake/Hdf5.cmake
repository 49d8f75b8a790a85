# HDF5, as the target inloop_hdf5, if it is found or may be fetched. Only the module for Keras's files links it.
if(NOT FETCHCONTENT_TRY_FIND_PACKAGE_MODE STREQUAL "NEVER" AND NOT FETCHCONTENT_SOURCE_DIR_INLOOP_HDF5)
  find_path(HDF5_INCLUDE_DIR hdf5.h PATH_SUFFIXES hdf5/serial)
  find_library(HDF5_LIBRARY NAMES hdf5_serial hdf5)
endif()
if(NOT HDF5_INCLUDE_DIR OR NOT HDF5_LIBRARY)
  if(NOT INLOOP_FETCH AND NOT FETCHCONTENT_SOURCE_DIR_INLOOP_HDF5)
    message(WARNING "HDF5 was not found, so this inloop will refuse Keras's files")
    return()
  endif()
  # Its headers come from its own build, so that is run.
  include(ExternalProject)
  set(prefix "${PROJECT_BINARY_DIR}/_deps/hdf5")
  set(HDF5_INCLUDE_DIR "${prefix}/include")
  set(HDF5_LIBRARY "${prefix}/lib/libhdf5.a")
  file(MAKE_DIRECTORY "${HDF5_INCLUDE_DIR}")
  set(source URL https://github.com/HDFGroup/hdf5/releases/download/hdf5_1.14.6/hdf5-1.14.6.tar.gz
    URL_HASH SHA256=e4defbac30f50d64e1556374aa49e574417c9e72c6b1de7a4ff88c4b1bea6e9b)
  if(FETCHCONTENT_SOURCE_DIR_INLOOP_HDF5)
    set(source SOURCE_DIR "${FETCHCONTENT_SOURCE_DIR_INLOOP_HDF5}")
  endif()
  set(left_out BUILD_SHARED_LIBS BUILD_TESTING HDF5_BUILD_EXAMPLES HDF5_BUILD_HL_LIB HDF5_BUILD_TOOLS HDF5_BUILD_UTILS
    HDF5_ENABLE_SZIP_SUPPORT HDF5_ENABLE_Z_LIB_SUPPORT)
  list(TRANSFORM left_out REPLACE ".+" "-D\\0=OFF")
  ExternalProject_Add(inloop_hdf5_build ${source} PREFIX "${prefix}" BUILD_BYPRODUCTS "${HDF5_LIBRARY}"
    CMAKE_ARGS ${left_out} -DCMAKE_BUILD_TYPE=Release "-DCMAKE_C_FLAGS_RELEASE=-O1 -DNDEBUG -w"
    "-DCMAKE_C_COMPILER=${CMAKE_C_COMPILER}" -DCMAKE_POSITION_INDEPENDENT_CODE=ON
    "-DCMAKE_INSTALL_PREFIX=${prefix}" -DHDF5_INSTALL_LIB_DIR=lib)
endif()
add_library(inloop_hdf5 INTERFACE)
target_include_directories(inloop_hdf5 SYSTEM INTERFACE "${HDF5_INCLUDE_DIR}")
target_link_libraries(inloop_hdf5 INTERFACE ${HDF5_LIBRARY} ${CMAKE_DL_LIBS} m)
if(TARGET inloop_hdf5_build)
  add_dependencies(inloop_hdf5 inloop_hdf5_build)
endif()
