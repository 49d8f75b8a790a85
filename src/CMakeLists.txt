find_package(Threads REQUIRED)

# The objects are a target of their own so that tests and fuzzers can reach what the library does not export.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/archives/[^/]*$")
add_library(inloop_objects OBJECT ${sources})
set_target_properties(inloop_objects PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(inloop_objects PUBLIC "${PROJECT_SOURCE_DIR}/include" "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(inloop_objects PUBLIC Threads::Threads ${CMAKE_DL_LIBS}
  PRIVATE inloop_highway inloop_onnxruntime inloop_zlib inloop_expat inloop_nlohmann_json inloop_rapidjson inloop_libmd
  inloop_flatbuffers)
# Contraction and fast-math would make results depend on the compiler and the instruction set.
target_compile_options(inloop_objects PRIVATE
  -fno-fast-math -ffp-contract=off -fno-math-errno -fno-trapping-math -fno-semantic-interposition)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # Interleaves the long chains of independent vectors, which makes the activations a tenth faster.
  set_source_files_properties(native/kernels/elementwise.cpp native/kernels/cells.cpp PROPERTIES COMPILE_OPTIONS
    "-fschedule-insns;-fsched-pressure;--param=sched-pressure-algorithm=2;-fno-tree-ter")
endif()
# These run once for a request or a file, and are slow to optimise.
file(GLOB cold_sources CONFIGURE_DEPENDS recipe/*.cpp formats/*/*.cpp formats/lwtnn*.cpp)
set_source_files_properties(${cold_sources} PROPERTIES COMPILE_OPTIONS -O1)
if(NOT PROJECT_IS_TOP_LEVEL)
  # A project that fetches this one often sets no build type, and would get kernels that are not optimised.
  target_compile_options(inloop_objects PRIVATE "$<$<CONFIG:>:-O3>")
endif()
target_compile_definitions(inloop_objects PRIVATE
  INLOOP_VERSION="${PROJECT_VERSION}" INLOOP_BUILD_TIME_ORT="${OnnxRuntime_LIBRARY}")

add_library(inloop SHARED)
add_library(inloop::inloop ALIAS inloop)
target_link_libraries(inloop PRIVATE inloop_objects)
target_include_directories(inloop PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
target_compile_features(inloop PUBLIC cxx_std_17)
if(NOT APPLE)
  target_link_options(inloop PRIVATE "LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map")
endif()
set_target_properties(inloop PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS "${PROJECT_SOURCE_DIR}/cmake/exports.map")
if(PROJECT_IS_TOP_LEVEL)
  set_target_properties(inloop PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
endif()

if(NOT TARGET inloop_hdf5)
  return()
endif()
add_library(inloop_archives MODULE archives/archive.cpp archives/zip.cpp)
target_include_directories(inloop_archives PRIVATE .)
target_link_libraries(inloop_archives PRIVATE inloop inloop_hdf5 inloop_minizip Threads::Threads)
if(NOT APPLE)
  # The host may hold another HDF5.
  target_link_options(inloop_archives PRIVATE "LINKER:--exclude-libs,ALL")
endif()
set_target_properties(inloop_archives PROPERTIES
  PREFIX "" SUFFIX .so OUTPUT_NAME "archives-${PROJECT_VERSION}" CXX_VISIBILITY_PRESET hidden INSTALL_RPATH "$ORIGIN/.."
  LIBRARY_OUTPUT_DIRECTORY "$<TARGET_FILE_DIR:inloop>/inloop")
install(TARGETS inloop_archives DESTINATION "${CMAKE_INSTALL_LIBDIR}/inloop")
